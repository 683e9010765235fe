// Compiles the script on standard input, many times so that the compiler counts, and runs it.
#include <cstdio>
#include <iostream>
#include <iterator>
#include <string>

#include "Luau/Compiler.h"
#include "lua.h"
#include "lualib.h"

int main() {
  std::string source(std::istreambuf_iterator<char>(std::cin), {}), bytecode;
  for (int n = 0; n < 300; n++) {
    Luau::CompileOptions options;
    options.optimizationLevel = n % 3;
    bytecode = Luau::compile(source, options);
  }
  std::printf("%zu bytes of bytecode\n", bytecode.size());
  lua_State *state = luaL_newstate();
  luaL_openlibs(state);
  bool failed = luau_load(state, "script", bytecode.data(), bytecode.size(), 0) || lua_pcall(state, 0, 0, 0);
  if (failed) std::fprintf(stderr, "%s\n", lua_tostring(state, -1));
  lua_close(state);
  return failed;
}
