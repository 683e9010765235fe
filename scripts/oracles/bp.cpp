// Runs llvm::BalancedPartitioning, for the tests and the benchmark of the `bp`
// crate and for the tables.
//
// Arguments: none for the default settings, or `depth N` or `rounds N`.
// Standard input: the number of items; then for each item the number of its
// utilities and their labels, which must be distinct.
// Standard output: the nanoseconds that `run` took; then the items in order.

#include "llvm/Support/BalancedPartitioning.h"

#include <chrono>
#include <cstdint>
#include <iostream>
#include <string>
#include <vector>

int main(int argc, char **argv) {
  std::ios::sync_with_stdio(false);
  uint64_t items = 0;
  std::cin >> items;
  std::vector<llvm::BPFunctionNode> nodes;
  nodes.reserve(items);
  for (uint64_t item = 0; item < items && std::cin; ++item) {
    size_t count = 0;
    std::cin >> count;
    std::vector<llvm::BPFunctionNode::UtilityNodeT> labels(count);
    for (auto &label : labels)
      std::cin >> label;
    nodes.emplace_back(item, labels);
  }
  if (!std::cin) {
    std::cerr << "standard input does not hold a whole graph\n";
    return 2;
  }

  // The partitioner keeps a reference to its settings.
  llvm::BalancedPartitioningConfig config;
  if (argc == 3) {
    const bool is_depth = std::string(argv[1]) == "depth";
    (is_depth ? config.SplitDepth : config.IterationsPerSplit) = std::stoul(argv[2]);
  }
  const llvm::BalancedPartitioning partitioner(config);
  const auto start = std::chrono::steady_clock::now();
  partitioner.run(nodes);
  const std::chrono::nanoseconds time = std::chrono::steady_clock::now() - start;

  std::cout << time.count() << '\n';
  for (const auto &node : nodes)
    std::cout << node.Id << '\n';
}
