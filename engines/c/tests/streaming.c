/* Textures and scenes that a device streams to an engine. */
#include <math.h>
#include <pthread.h>

#include "gpu.h"

static sutler_manager manager;
static sutler_device device;
static struct gpu gpu;
static bool can_copy;

static void run_with_device(const char *name, void (*test)(void)) {
    char folder[128];
    sutler_engine engine = engine_for(&gpu, can_copy);
    snprintf(folder, sizeof folder, "%s%s", name, can_copy ? "_with_copies" : "");
    begin(folder);
    gpu = (struct gpu){0};
    manager = started();
    OK(sutler_device_create(manager, &engine, sizeof engine, &device));
    test();
    OK(sutler_device_destroy(device));
    CHECK(gpu.objects == 0 && gpu.bytes == 0);
    OK(sutler_destroy(manager));
}
#define RUN_WITH_DEVICE(test) run_with_device(#test, test)

static sutler_streamed stream(const char *descriptor) {
    sutler_streamed streamed;
    OK(sutler_device_stream(device, "texture", descriptor, &streamed));
    return streamed;
}

/* Settles with it at this size, and gives its first level. */
static uint32_t show(sutler_streamed streamed, float pixels) {
    OK(sutler_device_want(device, &streamed, &pixels, 1));
    OK(sutler_device_settle(device));
    CHECK(!gpu.needs_flush);
    return residency_of(streamed).resident;
}

static sutler_device_stats stats(void) {
    sutler_device_stats now;
    OK(sutler_device_get_stats(device, &now, sizeof now));
    return now;
}

static void a_texture_is_coarse_until_it_is_near(void) {
    sutler_streamed rock;
    sutler_asset whole;
    uint64_t object;
    put_image("assets/rock.tga", 250, 122, 0xff0000, 0x0000ff);
    rock = stream("rock.tga");
    FAILS(sutler_streamed_object(rock, &object), SUTLER_PENDING, "yet");
    CHECK(residency_of(rock).resident == SUTLER_NO_LEVEL && !stats().is_settled);
    CHECK(show(rock, 4) == 3 && residency_of(rock).levels == 8 && residency_of(rock).coarse == 3);
    CHECK(texture_of(rock)->image.width == 31 && texture_of(rock)->image.flags & SUTLER_IMAGE_SRGB);
    whole = load(manager, "texture", "rock.tga");
    CHECK(is_intact(rock, whole));
    CHECK(show(rock, 120) == 1 && is_intact(rock, whole));
    CHECK(show(rock, 900) == 0 && is_intact(rock, whole));
    CHECK(stats().streamed == 1 && stats().bytes == gpu.bytes && stats().wanted_bytes == gpu.bytes);
    CHECK(stats().is_settled && stats().budget == SUTLER_NO_BUDGET && residency_of(rock).bytes == gpu.bytes);
    CHECK((gpu.written_bytes == gpu.bytes) == can_copy);
    OK(sutler_streamed_release(rock));
    OK(sutler_device_update(device));
    CHECK(gpu.objects == 0);
    OK(sutler_asset_release(whole));
}

static void a_flight_stays_within_the_budget_and_is_never_torn(void) {
    enum { COUNT = 8, BUDGET = 220000 };
    sutler_streamed walls[COUNT];
    sutler_asset wholes[COUNT];
    sutler_bounds bounds[COUNT];
    float pixels[COUNT];
    sutler_viewer viewer = {.position = {0, 0, 1}, .view_width = 200, .view_height = 100};
    OK(sutler_device_set_budget(device, BUDGET));
    OK(sutler_device_set_time_slice(device, 1000000));
    for (uint32_t n = 0; n < COUNT; n++) {
        char path[32];
        snprintf(path, sizeof path, "assets/%u.tga", n);
        put_image(path, 128, 128, n * 30, 0xff0000);
        walls[n] = stream(path + strlen("assets/"));
        wholes[n] = load(manager, "texture", path + strlen("assets/"));
        bounds[n] = (sutler_bounds){{(float)n * 4, 0, 0}, {(float)n * 4 + 2, 2, 0}};
    }
    OK(sutler_device_settle(device));
    for (int frame = 0; frame <= 280; frame++) {
        viewer.position[0] = (float)frame / 10;
        OK(sutler_sizes_on_screen(&viewer, bounds, NULL, COUNT, pixels));
        OK(sutler_device_want(device, walls, pixels, COUNT));
        OK(sutler_update(manager));
        OK(sutler_device_update(device));
        CHECK(!gpu.needs_flush && is_intact(walls[frame % COUNT], wholes[frame % COUNT]));
    }
    OK(sutler_device_want(device, walls, pixels, COUNT));
    OK(sutler_device_settle(device));
    CHECK(residency_of(walls[COUNT - 1]).resident == 0 && residency_of(walls[0]).resident > 0);
    CHECK(gpu.peak_bytes <= BUDGET && stats().budget == BUDGET && (gpu.copies > 0) == can_copy);
    for (int n = 0; n < COUNT; n++) {
        OK(sutler_streamed_release(walls[n]));
        OK(sutler_asset_release(wholes[n]));
    }
}

