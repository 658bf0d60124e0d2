/* A caller's mistakes are errors, and callers from other versions work. */
#include <pthread.h>

#include "rig.h"

/* Room for the result of any call. */
static union {
    sutler_asset asset;
    sutler_group group;
    sutler_stream stream;
    sutler_device device;
    sutler_streamed streamed;
    sutler_cells cells;
    sutler_device_stats device_stats;
    sutler_residency residency;
    uint64_t object;
    sutler_stats stats;
    sutler_info info;
    sutler_progress progress;
    sutler_image image;
    sutler_sprite sprite;
    sutler_audio audio;
    sutler_text_size text;
    sutler_geometry geometry;
    sutler_attribute attribute;
    sutler_value value;
    const void *data;
    const char *string;
} out;
static size_t count;

#define FILL(field) &out.field, sizeof out.field

static void every_read_fails(sutler_asset asset, sutler_result code, const char *words) {
    FAILS(sutler_read_image(asset, 0, 0, FILL(image)), code, words);
    FAILS(sutler_copy_rgba8(asset, 0, 0, NULL, 0), code, words);
    FAILS(sutler_decode_image(asset, 0, 0, NULL, 0, FILL(image)), code, words);
    FAILS(sutler_read_sprite(asset, FILL(sprite)), code, words);
    FAILS(sutler_read_frame(asset, NULL, 0, FILL(sprite)), code, words);
    FAILS(sutler_read_audio(asset, FILL(audio)), code, words);
    FAILS(sutler_open_music(asset, SUTLER_LOOP_OFF, &out.stream), code, words);
    FAILS(sutler_measure_text(asset, "", FILL(text)), code, words);
    FAILS(sutler_draw_text(asset, "", NULL, NULL, NULL), code, words);
    FAILS(sutler_read_geometry(asset, 0, 0, FILL(geometry)), code, words);
    FAILS(sutler_read_attribute(asset, 0, 0, 0, 0, FILL(attribute)), code, words);
    FAILS(sutler_pose(asset, -1, 0, NULL, 0), code, words);
    FAILS(sutler_find_value(asset, 0, "", FILL(value)), code, words);
    FAILS(sutler_child_value(asset, 0, 0, FILL(value)), code, words);
    FAILS(sutler_read_custom(asset, "a", &out.data), code, words);
}

static void every_call_refuses(uint64_t id) {
    sutler_manager manager = {id};
    sutler_asset asset = {id};
    sutler_group group = {id};
    sutler_stream stream = {id};
    sutler_context context = {id};
    sutler_device device = {id};
    sutler_streamed streamed = {id};
    sutler_cells cells = {id};
    const sutler_result results[] = {
        sutler_start(manager), sutler_destroy(manager), sutler_update(manager),
        sutler_retry_all(manager), sutler_reload_changed(manager), sutler_low_memory(manager),
        sutler_set_budget(manager, NULL, 0), sutler_get_stats(manager, FILL(stats)),
        sutler_mount(manager, "a", NULL, 0), sutler_mount_mods(manager, "a", NULL, 0),
        sutler_unmount(manager, "a"), sutler_list_files(manager, "a", NULL, NULL),
        sutler_open_file(manager, "a", &out.stream), sutler_load(manager, NULL, "a", &out.asset),
        sutler_request(manager, NULL, "a", 0, &out.asset), sutler_observe(manager, NULL, NULL),
        sutler_group_request(manager, NULL, 0, 0, &out.group),
        sutler_add_loader(manager, "custom", "a", NULL, NULL), sutler_set_device_formats(manager, 0),
        sutler_stream_read(stream, NULL, 0, &count), sutler_stream_seek(stream, 0, 0, NULL),
        sutler_stream_close(stream),
        sutler_asset_set_priority(asset, 0), sutler_asset_wait(asset), sutler_asset_info(asset, FILL(info)),
        sutler_asset_clone(asset, &out.asset), sutler_asset_snapshot(asset, &out.asset), sutler_asset_release(asset),
        sutler_read_bytes(asset, &out.data, &count),
        sutler_group_set_priority(group, 0), sutler_group_progress(group, FILL(progress)),
        sutler_group_wait(group), sutler_group_release(group),
        sutler_context_flag(context, "a", &out.string), sutler_context_fail(context, "a"),
        sutler_context_read(context, NULL, &out.data, &count),
        sutler_context_resolve(context, "a", &out.string),
        sutler_context_need(context, SUTLER_NEED_REFER, "text", "a", NULL),
        sutler_give_custom(context, "a", NULL, 0, NULL), sutler_give_bytes(context, NULL, 0),
        sutler_give_bitmap(context, NULL, 0), sutler_give_sound(context, NULL, 0),
        sutler_device_create(manager, NULL, 0, &out.device), sutler_device_destroy(device),
        sutler_device_set_budget(device, 0), sutler_device_set_time_slice(device, 0),
        sutler_device_set_bias(device, 0), sutler_device_update(device), sutler_device_settle(device),
        sutler_device_restore(device, NULL, 0), sutler_device_get_stats(device, FILL(device_stats)),
        sutler_device_stream(device, "texture", "a", &out.streamed), sutler_device_want(device, NULL, NULL, 0),
        sutler_streamed_object(streamed, &out.object), sutler_streamed_residency(streamed, FILL(residency)),
        sutler_streamed_pin(streamed, 0), sutler_streamed_release(streamed),
        sutler_cells_create(manager, 0, &out.cells), sutler_cells_destroy(cells),
        sutler_cells_set_range(cells, 0), sutler_cells_set_margin(cells, 0), sutler_cells_set_lead(cells, 0),
        sutler_cells_insert(cells, 0, NULL, NULL, 0, 0), sutler_cells_remove(cells, 0),
        sutler_cells_update(cells, NULL, 0, NULL, NULL), sutler_cells_wait(cells, NULL, 0, 0),
        sutler_cells_progress(cells, NULL, 0, 0, FILL(progress)), sutler_cells_list(cells, 0, NULL, NULL),
        sutler_cells_retry(cells),
    };
    for (size_t place = 0; place < sizeof results / sizeof *results; place++)
        CHECK(results[place] == SUTLER_ERROR_BAD_HANDLE);
    every_read_fails(asset, SUTLER_ERROR_BAD_HANDLE, "handle");
}

