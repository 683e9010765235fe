# `layoutlab table fdo` builds again with a profile, by setting these two.
PROFILE_FLAGS ?=
SUFFIX ?=

SQLITE = sources/libsqlite3-sys/sqlite3

sqlite$(SUFFIX): driver.c long/Makefile sources/.fetched
	clang-22 -O2 -ffunction-sections -gline-tables-only -fdebug-info-for-profiling -fuse-ld=lld $(PROFILE_FLAGS) \
		-I$(SQLITE) -o $@ $< $(SQLITE)/sqlite3.c -lm
