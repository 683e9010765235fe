// The `main` that Debian's lld libraries lack: the ELF linker alone.

#include "lld/Common/Driver.h"

LLD_HAS_DRIVER(elf)

int main(int argc, const char **argv) {
  // Leaving early, without freeing memory, is what lld's own program does too.
  return !lld::elf::link({argv, argv + argc}, llvm::outs(), llvm::errs(), /*exitEarly=*/true,
                         /*disableOutput=*/false);
}
