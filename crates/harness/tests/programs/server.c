// `server PORT` answers each connection with a line. It is slow to start, and far slower to stop.
// `server PORT ask` is its client, and `server PORT quit` makes it stop.
#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void stop(int signal) {
    usleep(getenv("SLOW_STOP") ? 1500000 : 0);
    _exit(0);
}

// Its answer tells how it is laid out, if asked to.
__attribute__((noinline)) long far(void) { return 1; }
__attribute__((noinline)) long filler(void) { __asm__(".fill 4096, 1, 0x90"); return 2; }
__attribute__((noinline)) long answer(void) { return far() + (getenv("SPAN") ? labs((char *)answer - (char *)far) : 41); }

int main(int argc, char **argv) {
    struct sockaddr_in address = {AF_INET, htons(atoi(argv[1])), {htonl(INADDR_LOOPBACK)}};
    int own = socket(AF_INET, SOCK_STREAM, 0), yes = 1;
    char text[32] = {0};
    if (argc > 2) {
        if (connect(own, (void *)&address, sizeof address) || write(own, argv[2], 1) < 1) return 1;
        return read(own, text, sizeof text - 1) < 0 || fputs(text, stdout) < 0;
    }
    signal(SIGTERM, stop);
    usleep(20000);
    setsockopt(own, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    if (bind(own, (void *)&address, sizeof address) || listen(own, 8)) return 1;
    fprintf(stderr, "process %d is accepting\n", getpid());
    for (int client; (client = accept(own, NULL, NULL)) >= 0; close(client)) {
        if (read(client, text, 1) < 1) continue;
        if (*text == 'q') stop(0);
        dprintf(client, "%ld\n", answer());
    }
}
