// Runs LLVM's BlockFrequencyInfo on many graphs, by its usual method and with
// -use-iterative-bfi-inference, for the bfi crate and the frequency table.
//
// Standard input, all separated by white space, for each graph:
//   blocks edges
//   from to weight    for each edge; weights fit in 32 bits
// Standard output, four lines for each graph:
//   1 if LLVM found an irreducible loop, without which it never iterates, else 0
//   the probability that it gave each edge, times 2^31
//   the nanoseconds that the usual method took, then each block's visits per call
//   the same with iterative inference
// Branch probabilities and loops are computed outside the timed part.

#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/BranchProbabilityInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"

#include <chrono>
#include <iostream>
#include <vector>

namespace llvm {
extern cl::opt<bool> UseIterativeBFIInference;
}
using namespace llvm;

struct Edge {
  size_t from, to;
  uint32_t weight;
  // Its place among the edges of its block.
  unsigned successor;
};

// LLVM's entry may have no predecessors, so one more block stands before block 0.
static std::vector<BasicBlock *> build(Function &function, size_t blockCount,
                                       std::vector<Edge> &edges) {
  LLVMContext &context = function.getContext();
  IRBuilder<> builder(BasicBlock::Create(context, "", &function));
  std::vector<BasicBlock *> blocks(blockCount);
  for (BasicBlock *&block : blocks)
    block = BasicBlock::Create(context, "", &function);
  builder.CreateBr(blocks[0]);

  std::vector<std::vector<uint32_t>> weights(blockCount);
  for (Edge &edge : edges) {
    edge.successor = weights[edge.from].size();
    weights[edge.from].push_back(edge.weight);
    builder.SetInsertPoint(blocks[edge.from]);
    if (edge.successor == 0)
      builder.CreateSwitch(function.getArg(0), blocks[edge.to]);
    else
      cast<SwitchInst>(blocks[edge.from]->back())
          .addCase(builder.getInt32(edge.successor), blocks[edge.to]);
  }
  for (size_t i = 0; i < blockCount; ++i) {
    if (weights[i].empty())
      ReturnInst::Create(context, blocks[i]);
    else if (weights[i].size() > 1)
      blocks[i]->back().setMetadata(LLVMContext::MD_prof,
                                    MDBuilder(context).createBranchWeights(weights[i]));
  }
  function.setEntryCount(1000);
  return blocks;
}

static void answer(LLVMContext &context, size_t blockCount, std::vector<Edge> &edges) {
  Module module("graph", context);
  auto *type = FunctionType::get(Type::getVoidTy(context), {Type::getInt32Ty(context)}, false);
  Function &function = *Function::Create(type, Function::ExternalLinkage, "f", module);
  std::vector<BasicBlock *> blocks = build(function, blockCount, edges);
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  BranchProbabilityInfo probabilities(function, loops);

  // Also warms the caches, so that neither timed method pays for being first.
  UseIterativeBFIInference = false;
  BlockFrequencyInfo first(function, probabilities, loops);
  std::cout << any_of(blocks, [&](BasicBlock *block) { return first.isIrrLoopHeader(block); })
            << '\n';
  for (const Edge &edge : edges)
    std::cout << probabilities.getEdgeProbability(blocks[edge.from], edge.successor).getNumerator()
              << ' ';
  std::cout << '\n';

  for (bool iterative : {false, true}) {
    UseIterativeBFIInference = iterative;
    auto start = std::chrono::steady_clock::now();
    BlockFrequencyInfo frequencies(function, probabilities, loops);
    std::chrono::nanoseconds elapsed = std::chrono::steady_clock::now() - start;
    std::cout << elapsed.count();
    double entry = frequencies.getEntryFreq().getFrequency();
    for (BasicBlock *block : blocks)
      std::cout << ' ' << frequencies.getBlockFreq(block).getFrequency() / entry;
    std::cout << '\n';
  }
}

int main() {
  std::ios::sync_with_stdio(false);
  std::cout.precision(17);
  LLVMContext context;
  for (size_t blockCount, edgeCount; std::cin >> blockCount >> edgeCount;) {
    std::vector<Edge> edges(edgeCount);
    bool inRange = blockCount > 0;
    for (Edge &edge : edges) {
      std::cin >> edge.from >> edge.to >> edge.weight;
      inRange &= edge.from < blockCount && edge.to < blockCount;
    }
    if (!std::cin || !inRange) {
      std::cerr << "bfi oracle: malformed graph on standard input\n";
      return 2;
    }
    answer(context, blockCount, edges);
  }
}
