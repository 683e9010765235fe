// Runs llvm::applyFlowInference, with the compiler's default costs, on any number
// of graphs: for the tests and the benchmark of the flowinfer crate, and for
// `layoutlab table inference`.
//
// Arguments, each of which turns one step off: --no-even --no-join --no-rebalance
//
// Standard input, all separated by white space, for each graph until the end:
//   blocks edges
//   samples                  for each block; -1 is unknown
//   from to unlikely         for each edge; unlikely is 0 or 1
// Standard output, one line for each graph:
//   the nanoseconds that the call alone took, each block's count, each edge's count
//
// LLVM may crash unless block 0 is the only block without predecessors, every block
// lies on a path from it to an exit, and no two edges join the same pair of blocks.
// A graph that breaks these rules ends the run with status 2.

#include "llvm/Transforms/Utils/SampleProfileInference.h"

#include <chrono>
#include <cstdint>
#include <iostream>
#include <set>
#include <string>
#include <vector>

using llvm::FlowFunction;

static bool readGraph(FlowFunction &function, size_t blocks) {
  size_t edges = 0;
  std::cin >> edges;
  function.Blocks.resize(blocks);
  for (size_t i = 0; i < blocks; ++i) {
    int64_t samples = 0;
    std::cin >> samples;
    function.Blocks[i].Index = i;
    function.Blocks[i].HasUnknownWeight = samples < 0;
    function.Blocks[i].Weight = samples < 0 ? 0 : samples;
  }
  function.Jumps.resize(edges);
  for (auto &jump : function.Jumps) {
    std::cin >> jump.Source >> jump.Target >> jump.IsUnlikely;
    if (!std::cin || jump.Source >= blocks || jump.Target >= blocks)
      return false;
    function.Blocks[jump.Source].SuccJumps.push_back(&jump);
    function.Blocks[jump.Target].PredJumps.push_back(&jump);
  }
  return blocks > 0 && std::cin;
}

static bool reachesAll(const FlowFunction &function, bool forward) {
  std::set<uint64_t> seen;
  std::vector<uint64_t> stack;
  for (const auto &block : function.Blocks)
    if (forward ? block.Index == 0 : block.isExit())
      stack.push_back(block.Index);
  while (!stack.empty()) {
    const auto &block = function.Blocks[stack.back()];
    stack.pop_back();
    if (seen.insert(block.Index).second)
      for (const auto *jump : forward ? block.SuccJumps : block.PredJumps)
        stack.push_back(forward ? jump->Target : jump->Source);
  }
  return seen.size() == function.Blocks.size();
}

static bool isAcceptable(const FlowFunction &function) {
  std::set<std::pair<uint64_t, uint64_t>> pairs;
  for (const auto &jump : function.Jumps)
    if (jump.Target == 0 || !pairs.emplace(jump.Source, jump.Target).second)
      return false;
  return reachesAll(function, true) && reachesAll(function, false);
}

int main(int argc, char **argv) {
  std::ios::sync_with_stdio(false);
  llvm::ProfiParams params;
  params.EvenFlowDistribution = params.JoinIslands = params.RebalanceUnknown = true;
  params.CostBlockInc = 10;
  params.CostBlockDec = 20;
  params.CostBlockZeroInc = 11;
  params.CostBlockEntryInc = 40;
  params.CostBlockEntryDec = 10;
  for (const std::string &argument : std::vector<std::string>(argv + 1, argv + argc)) {
    if (argument == "--no-even") {
      params.EvenFlowDistribution = false;
    } else if (argument == "--no-join") {
      params.JoinIslands = false;
    } else if (argument == "--no-rebalance") {
      params.RebalanceUnknown = false;
    } else {
      std::cerr << "profi oracle: unknown argument " << argument << '\n';
      return 2;
    }
  }

  for (size_t blocks = 0, graph = 0; std::cin >> blocks; ++graph) {
    FlowFunction function;
    if (!readGraph(function, blocks) || !isAcceptable(function)) {
      std::cerr << "profi oracle: graph " << graph << " is malformed or breaks LLVM's rules\n";
      return 2;
    }
    const auto start = std::chrono::steady_clock::now();
    llvm::applyFlowInference(params, function);
    const std::chrono::nanoseconds time = std::chrono::steady_clock::now() - start;

    std::cout << time.count();
    for (const auto &block : function.Blocks)
      std::cout << ' ' << block.Flow;
    for (const auto &jump : function.Jumps)
      std::cout << ' ' << jump.Flow;
    std::cout << '\n';
  }
  if (!std::cin.eof()) {
    std::cerr << "profi oracle: expected a number of blocks\n";
    return 2;
  }
}
