/* Loaders that are written in C. */
#include "rig.h"

#define TRY(call) do { sutler_result result = (call); if (result != SUTLER_OK) return result; } while (0)

/* A `.room` file has the name of a texture, or of another room. */
struct room {
    sutler_asset inside;
};

static int live_rooms;
static sutler_context last_context;

static void destroy_room(void *value) {
    OK(sutler_asset_wait(((struct room *)value)->inside));
    live_rooms--;
    free(value);
}

static sutler_result load_room(void *user, sutler_context context, const char *body) {
    const char *path, *kind;
    char reference[64];
    const void *data;
    size_t count;
    sutler_asset inside;
    struct room *room;
    CHECK(user == &live_rooms && strstr(body, ".room"));
    last_context = context;
    TRY(sutler_context_read(context, NULL, &data, &count));
    if (count >= sizeof reference) return sutler_context_fail(context, "the name is too long");
    snprintf(reference, sizeof reference, "%.*s", (int)count, (const char *)data);
    TRY(sutler_context_resolve(context, reference, &path));
    kind = strstr(path, ".room") ? "custom" : "texture";
    TRY(sutler_context_need(context, SUTLER_NEED_REFER, "custom", "elsewhere.room", NULL));
    TRY(sutler_context_need(context, SUTLER_NEED_START, kind, path, NULL));
    TRY(sutler_context_need(context, SUTLER_NEED_HOLD, kind, path, &inside));
    room = malloc(sizeof *room);
    CHECK(room);
    room->inside = inside;
    live_rooms++;
    OK(sutler_give_custom(context, "room", room, 1000, destroy_room));
    return strstr(body, "regret") ? sutler_context_fail(context, "second thoughts") : SUTLER_OK;
}

static sutler_result make_grey(void *user, sutler_context context, const char *body) {
    uint8_t grey = (uint8_t)atoi(body), pixel[4] = {grey, grey, grey, 255};
    const char *wide;
    (void)user;
    TRY(sutler_context_flag(context, "Wide", &wide));
    sutler_image image = {.pixels = pixel, .bytes = sizeof pixel, .width = wide ? 2 : 1, .height = 1,
                          .format = SUTLER_FORMAT_RGBA8};
    return sutler_give_bitmap(context, &image, sizeof image);
}

static sutler_result make_click(void *user, sutler_context context, const char *body) {
    const int16_t samples[] = {100, -100};
    (void)user;
    if (SAME(body, "nothing")) return SUTLER_OK;
    if (SAME(body, "code")) return 77;
    if (SAME(body, "bytes")) return sutler_give_bytes(context, "a", 1);
    sutler_audio sound = {.samples = samples, .frames = 2, .sample_rate = 8000, .channels = 1};
    return sutler_give_sound(context, &sound, sizeof sound);
}

static sutler_result make_initial(void *user, sutler_context context, const char *body) {
    sutler_asset text;
    const void *data;
    size_t count;
    (void)user;
    TRY(sutler_context_need(context, SUTLER_NEED_CONSUME, "text", body, &text));
    TRY(sutler_read_bytes(text, &data, &count));
    return sutler_give_bytes(context, data, count ? 1 : 0);
}

/* It looks for a file that it can do without, and then reads a text as an image. */
static sutler_result make_confused(void *user, sutler_context context, const char *body) {
    sutler_asset text;
    sutler_image image;
    const void *data;
    size_t count;
    (void)user;
    CHECK(sutler_context_read(context, "optional.txt", &data, &count) == SUTLER_ERROR_NOT_FOUND);
    TRY(sutler_context_need(context, SUTLER_NEED_CONSUME, "text", body, &text));
    return sutler_read_image(text, 0, 0, &image, sizeof image);
}

static sutler_result make_counted(void *user, sutler_context context, const char *body) {
    __atomic_add_fetch((int *)user, 1, __ATOMIC_SEQ_CST);
    return sutler_give_bytes(context, body, strlen(body));
}

static sutler_manager with_loaders(void) {
    sutler_manager manager = unstarted();
    OK(sutler_add_loader(manager, "custom", "room", load_room, &live_rooms));
    OK(sutler_add_loader(manager, "bitmap", "grey:", make_grey, NULL));
    OK(sutler_add_loader(manager, "sound", "click:", make_click, NULL));
    OK(sutler_add_loader(manager, "bytes", "initial:", make_initial, NULL));
    OK(sutler_add_loader(manager, "bytes", "confused:", make_confused, NULL));
    FAILS(sutler_add_loader(manager, "font", "a", make_grey, NULL), SUTLER_ERROR_BAD_ARGUMENT, "font");
    OK(sutler_start(manager));
    FAILS(sutler_add_loader(manager, "bitmap", "a", make_grey, NULL), SUTLER_ERROR_BAD_ARGUMENT, "started");
    return manager;
}

static sutler_asset inside(sutler_asset room) {
    const void *value;
    OK(sutler_read_custom(room, "room", &value));
    return ((const struct room *)value)->inside;
}

