/* Prints the nanoseconds that each call takes, as JSON. src/calls.rs makes the same ones in Rust. */
#define _POSIX_C_SOURCE 199309L
#include <stdio.h>
#include <stdlib.h>
#include <sutler.h>
#include <time.h>

enum { ASSETS = 1000, CALLS = 200000, PASSES = 5, PIECE_BYTES = 4096 };

static sutler_manager manager;
static sutler_asset held[ASSETS];
static char names[ASSETS][16];
static uint32_t order[CALLS];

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

/* Prints the time of `call` in the best pass. It can use `number`, which is that of any asset. */
#define TIME_EACH(name, calls, per_call, call)                            \
    do {                                                                  \
        double best = 1e18;                                               \
        for (int pass = 0; pass < PASSES; pass++) {                       \
            double started = nanoseconds(), took;                         \
            for (size_t place = 0; place < (calls); place++) {            \
                uint32_t number = order[place];                           \
                (void)number;                                             \
                call;                                                     \
            }                                                             \
            took = nanoseconds() - started;                               \
            if (took < best) best = took;                                 \
        }                                                                 \
        printf("\"%s\": %f, ", name, best / (double)(calls) / (per_call)); \
    } while (0)
#define TIME(name, call) TIME_EACH(name, CALLS, 1, call)

static void load_all(const char *kind, const char *extension) {
    for (int number = 0; number < ASSETS; number++) {
        snprintf(names[number], sizeof names[number], "%d.%s", number, extension);
        check(sutler_load(manager, kind, names[number], &held[number]));
    }
}

static void time_asking(void) {
    double first = nanoseconds();
    sutler_asset again;
    load_all("bytes", "bin");
    printf("\"first load\": %f, ", (nanoseconds() - first) / ASSETS);
    TIME("load again", check(sutler_load(manager, "bytes", names[number], &again));
         check(sutler_asset_release(again)));
    TIME("request again", check(sutler_request(manager, "bytes", names[number], 0, &again));
         check(sutler_asset_release(again)));
    TIME_EACH("update", CALLS / 100, 1, check(sutler_update(manager)));
}

static void time_reading(void) {
    const void *data;
    size_t count;
    sutler_image image;
    sutler_sprite sprite;
    sutler_audio audio;
    sutler_attribute positions;
    load_all("bytes", "bin");
    TIME("bytes", check(sutler_read_bytes(held[number], &data, &count)));
    load_all("texture", "tga");
    TIME("image", check(sutler_read_image(held[number], 0, 0, &image, sizeof image)));
    load_all("sprite", "tga");
    TIME("sprite", check(sutler_read_sprite(held[number], &sprite, sizeof sprite)));
    load_all("sound", "wav");
    TIME("sound", check(sutler_read_audio(held[number], &audio, sizeof audio)));
    load_all("scene", "obj");
    TIME("vertices", check(sutler_read_attribute(held[number], 0, 0, 0, SUTLER_ATTRIBUTE_POSITION,
                                                 &positions, sizeof positions)));
}

static void time_finding(void) {
    sutler_asset table;
    sutler_value value;
    load_all("bytes", "bin");
    check(sutler_load(manager, "data", "table.json", &table));
    TIME_EACH("field of a map", CALLS / 10, 1,
              check(sutler_find_value(table, 0, names[number], &value, sizeof value)));
}

static void time_a_stream(void) {
    static char piece[PIECE_BYTES];
    sutler_stream stream;
    size_t count;
    check(sutler_open_file(manager, "long.bin", &stream));
    TIME_EACH("4 KiB of a stream", ASSETS, 1, check(sutler_stream_read(stream, piece, sizeof piece, &count)));
    if (count != sizeof piece) abort();
}

static sutler_result create(void *user, const char *descriptor, const sutler_image *image,
                            uint64_t *object) {
    (void)user, (void)descriptor, *object = image->bytes;
    return SUTLER_OK;
}

static sutler_result write_rows(void *user, uint64_t object, const sutler_upload *upload) {
    (void)user, (void)object, (void)upload;
    return SUTLER_OK;
}

static void destroy(void *user, uint64_t object) {
    (void)user, (void)object;
}

static void time_streaming(void) {
    static sutler_streamed streamed[ASSETS];
    static float pixels[ASSETS];
    sutler_engine engine = {.create = create, .write = write_rows, .destroy = destroy};
    sutler_device device;
    uint64_t object;
    load_all("texture", "tga");
    check(sutler_device_create(manager, &engine, sizeof engine, &device));
    for (int number = 0; number < ASSETS; number++) {
        check(sutler_device_stream(device, "texture", names[number], &streamed[number]));
        pixels[number] = 100;
    }
    check(sutler_device_settle(device));
    TIME_EACH("report of a size", CALLS / ASSETS, ASSETS,
              check(sutler_device_want(device, streamed, pixels, ASSETS)));
    TIME("streamed object", check(sutler_streamed_object(streamed[number], &object)));
}

int main(int argc, char **argv) {
    uint32_t state = 1;
    if (argc != 2) return 2;
    for (size_t place = 0; place < CALLS; place++) {
        state = state * 1664525 + 1013904223;
        order[place] = (state >> 8) % ASSETS;
    }
    check(sutler_create(NULL, 0, &manager));
    check(sutler_mount(manager, argv[1], NULL, 0));
    check(sutler_start(manager));
    printf("{");
    time_asking();
    time_reading();
    time_finding();
    time_a_stream();
    time_streaming();
    printf("\"version\": %u}\n", (unsigned)sutler_version());
    return 0;
}