static void null_stale_and_foreign_handles_are_errors(void) {
    sutler_manager manager = started();
    sutler_asset old, reuser;
    CHECK(SAME(sutler_error_message(), ""));
    put_text("assets/a.txt", "A");
    old = load(manager, "text", "a.txt");
    OK(sutler_asset_release(old));
    reuser = load(manager, "text", "a.txt");
    FAILS(sutler_asset_release((sutler_asset){0}), SUTLER_ERROR_BAD_HANDLE, "null");
    FAILS(sutler_asset_release(old), SUTLER_ERROR_BAD_HANDLE, "stale");
    FAILS(sutler_asset_release((sutler_asset){manager.id}), SUTLER_ERROR_BAD_HANDLE, "that of a manager");
    FAILS(sutler_asset_release((sutler_asset){12345}), SUTLER_ERROR_BAD_HANDLE, "not one of");
    OK(sutler_destroy(manager));
    every_call_refuses(0);
    every_call_refuses(old.id);
    every_call_refuses(manager.id);
    every_call_refuses(UINT64_MAX);
    CHECK(reads(reuser, "A"));
    OK(sutler_asset_release(reuser));
}

static void reading_as_another_kind_is_an_error_before_the_load_and_after(void) {
    sutler_manager manager = started();
    sutler_asset asset;
    put_text("assets/a.txt", "A");
    OK(sutler_request(manager, "text", "a.txt", SUTLER_PRIORITY_NORMAL, &asset));
    every_read_fails(asset, SUTLER_ERROR_WRONG_KIND, "kind is text");
    OK(sutler_asset_wait(asset));
    CHECK(reads(asset, "A"));
    every_read_fails(asset, SUTLER_ERROR_WRONG_KIND, "kind is text");
    OK(sutler_asset_release(asset));
    OK(sutler_destroy(manager));
}

