// Asks LLVM for the inline cost features of a module's calls, with the x86-64
// target machine, for the tests, the benchmark and the table of `inlinefeat`.
//
//   inline_features rows FILE
//       For each direct call of a function that is no intrinsic, one line: the 25
//       features and the scalar cost, or "none" if LLVM has no answer.
//   inline_features time FILE PASSES
//       For each pass over the calls of defined functions, one line: nanoseconds
//       for the features from nothing, for them again with each function's target
//       information and assumption cache kept, and then for the scalar costs.
//   inline_features steps FILE ROW...
//       For each of those rows, one line: what each instruction of the callee adds
//       to the scalar cost, with "-" if it was not visited and "=" after a folded one.

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <chrono>

using namespace llvm;

// As a compiler sets it up for the flags that the module records.
static TargetMachine *targetMachine(const Module &module) {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  Triple triple = module.getTargetTriple();
  if (triple.empty())
    triple = Triple("x86_64-unknown-linux-gnu");
  std::string error;
  const Target *target = TargetRegistry::lookupTarget(triple, error);
  if (!target)
    return nullptr;
  auto relocation = module.getPICLevel() == PICLevel::NotPIC ? Reloc::Static : Reloc::PIC_;
  return target->createTargetMachine(triple, "", "", {}, relocation, module.getCodeModel());
}

template <typename Visit> static void eachDirectCall(Module &module, Visit visit) {
  for (Function &function : module)
    for (Instruction &instruction : instructions(function))
      if (auto *call = dyn_cast<CallBase>(&instruction))
        if (Function *callee = call->getCalledFunction(); callee && !callee->getIntrinsicID())
          visit(*call);
}

static std::vector<CallBase *> directCalls(Module &module) {
  std::vector<CallBase *> calls;
  eachDirectCall(module, [&](CallBase &call) { calls.push_back(&call); });
  return calls;
}

// What LLVM keeps for each function between calls, as its pass manager would.
struct Oracle {
  explicit Oracle(TargetMachine &machine) : machine(machine) {}

  TargetMachine &machine;
  DenseMap<Function *, std::unique_ptr<TargetTransformInfo>> targets;
  DenseMap<Function *, std::unique_ptr<AssumptionCache>> caches;

  TargetTransformInfo &target(CallBase &call) {
    Function *callee = call.getCalledFunction();
    auto &known = targets[callee];
    if (!known)
      known = std::make_unique<TargetTransformInfo>(machine.getTargetTransformInfo(*callee));
    return *known;
  }
  AssumptionCache &operator()(Function &function) {
    auto &known = caches[&function];
    if (!known)
      known = std::make_unique<AssumptionCache>(function);
    return *known;
  }
  auto features(CallBase &call) { return getInliningCostFeatures(call, target(call), *this); }
  auto cost(CallBase &call) { return getInliningCostEstimate(call, target(call), *this); }
};

static void printRows(Module &module, Oracle &oracle) {
  for (CallBase *call : directCalls(module)) {
    auto features = oracle.features(*call);
    auto cost = oracle.cost(*call);
    if (!features || !cost) {
      outs() << "none\n";
      continue;
    }
    for (int feature : *features)
      outs() << feature << ' ';
    outs() << *cost << '\n';
  }
}

// An unprinted first pass lets the target machine set itself up.
static void printTimes(Module &module, Oracle &oracle, int passes) {
  auto time = [&](auto ask) {
    auto start = std::chrono::steady_clock::now();
    eachDirectCall(module, [&](CallBase &call) {
      if (!call.getCalledFunction()->isDeclaration())
        ask(call);
    });
    return std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
  };
  for (int pass = -1; pass < passes; ++pass) {
    oracle.targets.clear();
    oracle.caches.clear();
    auto cold = time([&](CallBase &call) { oracle.features(call); });
    auto warm = time([&](CallBase &call) { oracle.features(call); });
    auto costs = time([&](CallBase &call) { oracle.cost(call); });
    if (pass >= 0)
      outs() << cold << ' ' << warm << ' ' << costs << '\n';
  }
}

// LLVM's printer annotates a copy of the callee for each call that a function makes.
static void printSteps(CallBase &call, TargetMachine &machine) {
  FunctionAnalysisManager functions;
  ModuleAnalysisManager modules;
  LoopAnalysisManager loops;
  CGSCCAnalysisManager components;
  PassBuilder builder(&machine);
  builder.registerFunctionAnalyses(functions);
  builder.registerModuleAnalyses(modules);
  builder.crossRegisterProxies(loops, functions, components, modules);
  std::string text;
  raw_string_ostream stream(text);
  InlineCostAnnotationPrinterPass(stream).run(*call.getFunction(), functions);

  StringRef heading = "      Analyzing call of ", rest = StringRef(text).split(heading).second;
  for (Instruction &instruction : instructions(*call.getFunction())) {
    if (&instruction == &call)
      break;
    if (auto *earlier = dyn_cast<CallBase>(&instruction))
      if (Function *callee = earlier->getCalledFunction(); callee && !callee->isDeclaration())
        rest = rest.split(heading).second;
  }
  for (StringRef line : split(rest.split(heading).first, '\n')) {
    if (line.starts_with("; No analysis for the instruction"))
      outs() << "- ";
    else if (line.starts_with("; cost before = "))
      outs() << line.split("cost delta = ").second.split(',').first
             << (line.contains(", simplified to ") ? "= " : " ");
  }
  outs() << '\n';
}

int main(int count, char **arguments) {
  StringRef mode = count > 2 ? arguments[1] : "";
  if (mode != "rows" && mode != "steps" && !(mode == "time" && count == 4)) {
    errs() << "usage: inline_features rows FILE | time FILE PASSES | steps FILE ROW...\n";
    return 2;
  }
  LLVMContext context;
  SMDiagnostic problem;
  std::unique_ptr<Module> module = parseIRFile(arguments[2], problem, context);
  if (!module) {
    problem.print("inline_features", errs());
    return 2;
  }
  std::unique_ptr<TargetMachine> machine(targetMachine(*module));
  if (!machine) {
    errs() << "inline_features: the module is not for x86\n";
    return 2;
  }
  if (module->getDataLayout().isDefault())
    module->setDataLayout(machine->createDataLayout());
  Oracle oracle(*machine);
  if (mode == "rows") {
    printRows(*module, oracle);
  } else if (mode == "time") {
    printTimes(*module, oracle, atoi(arguments[3]));
  } else {
    const char *flags[] = {"inline_features", "-print-instruction-comments"};
    cl::ParseCommandLineOptions(2, flags);
    std::vector<CallBase *> calls = directCalls(*module);
    for (int i = 3; i < count; ++i)
      printSteps(*calls.at(atoi(arguments[i])), *machine);
  }
}