static void custom_values_nest_hold_assets_reload_and_are_destroyed(void) {
    sutler_manager manager = with_loaders();
    sutler_asset hall, texture;
    sutler_image image;
    const void *value;
    put_text("assets/inn/hall.room", "cellar.room");
    put_text("assets/inn/cellar.room", "wall.tga");
    put_image("assets/inn/wall.tga", 2, 2, 0x123456, 0);
    hall = load(manager, NULL, "inn/hall.room");
    CHECK(live_rooms == 2 && info_of(hall).bytes == 1000);
    OK(sutler_read_image(inside(inside(hall)), 0, 0, &image, sizeof image));
    CHECK(color_at(image.pixels, 0) == 0x123456);
    FAILS(sutler_read_custom(hall, "ship", &value), SUTLER_ERROR_WRONG_KIND, "room, not ship");
    FAILS(sutler_context_fail(last_context, "late"), SUTLER_ERROR_BAD_HANDLE, "stale");

    put_text("assets/inn/hall.room", "wall.tga");
    OK(sutler_reload_changed(manager));
    texture = inside(hall);
    CHECK(SAME(info_of(texture).kind, "texture"));
    OK(sutler_asset_release(hall));
    UNTIL(live_rooms == 0) OK(sutler_update(manager)), OK(sutler_low_memory(manager));
    FAILS(sutler_asset_wait(texture), SUTLER_ERROR_BAD_HANDLE, "stale");
    OK(sutler_destroy(manager));
}

static void a_loaders_failure_keeps_its_cause_and_leaks_nothing(void) {
    sutler_manager manager = with_loaders();
    sutler_asset asset;
    char long_name[100];
    memset(long_name, 'a', sizeof long_name);
    put("assets/long.room", long_name, sizeof long_name);
    put_text("assets/outer.room", "long.room");
    put_text("assets/lost.room", "gone.tga");
    put_text("assets/loop.room", "loop.room");
    put_text("assets/regret.room", "wall.tga");
    put_image("assets/wall.tga", 2, 2, 0, 0);
    FAILS(sutler_load(manager, NULL, "outer.room", &asset), SUTLER_ERROR_INVALID, "\"long.room\": the name is too");
    FAILS(sutler_load(manager, NULL, "lost.room", &asset), SUTLER_ERROR_NOT_FOUND, "gone.tga");
    FAILS(sutler_load(manager, NULL, "loop.room", &asset), SUTLER_ERROR_CYCLE, "loop.room");
    FAILS(sutler_load(manager, NULL, "regret.room", &asset), SUTLER_ERROR_INVALID, "second thoughts");
    FAILS(sutler_load(manager, "sound", "click:nothing", &asset), SUTLER_ERROR_INVALID, "no value");
    FAILS(sutler_load(manager, "sound", "click:code", &asset), SUTLER_ERROR_INVALID, "77");
    FAILS(sutler_load(manager, "sound", "click:bytes", &asset), SUTLER_ERROR_INVALID, "cannot give bytes");
    FAILS(sutler_load(manager, "bitmap", "grey:1{Wide}", &asset), SUTLER_ERROR_INVALID, "grey:1");
    FAILS(sutler_load(manager, "bytes", "confused:outer.room", &asset), SUTLER_ERROR_INVALID, "kind is text");
    CHECK(live_rooms == 0);
    OK(sutler_destroy(manager));
}

static void a_loader_can_make_a_built_in_kind(void) {
    sutler_manager manager = with_loaders();
    sutler_asset texture = load(manager, "texture", "grey:16");
    sutler_asset sound = load(manager, "sound", "click:");
    sutler_image image;
    sutler_audio audio;
    OK(sutler_read_image(texture, 0, 0, &image, sizeof image));
    CHECK(color_at(image.pixels, 0) == 0x101010);
    OK(sutler_read_audio(sound, &audio, sizeof audio));
    CHECK(audio.sample_rate == 8000 && audio.frames == 2 && audio.samples[1] == -100);
    OK(sutler_asset_release(texture));
    OK(sutler_asset_release(sound));
    OK(sutler_destroy(manager));
}

static void an_asset_reloads_with_what_it_consumed(void) {
    sutler_manager manager = with_loaders();
    sutler_asset initial;
    put_text("assets/name.txt", "Ada");
    initial = load(manager, "bytes", "initial:name.txt");
    CHECK(reads(initial, "A"));
    put_text("assets/name.txt", "Grace");
    OK(sutler_reload_changed(manager));
    CHECK(reads(initial, "G"));
    OK(sutler_asset_release(initial));
    OK(sutler_destroy(manager));
}

static void loaders_run_on_workers_and_never_after_their_manager_is_destroyed(void) {
    enum { COUNT = 500 };
    const sutler_options options = {.threads = 3};
    int *runs = calloc(1, sizeof *runs);
    sutler_asset assets[COUNT];
    sutler_manager manager;
    CHECK(runs && sutler_version() == SUTLER_VERSION);
    OK(sutler_create(&options, sizeof options, &manager));
    OK(sutler_add_loader(manager, "bytes", "counted:", make_counted, runs));
    OK(sutler_start(manager));
    for (int place = 0; place < COUNT; place++) {
        char name[32];
        snprintf(name, sizeof name, "counted:%d", place);
        OK(sutler_request(manager, "bytes", name, SUTLER_PRIORITY_NORMAL, &assets[place]));
    }
    UNTIL(info_of(assets[7]).status == SUTLER_STATUS_LOADED) continue;
    OK(sutler_destroy(manager));
    CHECK(*runs > 0 && reads(assets[7], "7"));
    free(runs);
    for (int place = 0; place < COUNT; place++) {
        sutler_result result = sutler_asset_wait(assets[place]);
        CHECK(result == SUTLER_OK || result == SUTLER_ERROR_SHUT_DOWN);
        OK(sutler_asset_release(assets[place]));
    }
}

int main(void) {
    RUN(loaders_run_on_workers_and_never_after_their_manager_is_destroyed);
    RUN(custom_values_nest_hold_assets_reload_and_are_destroyed);
    RUN(a_loaders_failure_keeps_its_cause_and_leaks_nothing);
    RUN(a_loader_can_make_a_built_in_kind);
    RUN(an_asset_reloads_with_what_it_consumed);
    return 0;
}
