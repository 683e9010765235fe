SYSTEM = Scrt1.o crt1.o crti.o crtn.o crtbeginS.o crtendS.o crtbeginT.o crtend.o \
	libc.so libc.a libgcc.a libgcc_eh.a libstdc++.so libgcc_s.so.1
OBJECTS = in/lines.o in/lines.bc in/greet.o in/greet.bc

all: lld $(OBJECTS) $(SYSTEM:%=in/%)

lld: driver.cpp
	clang++-22 -std=c++17 -O1 -fno-rtti -ffunction-sections -I$$(llvm-config-22 --includedir) \
		-fuse-ld=lld -Wl,--gc-sections -Wl,--as-needed -o $@ $< -L$$(llvm-config-22 --libdir) \
		-llldELF -llldCommon $$(llvm-config-22 --link-static --libs --system-libs)

# What the workloads link: two programs of ours, and the system's start files and libraries.
COMPILE = clang-22 -O2 -g -fPIC -ffunction-sections -c -o $@ $<

in/lines.o: workloads/lines.c | in
	$(COMPILE)
in/lines.bc: workloads/lines.c | in
	$(COMPILE) -flto
in/greet.o: workloads/greet.cpp | in
	$(COMPILE)
in/greet.bc: workloads/greet.cpp | in
	$(COMPILE) -flto
$(SYSTEM:%=in/%): | in
	ln -sf "$$(clang-22 -print-file-name=$(@F))" $@
in:
	mkdir $@

# What lld-long links: LLVM's own libraries.
in/llvm: | in
	ln -sfn "$$(llvm-config-22 --libdir)" $@

# And bitcode, for links that spend their time in LLVM's optimiser: parts of Lua, and one of Luau.
LUA = sources/lua-src/lua-5.4.9
LUAU = sources/luau0-src/luau

long: all in/llvm in/lvm.bc in/lparser.bc in/lstrlib.bc in/Lexer.bc in/Compiler.bc

in/l%.bc: $(LUA)/l%.c | in
	clang-22 -O2 -fPIC -flto -c -o $@ $<
vpath %.cpp $(LUAU)/Ast/src $(LUAU)/Compiler/src
in/Lexer.bc in/Compiler.bc: in/%.bc: %.cpp | in
	clang++-22 -std=c++17 -O2 -fPIC -flto -c -o $@ $< \
		$(foreach part,Ast Bytecode Common Compiler,-I$(LUAU)/$(part)/include)
