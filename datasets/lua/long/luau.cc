// Runs one Luau script. It is compiled many times first, so that the compiler is half of the work.
#include <cstdio>
#include <fstream>
#include <sstream>

#include "Luau/Compiler.h"
#include "lua.h"
#include "lualib.h"

int main(int count, char **words) {
  if (count != 2) return 2;
  std::ostringstream script;
  script << std::ifstream(words[1]).rdbuf();
  Luau::CompileOptions options;
  options.optimizationLevel = 2;
  std::string code;
  for (int round = 0; round < 4000; round++) code = Luau::compile(script.str(), options);

  lua_State *machine = luaL_newstate();
  luaL_openlibs(machine);
  if (!luau_load(machine, words[1], code.data(), code.size(), 0) && !lua_pcall(machine, 0, 0, 0)) return 0;
  std::fprintf(stderr, "%s\n", lua_tostring(machine, -1));
  return 1;
}
