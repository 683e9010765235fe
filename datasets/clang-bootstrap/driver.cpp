// The `main` that Debian's clang libraries lack. It runs the compiler in this
// process, so that every function of a compilation belongs to one binary.

#include "clang/Basic/Diagnostic.h"
#include "clang/Driver/Compilation.h"
#include "clang/Driver/Driver.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "clang/FrontendTool/Utils.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"

namespace {

// Reports mistakes on the command line, before a compiler instance exists.
struct CommandLineDiagnostics {
  clang::DiagnosticOptions options;
  clang::TextDiagnosticPrinter printer{llvm::errs(), options};
  clang::DiagnosticsEngine engine{clang::DiagnosticIDs::create(), options, &printer,
                                  /*ShouldOwnClient=*/false};
};

// `words` is the program, "-cc1", and then the front end's options.
int compile(llvm::SmallVectorImpl<const char *> &words) {
  CommandLineDiagnostics diagnostics;
  clang::CompilerInstance compiler;
  if (!clang::CompilerInvocation::CreateFromArgs(
          compiler.getInvocation(), llvm::ArrayRef(words).drop_front(2), diagnostics.engine))
    return 1;
  compiler.createVirtualFileSystem();
  compiler.createDiagnostics();
  return clang::ExecuteCompilerInvocation(&compiler) ? 0 : 1;
}

} // namespace

int main(int argc, const char **argv) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::InitializeNativeTargetAsmParser();

  llvm::SmallVector<const char *, 64> words(argv, argv + argc);
  if (argc > 1 && llvm::StringRef(argv[1]) == "-cc1")
    return compile(words);

  CommandLineDiagnostics diagnostics;
  std::string self = llvm::sys::fs::getMainExecutable(argv[0], nullptr);
  clang::driver::Driver driver(self, llvm::sys::getDefaultTargetTriple(), diagnostics.engine);
  driver.ResourceDir = RESOURCE_DIR;
  driver.CC1Main = compile;

  std::unique_ptr<clang::driver::Compilation> jobs(driver.BuildCompilation(words));
  if (!jobs || jobs->containsError())
    return 1;
  llvm::SmallVector<std::pair<int, const clang::driver::Command *>> failures;
  int status = driver.ExecuteCompilation(*jobs, failures);
  return status != 0 || !failures.empty();
}