static void a_pin_and_a_bias_change_the_level(void) {
    sutler_streamed sky;
    sutler_asset whole;
    put_image("assets/a.tga", 128, 128, 0x102030, 0x405060);
    put_image("assets/b.tga", 128, 128, 0x708090, 0xa0b0c0);
    sky = stream("a.tga;b.tga{Array}");
    whole = load(manager, "texture", "a.tga;b.tga{Array}");
    OK(sutler_device_set_bias(device, 1));
    CHECK(show(sky, 128) == 1 && texture_of(sky)->image.layers == 2);
    OK(sutler_streamed_pin(sky, 0));
    CHECK(show(sky, 1) == 0 && is_intact(sky, whole));
    OK(sutler_streamed_pin(sky, SUTLER_NO_LEVEL));
    OK(sutler_device_set_budget(device, 0));
    CHECK(show(sky, 128) == 2 && is_intact(sky, whole));
    OK(sutler_streamed_release(sky));
    OK(sutler_asset_release(whole));
}

static void blocks_go_as_they_are_or_decoded_and_come_back_after_a_lost_device(void) {
    /* A DDS of 64x64 pixels in BC1, with 7 levels. */
    static uint32_t dds[32 + 2744 / 4] = {[1] = 124, 0xa1007, 64, 64, 2048, 0, 7, [19] = 32, 4, [27] = 0x401008};
    struct gpu lacking = {.lacks_bc1 = true};
    sutler_engine engine = engine_for(&lacking, can_copy);
    sutler_streamed wall;
    sutler_asset whole;
    memcpy(dds, "DDS ", 4);
    memcpy(dds + 21, "DXT1", 4);
    for (uint32_t place = 32; place < sizeof dds / 4; place++) dds[place] = place * 2654435761u;
    put("assets/wall.dds", dds, sizeof dds);
    wall = stream("wall.dds");
    whole = load(manager, "texture", "wall.dds");
    CHECK(show(wall, 64) == 0 && gpu.bytes == 2744 && is_intact(wall, whole));

    OK(sutler_device_restore(device, &engine, sizeof engine));
    CHECK(gpu.objects == 0 && residency_of(wall).resident == SUTLER_NO_LEVEL);
    CHECK(show(wall, 64) == 0 && texture_of(wall)->image.format == SUTLER_FORMAT_RGBA8);
    CHECK(is_intact(wall, whole) && stats().bytes == lacking.bytes && stats().wanted_bytes == lacking.bytes);
    engine = engine_for(&gpu, can_copy);
    OK(sutler_device_restore(device, &engine, sizeof engine));
    CHECK(lacking.objects == 0);
    OK(sutler_streamed_release(wall));
    OK(sutler_asset_release(whole));
}

static void a_reload_keeps_the_level(void) {
    sutler_streamed sign;
    uint64_t revision;
    put_image("assets/sign.tga", 128, 128, 0x111111, 0x111111);
    sign = stream("sign.tga");
    CHECK(show(sign, 64) == 1);
    revision = residency_of(sign).revision;
    put_image("assets/sign.tga", 128, 64, 0x222222, 0x222222);
    OK(sutler_reload_changed(manager));
    CHECK(show(sign, 64) == 1 && residency_of(sign).revision != revision);
    CHECK(color_at(texture_of(sign)->levels[0], 0) == 0x222222);
    OK(sutler_streamed_release(sign));
}

static void a_failure_leaves_the_coarser_levels_in_use(void) {
    sutler_streamed large, missing = stream("missing.tga");
    uint64_t object;
    put_image("assets/large.tga", 128, 128, 0, 0);
    gpu.max_width = 32;
    large = stream("large.tga");
    CHECK(show(large, 128) == 2 && residency_of(large).error == SUTLER_ERROR_REFUSED);
    CHECK(texture_of(large)->image.width == 32);
    FAILS(sutler_streamed_object(missing, &object), SUTLER_ERROR_NOT_FOUND, "missing.tga");
    OK(sutler_streamed_release(large));
    OK(sutler_streamed_release(missing));
}

