// Errors, warnings, notes and spelling corrections.
#include <cstdio>

template <class T> T larger(T a, T b) { return a > b ? a : b; }

class Account {
  int balance;

public:
  Account(int opening) : balance(opening) {}
  virtual void deposit(int amount) = 0;
  int total() const { balance += 1; }
};

int audit(unsigned limit) {
  int unused, checked;
  Account account(3);
  for (int i = 0; i < limit; i++)
    if (checked = i) std::printf("%s\n", i);
  std::prinft("done");
  return larger(1, 2.5) + limt
}
