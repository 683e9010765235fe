// Thread-local data, exceptions and the C++ library.
#include <cstdio>
#include <stdexcept>

thread_local int greetings;

int main(int argc, char **argv) try {
  if (argc < 2) throw std::invalid_argument("name someone");
  for (int i = 1; i < argc; i++) std::printf("%d: hello, %s\n", ++greetings, argv[i]);
} catch (const std::exception &failure) {
  std::puts(failure.what());
  return 1;
}
