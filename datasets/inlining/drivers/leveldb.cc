// Writes, deletes, compacts, reopens and scans a database that lives in memory.
#include <cstdio>
#include <memory>
#include <string>

#include "helpers/memenv/memenv.h"
#include "leveldb/db.h"
#include "leveldb/env.h"
#include "leveldb/filter_policy.h"

int main() {
  leveldb::Options options;
  options.env = leveldb::NewMemEnv(leveldb::Env::Default());
  options.filter_policy = leveldb::NewBloomFilterPolicy(10);
  options.create_if_missing = true;
  unsigned state = 1;
  auto next_key = [&] { return std::to_string(((state = state * 1664525 + 1013904223) >> 8) % 50000); };

  for (int session = 0; session < 2; session++) {
    leveldb::DB *opened;
    if (!leveldb::DB::Open(options, "/db", &opened).ok()) return 1;
    std::unique_ptr<leveldb::DB> db(opened);
    for (int n = 0; n < 30000; n++) {
      std::string key = next_key();
      if (!(n % 5 ? db->Put({}, key, key + std::to_string(n)) : db->Delete({}, key)).ok()) return 1;
    }
    db->CompactRange(nullptr, nullptr);
    unsigned found = 0, sum = 0;
    std::string value;
    for (int n = 0; n < 20000; n++) found += db->Get({}, next_key(), &value).ok();
    std::unique_ptr<leveldb::Iterator> entry(db->NewIterator({}));
    for (entry->SeekToFirst(); entry->Valid(); entry->Next())
      for (char byte : entry->value().ToString()) sum = sum * 31 + byte;
    std::printf("found %u, checksum %u\n", found, sum);
  }
  return 0;
}
