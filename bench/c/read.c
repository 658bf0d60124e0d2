/* Prints the nanoseconds that a read of a loaded asset takes. src/main.rs does the same in Rust. */
#define _POSIX_C_SOURCE 199309L
#include <stdio.h>
#include <stdlib.h>
#include <sutler.h>
#include <time.h>

enum { ASSETS = 1000, FILE_BYTES = 100, READS = 1000000, PASSES = 3 };

static sutler_asset held[ASSETS];
static uint32_t order[READS];

static void check(sutler_result result) {
    if (result == SUTLER_OK) return;
    fprintf(stderr, "%s\n", sutler_error_message());
    exit(1);
}

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double pass(void) {
    double started = nanoseconds();
    size_t bytes = 0;
    for (size_t place = 0; place < READS; place++) {
        const void *data;
        size_t count;
        check(sutler_read_bytes(held[order[place]], &data, &count));
        bytes += count;
    }
    if (bytes != (size_t)READS * FILE_BYTES) abort();
    return (nanoseconds() - started) / READS;
}

int main(int argc, char **argv) {
    sutler_manager manager;
    uint32_t state = 1;
    double best = 1e9;
    if (argc != 2) return 2;
    check(sutler_create(NULL, 0, &manager));
    check(sutler_mount(manager, argv[1], NULL, 0));
    check(sutler_start(manager));
    for (int number = 0; number < ASSETS; number++) {
        char name[16];
        snprintf(name, sizeof name, "%d.bin", number);
        check(sutler_load(manager, "bytes", name, &held[number]));
    }
    for (size_t place = 0; place < READS; place++) {
        state = state * 1664525 + 1013904223;
        order[place] = (state >> 8) % ASSETS;
    }
    for (int number = 0; number < PASSES; number++) {
        double time = pass();
        if (time < best) best = time;
    }
    printf("%f\n", best);
    return 0;
}
