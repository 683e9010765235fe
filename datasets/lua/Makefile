RELEASE = 5.4.9
LUA = sources/lua-src/lua-$(RELEASE)

lua: driver.c Makefile sources/.fetched
	cc -O2 -ffunction-sections -DLUA_USE_POSIX -I$(LUA) -fuse-ld=lld -o $@ driver.c $(LUA)/*.c -lm
