// `app STEP [plugin|helper|hang]` calls into its library, and perhaps into a plugin or a second program.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

unsigned run_core(int step), span_core(void);

int main(int argc, char **argv) {
    const char *more = argc > 2 ? argv[2] : "";
    printf("%u\n", run_core(atoi(argv[1])));
    fflush(stdout);
    if (!strcmp(more, "plugin")) {
        void *plugin = dlopen(ROOT "/plugins/extra.so", RTLD_NOW);
        unsigned (*run)(int) = dlsym(plugin, "run_extra");
        printf("%u\n", run(atoi(argv[1])));
        dlclose(plugin);
    }
    if (!strcmp(more, "helper")) return execl(ROOT "/bin/helper", "helper", argv[1], NULL);
    if (!strcmp(more, "span")) printf("%u\n", span_core());
    // Only while a link stands in the library's place.
    if (!strcmp(more, "hang") && readlink(ROOT "/lib/libcore.so.1.2", (char[1]){0}, 1) > 0) pause();
    return 0;
}
