#include <stdexcept>
#include <vector>

volatile int caught;

extern "C" __attribute__((noinline)) int risky(int x) {
  std::vector<int> numbers(3, x);
  if (x == 7)
    throw std::runtime_error("seven");
  return numbers.at(x % 4);
}

int main(int argc, char **) {
  for (int i = argc; i < 20; i++) {
    try {
      risky(i);
    } catch (const std::exception &) {
      caught = caught + 1;
    }
  }
}