/* The object is the number of vertices in the finest level that it was given. */
static sutler_result create_scene(void *user, const char *descriptor, sutler_asset scene,
                                  uint32_t first_level, uint64_t *object) {
    sutler_attribute positions;
    sutler_value mesh;
    CHECK(SAME(descriptor, "rock.obj{Levels=coarse}"));
    OK(sutler_find_value(scene, 0, "nodes/0/mesh", &mesh, sizeof mesh));
    OK(sutler_read_attribute(scene, (size_t)mesh.integer, first_level, 0, SUTLER_ATTRIBUTE_POSITION,
                             &positions, sizeof positions));
    FAILS(sutler_asset_release(scene), SUTLER_ERROR_BAD_ARGUMENT, "borrowed");
    ((struct gpu *)user)->objects++;
    *object = positions.count;
    return SUTLER_OK;
}

static void destroy_scene(void *user, uint64_t object) {
    (void)object;
    ((struct gpu *)user)->objects--;
}

static void a_scenes_meshes_stream_by_their_levels_of_detail(void) {
    sutler_engine engine = engine_for(&gpu, can_copy);
    sutler_streamed rock;
    uint64_t vertices;
    put_text("assets/rock.obj", "v 0 0 0\nv 2 0 0\nv 2 2 0\nv 0 2 0\nvn 0 0 1\n"
                                "o Rock_LOD0\nf 1//1 2//1 3//1\nf 1//1 3//1 4//1\no Rock_LOD1\nf 1//1 2//1 3//1\n");
    FAILS(sutler_device_stream(device, "scene", "rock.obj", &rock), SUTLER_ERROR_BAD_ARGUMENT, "create_scene");
    engine.create_scene = create_scene;
    FAILS(sutler_device_restore(device, &engine, sizeof engine), SUTLER_ERROR_BAD_ARGUMENT, "destroy_scene");
    engine.destroy_scene = destroy_scene;
    OK(sutler_device_restore(device, &engine, sizeof engine));
    OK(sutler_device_stream(device, "scene", "rock.obj", &rock));
    CHECK(show(rock, 0.5f) == 1 && sutler_streamed_object(rock, &vertices) == SUTLER_OK && vertices == 3);
    CHECK(show(rock, 5000) == 0 && sutler_streamed_object(rock, &vertices) == SUTLER_OK && vertices == 4);
    CHECK(gpu.objects == 1 && stats().bytes > 7 * 12);
    OK(sutler_streamed_release(rock));
}

static sutler_streamed shared;

static void call_back_in(void) {
    uint64_t object;
    gpu.on_create = NULL;
    FAILS(sutler_device_update(device), SUTLER_ERROR_BAD_ARGUMENT, "inside");
    FAILS(sutler_device_destroy(device), SUTLER_ERROR_BAD_ARGUMENT, "inside");
    FAILS(sutler_streamed_object(shared, &object), SUTLER_ERROR_BAD_ARGUMENT, "inside");
    OK(sutler_asset_release(load(manager, "bitmap", "a.tga")));
    OK(sutler_streamed_release(shared));
}

static void an_engine_can_call_all_but_its_device(void) {
    put_image("assets/a.tga", 8, 8, 0, 0);
    shared = stream("a.tga");
    gpu.on_create = call_back_in;
    OK(sutler_device_settle(device));
    OK(sutler_device_update(device));
    CHECK(!gpu.on_create && gpu.objects == 0);
}

static void *use_elsewhere(void *unused) {
    FAILS(sutler_device_update(device), SUTLER_ERROR_BAD_ARGUMENT, "another thread");
    FAILS(sutler_device_destroy(device), SUTLER_ERROR_BAD_ARGUMENT, "another thread");
    FAILS(sutler_streamed_pin(shared, 0), SUTLER_ERROR_BAD_ARGUMENT, "another thread");
    OK(sutler_streamed_release(shared));
    return unused;
}

