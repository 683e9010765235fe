// Runs LLVM's computeCacheDirectedLayout on one graph, for the tests and the
// benchmark of the c3 crate, which compile this file on demand.
//
// Standard input, all separated by white space:
//   cache-entries entry-bytes max-chain-length distance-power frequency-scale
//   functions calls
//   size count                    for each function
//   caller callee count offset    for each call
// Standard output: the nanoseconds that the call alone took, then the order.

#include "llvm/Transforms/Utils/CodeLayout.h"

#include <chrono>
#include <cstdint>
#include <iostream>
#include <vector>

int main() {
  using namespace llvm::codelayout;
  std::ios::sync_with_stdio(false);

  CDSortConfig config;
  size_t functionCount = 0, callCount = 0;
  std::cin >> config.CacheEntries >> config.CacheSize >> config.MaxChainSize >>
      config.DistancePower >> config.FrequencyScale >> functionCount >> callCount;

  std::vector<uint64_t> sizes(functionCount), counts(functionCount);
  for (size_t i = 0; i < functionCount; ++i)
    std::cin >> sizes[i] >> counts[i];

  std::vector<EdgeCount> calls(callCount);
  std::vector<uint64_t> offsets(callCount);
  bool inRange = true;
  for (size_t i = 0; i < callCount; ++i) {
    std::cin >> calls[i].src >> calls[i].dst >> calls[i].count >> offsets[i];
    inRange &= calls[i].src < functionCount && calls[i].dst < functionCount;
  }
  if (!std::cin || !inRange) {
    std::cerr << "cdsort oracle: malformed graph on standard input\n";
    return 2;
  }

  auto start = std::chrono::steady_clock::now();
  auto order = computeCacheDirectedLayout(config, sizes, counts, calls, offsets);
  std::chrono::nanoseconds elapsed = std::chrono::steady_clock::now() - start;

  std::cout << elapsed.count() << '\n';
  for (uint64_t function : order)
    std::cout << function << '\n';
}
