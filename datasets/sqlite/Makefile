SQLITE = sources/libsqlite3-sys/sqlite3
CFLAGS = -O2 -ffunction-sections -DSQLITE_ENABLE_FTS5 -DSQLITE_ENABLE_RTREE -DSQLITE_ENABLE_MATH_FUNCTIONS

# Made by the program itself, and only read by the workloads.
shop.db: sqlite workloads/load.sql
	rm -f $@
	./sqlite $@ < workloads/load.sql

sqlite: driver.c sqlite3.o
	cc $(CFLAGS) -I$(SQLITE) -fuse-ld=lld -o $@ $^ -lm

sqlite3.o: Makefile sources/.fetched
	cc $(CFLAGS) -c -o $@ $(SQLITE)/sqlite3.c
