#define EACH(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7)
#define DECLARE(n) void unit_##n(int);
#define CALL(n) if (n % 3 == argc) unit_##n(n % 2);

EACH(DECLARE)

int main(int argc, char **argv) {
    EACH(CALL)
    return 0;
}
