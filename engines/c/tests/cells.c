/* Viewers, and cells that load by their distance from them. */
#include <math.h>

#include "gpu.h"

static sutler_manager manager;
static sutler_cells cells;
static char news[256];

static bool is_about(float number, float expected) {
    return number > expected - 0.01f && number < expected + 0.01f;
}

static void a_viewer_gives_sizes_on_screen(void) {
    sutler_viewer viewer = {.direction = {0, 0, -1}, .field_of_view = 1.5707964f,
                            .view_width = 2000, .view_height = 1000, .near_distance = 2};
    const sutler_bounds bounds[4] = {{{0, 0, -10}, {3, 4, -10}}, {{0, 0, 10}, {3, 4, 10}},
                                     {{0, 0, 0}, {3, 4, 0}}, {{NAN, 0, 0}, {0, 0, 0}}};
    float pixels[4];
    OK(sutler_sizes_on_screen(&viewer, bounds, NULL, 4, pixels));
    CHECK(is_about(pixels[0], 250) && is_about(pixels[1], 62.5f) && is_about(pixels[2], 1250) && pixels[3] == 0);
    viewer.orthographic_height = 10;
    pixels[0] = 2;
    OK(sutler_sizes_on_screen(&viewer, bounds, pixels, 1, pixels));
    CHECK(is_about(pixels[0], 200));
    FAILS(sutler_sizes_on_screen(NULL, bounds, NULL, 4, pixels), SUTLER_ERROR_BAD_ARGUMENT, "viewer");
    FAILS(sutler_sizes_on_screen(&viewer, bounds, NULL, 4, NULL), SUTLER_ERROR_BAD_ARGUMENT, "pixels");
    viewer.view_width = 0;
    FAILS(sutler_sizes_on_screen(&viewer, bounds, NULL, 4, pixels), SUTLER_ERROR_BAD_ARGUMENT, "view_width");
}

/* Cell `n` spans x from `10 n` to `10 n + 10`. */
static void insert(uint64_t cell, const char *kind, const char *descriptor, uint32_t flags) {
    sutler_bounds bounds = {{(float)cell * 10, 0, 0}, {(float)cell * 10 + 10, 1, 1}};
    sutler_selector selector = {SUTLER_BY_KEY, kind, descriptor};
    OK(sutler_cells_insert(cells, cell, &bounds, &selector, 1, flags));
}

static void note(void *user, const sutler_cell_event *event) {
    size_t end = strlen(news);
    (void)user;
    CHECK((event->type == SUTLER_CELL_FAILED) == (event->error == SUTLER_ERROR_NOT_FOUND && *event->message));
    snprintf(news + end, sizeof news - end, "%c%d", "+!-"[event->type], (int)event->cell);
}

/* Two frames. In what they tell, `+` is ready, `!` failed and `-` dropped. */
static const char *move_to(float x, float speed) {
    sutler_viewer viewer = {.position = {x}, .velocity = {speed}};
    news[0] = 0;
    OK(sutler_cells_update(cells, &viewer, 1, note, NULL));
    OK(sutler_update(manager));
    OK(sutler_cells_update(cells, &viewer, 1, note, NULL));
    return news;
}

static void cells_follow_a_viewer(void) {
    put_text("assets/a.txt", "A");
    OK(sutler_cells_create(manager, 8, &cells));
    OK(sutler_cells_set_margin(cells, 10));
    OK(sutler_cells_set_lead(cells, 2));
    for (uint64_t cell = 0; cell < 6; cell++) insert(cell, "text", cell == 1 ? "late.txt" : "a.txt", 0);
    CHECK(SAME(move_to(5, 0), "+0!1"));
    put_text("assets/late.txt", "B");
    OK(sutler_cells_retry(cells));
    CHECK(SAME(move_to(5, 0), "+1"));
    CHECK(SAME(move_to(5, 4), "+2"));
    CHECK(SAME(move_to(21, 0), ""));
    CHECK(SAME(move_to(29, 0), "-0+3"));
    OK(sutler_cells_remove(cells, 3));
    OK(sutler_cells_set_range(cells, 12));
    CHECK(SAME(move_to(29, 0), "-3+4"));
    OK(sutler_cells_destroy(cells));
}

static sutler_device device;
static sutler_streamed streamed;

static void stream_texture(void *user, const char *kind, const char *descriptor) {
    (void)user;
    CHECK(SAME(descriptor, "a.tga{Levels=coarse}"));
    OK(sutler_device_stream(device, kind, descriptor, &streamed));
}

static void show_cell(void *user, const sutler_cell_event *event) {
    OK(sutler_cells_list(cells, event->cell, stream_texture, user));
}