static void another_thread_can_only_release(void) {
    pthread_t thread;
    shared = stream("a.tga");
    CHECK(pthread_create(&thread, NULL, use_elsewhere, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void mistakes_are_errors(void) {
    sutler_engine engine = engine_for(&gpu, can_copy);
    sutler_device other;
    sutler_streamed handles[3] = {{0}};
    const float pixels[3] = {128, 128, 128};
    put_image("assets/a.tga", 128, 128, 0, 0);
    FAILS(sutler_device_create(manager, NULL, 0, &other), SUTLER_ERROR_BAD_ARGUMENT, "`create` is null");
    FAILS(sutler_device_restore(device, &engine, 8), SUTLER_ERROR_BAD_ARGUMENT, "size");
    FAILS(sutler_device_stream(device, "sound", "a", handles), SUTLER_ERROR_BAD_ARGUMENT, "sound");
    FAILS(sutler_device_set_bias(device, NAN), SUTLER_ERROR_BAD_ARGUMENT, "NaN");
    FAILS(sutler_device_want(device, handles, NULL, 1), SUTLER_ERROR_BAD_ARGUMENT, "pixels");
    OK(sutler_device_create(manager, &engine, sizeof engine, &other));
    OK(sutler_device_stream(other, "texture", "a.tga", &handles[1]));
    handles[2] = stream("a.tga");
    FAILS(sutler_device_want(device, handles + 1, pixels, 1), SUTLER_ERROR_BAD_HANDLE, "another device");
    FAILS(sutler_device_want(device, handles, pixels, 3), SUTLER_ERROR_BAD_HANDLE, "null");
    OK(sutler_device_settle(device));
    CHECK(residency_of(handles[2]).resident == 0);
    OK(sutler_streamed_pin(handles[2], 99));
    CHECK(show(handles[2], NAN) <= 2 && show(handles[2], -1) <= 2 && show(handles[2], INFINITY) <= 2);
    OK(sutler_device_destroy(other));
    FAILS(sutler_streamed_pin(handles[1], 0), SUTLER_ERROR_BAD_HANDLE, "device is stale");
    OK(sutler_streamed_release(handles[1]));
    OK(sutler_streamed_release(handles[2]));
    FAILS(sutler_device_want(device, handles + 2, pixels, 1), SUTLER_ERROR_BAD_HANDLE, "stale");
    /* This takes over the slot. */
    handles[0] = stream("a.tga");
    FAILS(sutler_streamed_pin(handles[2], 0), SUTLER_ERROR_BAD_HANDLE, "stale");
    CHECK(show(handles[0], 128) == 0);
    OK(sutler_streamed_release(handles[0]));
}

static void a_device_can_outlive_its_managers_handle(void) {
    sutler_streamed late;
    put_image("assets/a.tga", 128, 128, 0, 0);
    OK(sutler_destroy(manager));
    late = stream("a.tga");
    CHECK(show(late, 128) == 0);
    OK(sutler_streamed_release(late));
    manager = started();
}

static void a_flag_asks_for_a_small_texture(void) {
    sutler_asset small;
    sutler_image image;
    put_image("assets/a.tga", 128, 64, 0xff0000, 0x00ff00);
    small = load(manager, "texture", "a.tga{MaxSize=16}");
    OK(sutler_read_image(small, 0, 0, &image, sizeof image));
    CHECK(image.width == 16 && image.height == 8 && image.levels == 5);
    CHECK(color_at(image.pixels, 3) == 0xff0000 && color_at(image.pixels, 12) == 0x00ff00);
    OK(sutler_asset_release(small));
}

int main(void) {
    for (int round = 0; round < 2; round++) {
        can_copy = round;
        RUN_WITH_DEVICE(a_texture_is_coarse_until_it_is_near);
        RUN_WITH_DEVICE(a_flight_stays_within_the_budget_and_is_never_torn);
        RUN_WITH_DEVICE(a_pin_and_a_bias_change_the_level);
        RUN_WITH_DEVICE(blocks_go_as_they_are_or_decoded_and_come_back_after_a_lost_device);
        RUN_WITH_DEVICE(a_reload_keeps_the_level);
        RUN_WITH_DEVICE(a_failure_leaves_the_coarser_levels_in_use);
    }
    RUN_WITH_DEVICE(a_scenes_meshes_stream_by_their_levels_of_detail);
    RUN_WITH_DEVICE(an_engine_can_call_all_but_its_device);
    RUN_WITH_DEVICE(another_thread_can_only_release);
    RUN_WITH_DEVICE(mistakes_are_errors);
    RUN_WITH_DEVICE(a_device_can_outlive_its_managers_handle);
    RUN_STARTED(a_flag_asks_for_a_small_texture);
    return 0;
}
