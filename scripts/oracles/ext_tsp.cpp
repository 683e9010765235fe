// Runs LLVM's computeExtTspLayout and calcExtTspScore on many functions, for the
// tests and the benchmark of the c3 crate, which compile this file on demand.
//
// Standard input, all separated by white space, for each function:
//   blocks jumps
//   size count       for each block
//   from to count    for each jump
// Standard output, a line for each function: the nanoseconds that the layout
// alone took, its score, then its order.

#include "llvm/Transforms/Utils/CodeLayout.h"

#include <chrono>
#include <cstdint>
#include <iostream>
#include <vector>

int main() {
  using namespace llvm::codelayout;
  std::ios::sync_with_stdio(false);
  std::cout.precision(17);

  for (size_t blockCount, jumpCount; std::cin >> blockCount >> jumpCount;) {
    std::vector<uint64_t> sizes(blockCount), counts(blockCount);
    for (size_t i = 0; i < blockCount; ++i)
      std::cin >> sizes[i] >> counts[i];
    std::vector<EdgeCount> jumps(jumpCount);
    bool inRange = blockCount >= 3;
    for (EdgeCount &jump : jumps) {
      std::cin >> jump.src >> jump.dst >> jump.count;
      inRange &= jump.src < blockCount && jump.dst < blockCount;
    }
    if (!std::cin || !inRange) {
      std::cerr << "ext_tsp oracle: malformed function, or one of under 3 blocks\n";
      return 2;
    }

    auto start = std::chrono::steady_clock::now();
    auto order = computeExtTspLayout(sizes, counts, jumps);
    std::chrono::nanoseconds elapsed = std::chrono::steady_clock::now() - start;

    std::cout << elapsed.count() << ' ' << calcExtTspScore(order, sizes, jumps);
    for (uint64_t block : order)
      std::cout << ' ' << block;
    std::cout << '\n';
  }
}
