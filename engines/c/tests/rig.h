/* What the suites share: checks, a new folder for each test, and files to put in it. */
#ifndef RIG_H
#define RIG_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sutler.h>

#define CHECK(claim) ((claim) ? (void)0 : fail(__FILE__, __LINE__, #claim))
#define OK(call) CHECK((call) == SUTLER_OK)
#define FAILS(call, code, words) CHECK((call) == (code) && strstr(sutler_error_message(), words))
#define SAME(a, b) (strcmp(a, b) == 0)
/* Runs a test in an empty folder that has `assets/`. */
#define RUN(test) (begin(#test), test())
/* The same, with a new manager in the suite's variable `manager`. */
#define RUN_STARTED(test) (begin(#test), manager = started(), test(), OK(sutler_destroy(manager)))
/* For what another thread, or the system, does in its own time. */
#define UNTIL(claim) for (int tries = 0; !(claim); rest(++tries, #claim))

void fail(const char *file, int line, const char *claim) __attribute__((noreturn));
void begin(const char *test);
void rest(int tries, const char *claim);

/* These make the folders that the path needs. */
void put(const char *path, const void *data, size_t count);
void put_text(const char *path, const char *text);
/* Its left half has one 0xRRGGBB, and its right half another. */
void put_image(const char *path, uint8_t width, uint8_t height, uint32_t left, uint32_t right);
void put_stereo(const char *path, const int16_t *samples, size_t count);
/* Fills `samples` with a pattern that has no zero, and differs for each `seed`. */
void make_samples(int16_t *samples, size_t count, int seed);

/* With `assets/` mounted, and no workers, so that the order of loads is certain. */
sutler_manager unstarted(void);
sutler_manager started(void);
sutler_asset load(sutler_manager manager, const char *kind, const char *descriptor);
sutler_info info_of(sutler_asset asset);
bool reads(sutler_asset asset, const char *text);
uint32_t color_at(const void *pixels, size_t place);

#endif