static void bad_arguments_are_named(void) {
    sutler_manager manager = unstarted();
    sutler_mount_options options = {.layer = 9};
    FAILS(sutler_update(manager), SUTLER_ERROR_BAD_ARGUMENT, "sutler_start");
    OK(sutler_start(manager));
    FAILS(sutler_start(manager), SUTLER_ERROR_BAD_ARGUMENT, "already");
    FAILS(sutler_load(manager, "text", NULL, &out.asset), SUTLER_ERROR_BAD_ARGUMENT, "`descriptor` is null");
    FAILS(sutler_load(manager, "text", "a", NULL), SUTLER_ERROR_BAD_ARGUMENT, "`asset` is null");
    FAILS(sutler_load(manager, "text", "\xff", &out.asset), SUTLER_ERROR_BAD_ARGUMENT, "UTF-8");
    FAILS(sutler_load(manager, "txet", "a", &out.asset), SUTLER_ERROR_BAD_ARGUMENT, "txet");
    FAILS(sutler_load(manager, "text", "../a", &out.asset), SUTLER_ERROR_BAD_DESCRIPTOR, "../a");
    FAILS(sutler_mount(manager, "assets", &options, sizeof options), SUTLER_ERROR_BAD_ARGUMENT, "layer");
    options = (sutler_mount_options){.reserved = 1};
    FAILS(sutler_mount(manager, "assets", &options, sizeof options), SUTLER_ERROR_BAD_ARGUMENT, "reserved");
    FAILS(sutler_group_request(manager, NULL, 1, 0, &out.group), SUTLER_ERROR_BAD_ARGUMENT, "selectors");
    FAILS(sutler_get_stats(manager, NULL, sizeof out.stats), SUTLER_ERROR_BAD_ARGUMENT, "null");
    FAILS(sutler_get_stats(manager, &out.stats, 0), SUTLER_ERROR_BAD_ARGUMENT, "size");
    OK(sutler_destroy(manager));
}

static void a_struct_can_be_longer_than_this_versions_and_never_shorter(void) {
    struct { sutler_options options; uint64_t later; } longer = {.options = {0}};
    struct { sutler_stats stats; uint64_t later; } filled = {.later = 7};
    sutler_manager manager;
    /* As when `sizeof` is given the pointer. */
    FAILS(sutler_create(&longer.options, sizeof(void *), &manager), SUTLER_ERROR_BAD_ARGUMENT, "size");
    longer.later = 1;
    FAILS(sutler_create(&longer.options, sizeof longer, &manager), SUTLER_ERROR_UNSUPPORTED, "later");
    longer.later = 0;
    OK(sutler_create(&longer.options, sizeof longer, &manager));

    OK(sutler_start(manager));
    OK(sutler_get_stats(manager, &filled.stats, sizeof filled));
    CHECK(filled.later == 0);
    OK(sutler_destroy(manager));
}

static void destroy_manager(void *manager, const sutler_event *event) {
    (void)event;
    OK(sutler_destroy(*(sutler_manager *)manager));
}

static void an_observer_can_destroy_its_manager_and_hears_no_more(void) {
    sutler_manager manager = started();
    put_text("assets/a.txt", "A");
    OK(sutler_observe(manager, destroy_manager, &manager));
    OK(sutler_asset_release(load(manager, "text", "a.txt")));
    OK(sutler_update(manager));
    FAILS(sutler_update(manager), SUTLER_ERROR_BAD_HANDLE, "stale");
}

static uint64_t shared_id;

/* Each thread releases whichever handle the last one left, while the others still use it. */
static void *trade_handles(void *manager) {
    for (int round = 0; round < 5000; round++) {
        sutler_asset own = load(*(sutler_manager *)manager, "bitmap", "a.tga");
        sutler_asset theirs = {__atomic_exchange_n(&shared_id, own.id, __ATOMIC_SEQ_CST)};
        sutler_image image;
        sutler_result result = sutler_read_image(own, 0, 0, &image, sizeof image);
        CHECK(result == SUTLER_OK ? image.width == 6 : result == SUTLER_ERROR_BAD_HANDLE);
        OK(sutler_asset_release(theirs));
    }
    return NULL;
}

static void a_release_can_race_with_a_read(void) {
    sutler_manager manager = started();
    pthread_t threads[4];
    put_image("assets/a.tga", 6, 6, 0, 0);
    shared_id = load(manager, "bitmap", "a.tga").id;
    for (int n = 0; n < 4; n++) CHECK(pthread_create(&threads[n], NULL, trade_handles, &manager) == 0);
    for (int n = 0; n < 4; n++) CHECK(pthread_join(threads[n], NULL) == 0);
    OK(sutler_asset_release((sutler_asset){shared_id}));
    OK(sutler_get_stats(manager, FILL(stats)));
    CHECK(out.stats.held == 0);
    OK(sutler_destroy(manager));
}

int main(void) {
    RUN(null_stale_and_foreign_handles_are_errors);
    RUN(reading_as_another_kind_is_an_error_before_the_load_and_after);
    RUN(bad_arguments_are_named);
    RUN(a_struct_can_be_longer_than_this_versions_and_never_shorter);
    RUN(an_observer_can_destroy_its_manager_and_hears_no_more);
    RUN(a_release_can_race_with_a_read);
    return 0;
}
