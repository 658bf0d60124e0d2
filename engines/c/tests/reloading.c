/* Reloads, their events, and how long borrowed data lasts. */
#include <pthread.h>

#include "rig.h"

struct heard {
    int reloads, failures;
    uint64_t asset_id;
};

static void hear(void *user, const sutler_event *event) {
    struct heard *heard = user;
    if (event->type == SUTLER_EVENT_RELOADED) {
        heard->reloads++;
        heard->asset_id = event->asset_id;
        CHECK(SAME(event->kind, "bitmap") && SAME(event->descriptor, "a.tga") && !*event->message);
    }
    if (event->type == SUTLER_EVENT_RELOAD_FAILED) {
        heard->failures++;
        CHECK(event->error == SUTLER_ERROR_INVALID && strstr(event->message, "a.tga"));
    }
}

static uint32_t color_of(sutler_asset asset) {
    sutler_image image;
    OK(sutler_read_image(asset, 0, 0, &image, sizeof image));
    return color_at(image.pixels, 0);
}

static void a_saved_file_is_told_of_and_a_broken_one_keeps_its_value(void) {
    sutler_options options = {.poll_ms = 5};
    struct heard heard = {0, 0, 0};
    sutler_manager manager;
    sutler_asset asset;
    put_image("assets/a.tga", 2, 2, 0x111111, 0);
    OK(sutler_create(&options, sizeof options, &manager));
    OK(sutler_mount(manager, "assets", NULL, 0));
    OK(sutler_start(manager));
    OK(sutler_observe(manager, hear, &heard));
    asset = load(manager, "bitmap", "a.tga");

    put_image("draft", 4, 4, 0x222222, 0);
    CHECK(rename("draft", "assets/a.tga") == 0);
    UNTIL(heard.reloads) OK(sutler_update(manager));
    CHECK(color_of(asset) == 0x222222 && info_of(asset).revision == 1);
    CHECK(heard.asset_id == info_of(asset).asset_id);
    put_text("assets/a.tga", "broken");
    UNTIL(heard.failures) OK(sutler_update(manager));
    CHECK(color_of(asset) == 0x222222);

    OK(sutler_observe(manager, NULL, NULL));
    put_image("assets/a.tga", 6, 6, 0x333333, 0);
    UNTIL(color_of(asset) == 0x333333) OK(sutler_update(manager));
    OK(sutler_update(manager));
    CHECK(heard.reloads == 1);
    OK(sutler_asset_release(asset));
    OK(sutler_destroy(manager));
}

static void borrowed_data_outlasts_a_reload_until_its_own_handle_is_read(void) {
    sutler_manager manager = started();
    sutler_asset asset, clone, snapshot;
    const void *borrowed;
    size_t count;
    put_text("assets/a.txt", "old");
    asset = load(manager, "text", "a.txt");
    OK(sutler_asset_clone(asset, &clone));
    OK(sutler_read_bytes(asset, &borrowed, &count));

    put_text("assets/a.txt", "newer");
    OK(sutler_reload_changed(manager));
    CHECK(reads(clone, "newer"));
    OK(sutler_update(manager));
    OK(sutler_low_memory(manager));
    CHECK(memcmp(borrowed, "old", count) == 0 && reads(asset, "newer"));

    OK(sutler_asset_snapshot(asset, &snapshot));
    put_text("assets/a.txt", "newest");
    OK(sutler_reload_changed(manager));
    CHECK(reads(asset, "newest"));
    OK(sutler_asset_release(asset));
    OK(sutler_asset_release(clone));
    OK(sutler_destroy(manager));
    CHECK(reads(snapshot, "newer") && info_of(snapshot).revision == 1);
    OK(sutler_asset_release(snapshot));
}

static void mounting_reloads_what_it_hides(void) {
    sutler_manager manager = started();
    sutler_asset asset;
    put_text("assets/a.txt", "base");
    put_text("patch/a.txt", "patch");
    asset = load(manager, "text", "a.txt");
    OK(sutler_mount(manager, "patch", NULL, 0));
    UNTIL(reads(asset, "patch")) OK(sutler_update(manager));
    OK(sutler_asset_release(asset));
    OK(sutler_destroy(manager));
}

static void a_repeated_read_follows_each_reload_and_ends_with_its_handle(void) {
    sutler_manager manager = started();
    sutler_asset asset, next;
    sutler_image image;
    sutler_audio audio;
    put_image("assets/a.tga", 2, 2, 0, 0);
    asset = load(manager, "bitmap", "a.tga");
    for (uint8_t side = 3; side < 6; side++) {
        put_image("assets/a.tga", side, side, side, side);
        OK(sutler_reload_changed(manager));
        CHECK(color_of(asset) == side && color_of(asset) == side);
    }
    FAILS(sutler_read_audio(asset, &audio, sizeof audio), SUTLER_ERROR_WRONG_KIND, "bitmap");
    FAILS(sutler_read_image(asset, 0, 1, &image, sizeof image), SUTLER_ERROR_NOT_FOUND, "layer 1");
    OK(sutler_asset_release(asset));
    FAILS(sutler_read_image(asset, 0, 0, &image, sizeof image), SUTLER_ERROR_BAD_HANDLE, "stale");

    /* This takes over the slot. */
    put_image("assets/b.tga", 2, 2, 0x777777, 0);
    next = load(manager, "bitmap", "b.tga");
    CHECK(color_of(next) == 0x777777);
    FAILS(sutler_read_image(asset, 0, 0, &image, sizeof image), SUTLER_ERROR_BAD_HANDLE, "stale");
    OK(sutler_asset_release(next));
    OK(sutler_destroy(manager));
}

enum { RELOADS = 100 };

/* Each revision has other sides, so a read that mixed two would show. */
static void *read_until_the_last_revision(void *shared) {
    sutler_asset asset = *(sutler_asset *)shared;
    sutler_image image = {0};
    while (image.width <= RELOADS) {
        uint32_t known = info_of(asset).revision;
        for (int again = 0; again < 20; again++) {
            OK(sutler_read_image(asset, 0, 0, &image, sizeof image));
            CHECK(image.revision >= known && image.width > image.revision);
            CHECK(image.height == image.width && image.bytes == 4u * image.width * image.width);
        }
    }
    return NULL;
}

static void reads_that_race_with_reloads_are_whole_and_never_behind(void) {
    sutler_manager manager = started();
    sutler_asset asset;
    pthread_t threads[2];
    put_image("assets/a.tga", 1, 1, 0, 0);
    asset = load(manager, "bitmap", "a.tga");
    for (int n = 0; n < 2; n++)
        CHECK(pthread_create(&threads[n], NULL, read_until_the_last_revision, &asset) == 0);
    for (uint8_t side = 2; side <= RELOADS + 1; side++) {
        put_image("assets/a.tga", side, side, 0, 0);
        OK(sutler_reload_changed(manager));
    }
    for (int n = 0; n < 2; n++) CHECK(pthread_join(threads[n], NULL) == 0);
    OK(sutler_asset_release(asset));
    OK(sutler_destroy(manager));
}

int main(void) {
    RUN(a_saved_file_is_told_of_and_a_broken_one_keeps_its_value);
    RUN(borrowed_data_outlasts_a_reload_until_its_own_handle_is_read);
    RUN(a_repeated_read_follows_each_reload_and_ends_with_its_handle);
    RUN(reads_that_race_with_reloads_are_whole_and_never_behind);
    RUN(mounting_reloads_what_it_hides);
    return 0;
}
