#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>

struct Noisy {
    int round;
    ~Noisy() {
        if (std::uncaught_exceptions()) std::printf("unwound %d\n", round);
    }
};

__attribute__((noinline)) int fragile(int round, int breaks) {
    Noisy noisy{round};
    if (round == breaks) throw std::runtime_error("broke at " + std::to_string(round));
    if (round == -breaks) throw round;
    return round % 7;
}

int main(int, char **argv) {
    long sum = 0;
    for (int round = 1, breaks = std::atoi(argv[1]); round < 3000000; round++) {
        try {
            sum += fragile(round, breaks);
        } catch (const std::exception &error) {
            std::puts(error.what());
        } catch (int number) {
            std::printf("caught %d\n", number);
        }
    }
    std::printf("%ld\n", sum);
}
