/* Managers, requests, priorities, groups and budgets. */
#include "rig.h"

static sutler_stats stats_of(sutler_manager manager) {
    sutler_stats stats;
    OK(sutler_get_stats(manager, &stats, sizeof stats));
    return stats;
}

static void note_loads(void *order, const sutler_event *event) {
    if (event->type == SUTLER_EVENT_STATUS && event->status == SUTLER_STATUS_LOADED)
        strncat(order, event->descriptor, 1);
}

static void note_budgets(void *notes, const sutler_event *event) {
    if (event->type == SUTLER_EVENT_OVER_BUDGET) strcat(strcat(notes, "over "), event->kind);
    if (event->type == SUTLER_EVENT_WITHIN_BUDGET) strcat(strcat(notes, ", within "), event->kind);
}

static void put_letters(void) {
    put_text("assets/a.txt", "A");
    put_text("assets/b.txt", "B");
    put_text("assets/c.txt", "C");
    put_text("assets/d.txt", "D");
}

static void a_request_is_pending_until_it_has_loaded(void) {
    sutler_manager manager = started();
    sutler_asset asset, same;
    const void *data;
    size_t count;
    put_letters();
    OK(sutler_request(manager, NULL, "a.txt", SUTLER_PRIORITY_NORMAL, &asset));
    FAILS(sutler_read_bytes(asset, &data, &count), SUTLER_PENDING, "not loaded");
    CHECK(info_of(asset).status == SUTLER_STATUS_QUEUED && SAME(info_of(asset).kind, "text"));
    OK(sutler_update(manager));
    CHECK(reads(asset, "A") && info_of(asset).status == SUTLER_STATUS_LOADED && info_of(asset).bytes > 0);
    same = load(manager, "text", "A.TXT");
    CHECK(info_of(same).asset_id == info_of(asset).asset_id && same.id != asset.id);
    OK(sutler_asset_release(asset));
    OK(sutler_asset_release(same));
    OK(sutler_destroy(manager));
}

static void loads_go_by_priority_and_a_released_one_never_runs(void) {
    sutler_manager manager = started();
    sutler_selector third = {SUTLER_BY_KEY, "text", "c.txt"};
    sutler_asset a, b, d;
    sutler_group c;
    char order[8] = "";
    put_letters();
    OK(sutler_observe(manager, note_loads, order));
    OK(sutler_request(manager, "text", "a.txt", SUTLER_PRIORITY_NORMAL, &a));
    OK(sutler_request(manager, "text", "b.txt", SUTLER_PRIORITY_LOW, &b));
    OK(sutler_group_request(manager, &third, 1, SUTLER_PRIORITY_LOW, &c));
    OK(sutler_request(manager, "text", "d.txt", SUTLER_PRIORITY_URGENT, &d));
    OK(sutler_asset_set_priority(b, SUTLER_PRIORITY_HIGH));
    OK(sutler_group_set_priority(c, SUTLER_PRIORITY_URGENT));
    OK(sutler_asset_release(d));
    UNTIL(strlen(order) >= 3) OK(sutler_update(manager));
    CHECK(SAME(order, "cba"));
    OK(sutler_asset_release(a));
    OK(sutler_asset_release(b));
    OK(sutler_group_release(c));
    OK(sutler_destroy(manager));
}

static void a_failure_names_its_file_and_is_remembered_until_a_retry(void) {
    sutler_manager manager = started();
    sutler_asset asset;
    sutler_image image;
    put_text("assets/ship.tga", "?");
    OK(sutler_request(manager, "bitmap", "ship.tga", SUTLER_PRIORITY_NORMAL, &asset));
    FAILS(sutler_asset_wait(asset), SUTLER_ERROR_INVALID, "ship.tga");
    put_image("assets/ship.tga", 2, 2, 0, 0);
    FAILS(sutler_read_image(asset, 0, 0, &image, sizeof image), SUTLER_ERROR_INVALID, "ship.tga");
    CHECK(info_of(asset).status == SUTLER_STATUS_FAILED && stats_of(manager).failed == 1);
    OK(sutler_retry_all(manager));
    OK(sutler_asset_wait(asset));
    OK(sutler_asset_release(asset));
    FAILS(sutler_load(manager, "bitmap", "shop.tga", &asset), SUTLER_ERROR_NOT_FOUND, "ship.tga");
    CHECK(asset.id == 0);
    OK(sutler_destroy(manager));
}

