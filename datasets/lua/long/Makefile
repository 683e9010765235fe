# `layoutlab table fdo` builds again with a profile, by setting these two.
PROFILE_FLAGS ?=
SUFFIX ?=

FLAGS = -O2 -ffunction-sections -gline-tables-only -fdebug-info-for-profiling -fuse-ld=lld $(PROFILE_FLAGS)
LUA = sources/lua-src/lua-5.4.9
LUAU = sources/luau0-src/luau
SYNTAX = Allocator Ast Confusables Cst Lexer Location Parser

lua$(SUFFIX): driver.c long/Makefile sources/.fetched
	clang-22 $(FLAGS) -DLUA_USE_POSIX -I$(LUA) -o $@ $< $(LUA)/*.c -lm

luau$(SUFFIX): long/luau.cc long/Makefile sources/.fetched
	clang++-22 $(FLAGS) -std=c++17 $(patsubst %,-I$(LUAU)/%/include,Ast Bytecode Common Compiler VM) -o $@ $< \
		$(SYNTAX:%=$(LUAU)/Ast/src/%.cpp) $(LUAU)/Bytecode/src/BytecodeBuilder.cpp $(LUAU)/Bytecode/src/BytecodeDump.cpp \
		$(LUAU)/Common/src/*.cpp $(LUAU)/Compiler/src/*.cpp $(LUAU)/VM/src/*.cpp
