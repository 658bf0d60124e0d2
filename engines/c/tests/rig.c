#include "rig.h"

#include <ftw.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static char root[] = "/tmp/sutler-c-XXXXXX";

void fail(const char *file, int line, const char *claim) {
    fprintf(stderr, "%s:%d: not so: %s\nlast error: %s\n", file, line, claim, sutler_error_message());
    abort();
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void remove_root(void) {
    nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void begin(const char *test) {
    static bool has_root;
    if (!has_root) CHECK(mkdtemp(root) && atexit(remove_root) == 0);
    has_root = true;
    fprintf(stderr, "%s\n", test);
    CHECK(chdir(root) == 0 && mkdir(test, 0700) == 0 && chdir(test) == 0);
    CHECK(mkdir("assets", 0700) == 0);
}

void rest(int tries, const char *claim) {
    struct timespec pause = {0, 2000000};
    if (tries > 10000) fail("waited in vain", 0, claim);
    nanosleep(&pause, NULL);
}

static void put_parts(const char *path, const void *head, size_t head_count, const void *data,
                      size_t count) {
    char folder[256];
    FILE *file;
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, 0700);
    }
    file = fopen(path, "wb");
    CHECK(file);
    CHECK(fwrite(head, 1, head_count, file) == head_count && fwrite(data, 1, count, file) == count);
    CHECK(fclose(file) == 0);
}

void put(const char *path, const void *data, size_t count) {
    put_parts(path, "", 0, data, count);
}

void put_text(const char *path, const char *text) {
    put(path, text, strlen(text));
}

void put_image(const char *path, uint8_t width, uint8_t height, uint32_t left, uint32_t right) {
    const uint8_t tga[18] = {[2] = 2, [12] = width, [14] = height, [16] = 32, [17] = 0x28};
    static uint8_t bgra[255 * 255 * 4];
    size_t count = (size_t)width * height * 4;
    for (size_t place = 0; place < count; place++) {
        uint32_t color = 0xff000000 | (place / 4 % width < width / 2u ? left : right);
        bgra[place] = (uint8_t)(color >> 8 * (place % 4));
    }
    put_parts(path, tga, sizeof tga, bgra, count);
}

void put_stereo(const char *path, const int16_t *samples, size_t count) {
    uint32_t bytes = (uint32_t)count * 2;
    uint32_t wav[11] = {0, 36 + bytes, 0, 0, 16, 2 << 16 | 1, 44100, 44100 * 4, 16 << 16 | 4, 0, bytes};
    memcpy(wav, "RIFF", 4);
    memcpy(wav + 2, "WAVEfmt ", 8);
    memcpy(wav + 9, "data", 4);
    put_parts(path, wav, sizeof wav, samples, bytes);
}

void make_samples(int16_t *samples, size_t count, int seed) {
    for (size_t place = 0; place < count; place++)
        samples[place] = (int16_t)(((int)place * seed % 30011 - 15000) | 1);
}

sutler_manager unstarted(void) {
    sutler_options options = {.threads = SUTLER_NO_THREADS, .time_slice_us = 1000000};
    sutler_manager manager;
    OK(sutler_create(&options, sizeof options, &manager));
    OK(sutler_mount(manager, "assets", NULL, 0));
    return manager;
}

sutler_manager started(void) {
    sutler_manager manager = unstarted();
    OK(sutler_start(manager));
    return manager;
}

sutler_asset load(sutler_manager manager, const char *kind, const char *descriptor) {
    sutler_asset asset;
    OK(sutler_load(manager, kind, descriptor, &asset));
    return asset;
}

sutler_info info_of(sutler_asset asset) {
    sutler_info info;
    OK(sutler_asset_info(asset, &info, sizeof info));
    return info;
}

bool reads(sutler_asset asset, const char *text) {
    const void *data;
    size_t count;
    return sutler_read_bytes(asset, &data, &count) == SUTLER_OK && count == strlen(text) &&
           memcmp(data, text, count) == 0;
}

uint32_t color_at(const void *pixels, size_t place) {
    const uint8_t *rgba = (const uint8_t *)pixels + 4 * place;
    return (uint32_t)(rgba[0] << 16 | rgba[1] << 8 | rgba[2]);
}
