/* Work for the preprocessor: system headers, pasting, stringising, conditions. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define FAILURES(X) X(EPERM, 1) X(ENOENT, 2) X(EINTR, 3) X(EIO, 4) X(EAGAIN, 5) X(ENOMEM, 6)
#define DECLARE(name, rank) rank_of_##name = rank,
#define DESCRIBE(name, rank) case name: return #name;
#define LOG(format, ...) dprintf(2, __FILE__ ": " format __VA_OPT__(,) __VA_ARGS__)

enum rank { FAILURES(DECLARE) };

#if defined(__has_include) && __has_include(<stdio.h>) && INT_MAX > (1 << 20)
#include <stdio.h>
#endif

const char *describe(int code) {
  switch (code) { FAILURES(DESCRIBE) }
  LOG("unknown failure %d at line %d\n", code, __LINE__);
  return "";
}