static void a_cells_textures_can_come_coarse_for_a_device_to_stream(void) {
    struct gpu gpu = {0};
    sutler_engine engine = engine_for(&gpu, true);
    sutler_viewer viewer = {.position = {5}};
    sutler_progress progress;
    sutler_stats stats;
    const float pixels = 128;
    put_image("assets/a.tga", 128, 128, 0, 0);
    OK(sutler_device_create(manager, &engine, sizeof engine, &device));
    OK(sutler_cells_create(manager, 100, &cells));
    insert(0, "texture", "a.tga", SUTLER_CELL_COARSE);
    OK(sutler_cells_progress(cells, &viewer, 1, 50, &progress, sizeof progress));
    CHECK(progress.total == 1 && !progress.is_done);
    OK(sutler_cells_wait(cells, &viewer, 1, 50));
    OK(sutler_cells_progress(cells, &viewer, 1, 50, &progress, sizeof progress));
    CHECK(progress.loaded == 1 && progress.is_done);
    OK(sutler_cells_update(cells, &viewer, 1, show_cell, NULL));
    OK(sutler_device_want(device, &streamed, &pixels, 1));
    OK(sutler_device_settle(device));
    OK(sutler_low_memory(manager));
    OK(sutler_get_stats(manager, &stats, sizeof stats));
    CHECK(texture_of(streamed)->image.width == 128 && stats.bytes < 16384);
    OK(sutler_streamed_release(streamed));
    OK(sutler_device_destroy(device));
    OK(sutler_cells_destroy(cells));
}

static sutler_result load_and_call_cells(void *user, sutler_context context, const char *body) {
    (void)user, (void)body;
    FAILS(sutler_cells_retry(cells), SUTLER_ERROR_BAD_ARGUMENT, "inside");
    return sutler_give_bytes(context, "a", 1);
}

static void destroy_cells(void *user, const sutler_cell_event *event) {
    (void)user, (void)event;
    OK(sutler_cells_destroy(cells));
}

static void callbacks_that_call_back_in_are_safe(void) {
    sutler_viewer viewer = {.position = {5}};
    manager = unstarted();
    OK(sutler_add_loader(manager, "bytes", "made:", load_and_call_cells, NULL));
    OK(sutler_start(manager));
    OK(sutler_cells_create(manager, 100, &cells));
    insert(0, "bytes", "made:a", 0);
    insert(1, "bytes", "made:b", 0);
    OK(sutler_cells_wait(cells, &viewer, 1, INFINITY));
    OK(sutler_cells_update(cells, &viewer, 1, destroy_cells, NULL));
    FAILS(sutler_cells_retry(cells), SUTLER_ERROR_BAD_HANDLE, "stale");
    OK(sutler_destroy(manager));
}

static void mistakes_are_errors(void) {
    sutler_bounds bounds = {{0}, {0}};
    sutler_viewer viewer = {.reserved = {0, 1}};
    manager = started();
    FAILS(sutler_cells_create(manager, NAN, &cells), SUTLER_ERROR_BAD_ARGUMENT, "range");
    OK(sutler_cells_create(manager, 10, &cells));
    FAILS(sutler_cells_set_margin(cells, -1), SUTLER_ERROR_BAD_ARGUMENT, "margin");
    FAILS(sutler_cells_set_lead(cells, INFINITY), SUTLER_ERROR_BAD_ARGUMENT, "seconds");
    FAILS(sutler_cells_insert(cells, 0, NULL, NULL, 0, 0), SUTLER_ERROR_BAD_ARGUMENT, "bounds");
    FAILS(sutler_cells_insert(cells, 0, &bounds, NULL, 0, 2), SUTLER_ERROR_BAD_ARGUMENT, "flags");
    FAILS(sutler_cells_remove(cells, 7), SUTLER_ERROR_NOT_FOUND, "cell 7");
    FAILS(sutler_cells_update(cells, &viewer, 1, NULL, NULL), SUTLER_ERROR_BAD_ARGUMENT, "reserved");
    FAILS(sutler_cells_list(cells, 0, NULL, NULL), SUTLER_ERROR_BAD_ARGUMENT, "each");
    insert(0, "text", "a.txt", 0);
    OK(sutler_destroy(manager));
    viewer.reserved[1] = 0;
    CHECK(sutler_cells_wait(cells, &viewer, 1, 10) == SUTLER_ERROR_SHUT_DOWN);
    FAILS(sutler_cells_insert(cells, 0, &bounds, NULL, 0, 0), SUTLER_ERROR_BAD_HANDLE, "manager");
    OK(sutler_cells_destroy(cells));
}

int main(void) {
    RUN(a_viewer_gives_sizes_on_screen);
    RUN_STARTED(cells_follow_a_viewer);
    RUN_STARTED(a_cells_textures_can_come_coarse_for_a_device_to_stream);
    RUN(callbacks_that_call_back_in_are_safe);
    RUN(mistakes_are_errors);
    return 0;
}