static void a_group_has_one_progress_and_one_release(void) {
    const sutler_selector level[] = {{SUTLER_BY_GLOB, NULL, "{a,b}.txt"},
                                     {SUTLER_BY_GLOB, "bytes", "c.*"},
                                     {SUTLER_BY_GROUP, NULL, "cave"},
                                     {SUTLER_BY_KEY, "text", "gone.txt"}};
    sutler_manager manager;
    sutler_progress progress;
    sutler_group group;
    put_letters();
    put_text("assets/sutler.toml", "[[rule]]\nfiles = \"d.txt\"\ngroup = \"cave\"\n");
    manager = started();
    OK(sutler_group_request(manager, level, 4, SUTLER_PRIORITY_NORMAL, &group));
    OK(sutler_group_progress(group, &progress, sizeof progress));
    CHECK(!progress.is_done && progress.fraction == 0);
    FAILS(sutler_group_wait(group), SUTLER_ERROR_NOT_FOUND, "gone.txt");
    OK(sutler_group_progress(group, &progress, sizeof progress));
    CHECK(progress.total == 5 && progress.loaded == 4 && progress.failed == 1);
    CHECK(progress.is_done && progress.fraction == 1 && progress.done_bytes == 4);
    CHECK(stats_of(manager).held == 4);
    OK(sutler_group_release(group));
    UNTIL(stats_of(manager).cached == 4) OK(sutler_update(manager));
    OK(sutler_low_memory(manager));
    CHECK(stats_of(manager).cached == 0);
    OK(sutler_destroy(manager));
}

static void a_budget_evicts_only_what_is_released(void) {
    sutler_manager manager = started();
    sutler_asset held;
    char notes[64] = "";
    put_letters();
    held = load(manager, "text", "a.txt");
    OK(sutler_asset_release(load(manager, "text", "b.txt")));
    OK(sutler_asset_release(load(manager, "bytes", "c.txt")));
    OK(sutler_update(manager));
    OK(sutler_observe(manager, note_budgets, notes));

    OK(sutler_set_budget(manager, "text", 0));
    UNTIL(*notes) OK(sutler_update(manager));
    CHECK(stats_of(manager).evictions == 1 && stats_of(manager).cached == 1 && reads(held, "A"));
    OK(sutler_set_budget(manager, "text", SUTLER_NO_BUDGET));
    UNTIL(SAME(notes, "over text, within text")) OK(sutler_update(manager));
    OK(sutler_set_budget(manager, NULL, 0));
    CHECK(stats_of(manager).evictions == 2 && stats_of(manager).held == 1);
    OK(sutler_asset_release(held));
    OK(sutler_destroy(manager));
}

static void destroying_a_manager_fails_its_requests_and_keeps_its_assets(void) {
    sutler_manager manager = started();
    sutler_asset loaded, waiting;
    put_letters();
    loaded = load(manager, "text", "a.txt");
    OK(sutler_request(manager, "text", "b.txt", SUTLER_PRIORITY_NORMAL, &waiting));
    OK(sutler_destroy(manager));
    CHECK(reads(loaded, "A") && sutler_asset_wait(waiting) == SUTLER_ERROR_SHUT_DOWN);
    OK(sutler_asset_release(loaded));
    OK(sutler_asset_release(waiting));
}

static void options_limit_sizes_and_choose_a_profile(void) {
    sutler_options options = {.profile = "small", .size_limit = 4096, .threads = 2};
    sutler_manager manager;
    sutler_asset asset;
    sutler_image image;
    put_image("assets/big.tga", 64, 64, 0, 0);
    put_image("assets/little.tga", 8, 8, 0, 0);
    put_text("assets/sutler.toml", "[");
    OK(sutler_create(&options, sizeof options, &manager));
    OK(sutler_mount(manager, "assets", NULL, 0));
    FAILS(sutler_start(manager), SUTLER_ERROR_INVALID, "sutler.toml");
    put_text("assets/sutler.toml", "[[profiles.small.rule]]\nfiles = \"*.tga\"\nmax_size = 4\n");
    OK(sutler_start(manager));
    FAILS(sutler_load(manager, "bitmap", "big.tga", &asset), SUTLER_ERROR_TOO_LARGE, "big.tga");
    asset = load(manager, "texture", "little.tga");
    OK(sutler_read_image(asset, 0, 0, &image, sizeof image));
    CHECK(image.width == 4);
    OK(sutler_asset_release(asset));
    OK(sutler_destroy(manager));
}

int main(void) {
    RUN(a_request_is_pending_until_it_has_loaded);
    RUN(loads_go_by_priority_and_a_released_one_never_runs);
    RUN(a_failure_names_its_file_and_is_remembered_until_a_retry);
    RUN(a_group_has_one_progress_and_one_release);
    RUN(a_budget_evicts_only_what_is_released);
    RUN(destroying_a_manager_fails_its_requests_and_keeps_its_assets);
    RUN(options_limit_sizes_and_choose_a_profile);
    return 0;
}
