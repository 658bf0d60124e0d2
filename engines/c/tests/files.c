/* Mounts and streams. */
#include "rig.h"

static bool file_reads(sutler_manager manager, const char *path, const char *text) {
    char buffer[32] = "";
    sutler_stream stream;
    size_t count;
    if (sutler_open_file(manager, path, &stream) != SUTLER_OK) return false;
    OK(sutler_stream_read(stream, buffer, sizeof buffer - 1, &count));
    OK(sutler_stream_close(stream));
    return count == strlen(text) && SAME(buffer, text);
}

static sutler_result append_path(void *list, const sutler_file_info *file) {
    strcat(strcat(list, file->path), ";");
    return SUTLER_OK;
}

static void append_warning(void *list, uint32_t level, const char *message) {
    CHECK(level == SUTLER_LOG_WARNING);
    strcat(list, message);
}

static void a_stream_reads_and_seeks_and_outlives_its_manager(void) {
    sutler_manager manager = unstarted();
    sutler_stream stream;
    char buffer[8];
    size_t count;
    uint64_t position;
    put_text("assets/Digits.bin", "0123456789");
    FAILS(sutler_open_file(manager, "none.bin", &stream), SUTLER_ERROR_NOT_FOUND, "none.bin");
    OK(sutler_open_file(manager, "digits.BIN", &stream));
    OK(sutler_destroy(manager));

    OK(sutler_stream_read(stream, buffer, 3, &count));
    CHECK(count == 3 && memcmp(buffer, "012", 3) == 0);
    OK(sutler_stream_seek(stream, 2, SUTLER_SEEK_FROM_HERE, &position));
    CHECK(position == 5);
    OK(sutler_stream_read(stream, buffer, sizeof buffer, &count));
    CHECK(count == 5 && memcmp(buffer, "56789", 5) == 0);
    OK(sutler_stream_seek(stream, -1, SUTLER_SEEK_FROM_END, NULL));
    FAILS(sutler_stream_seek(stream, -1, SUTLER_SEEK_FROM_START, NULL), SUTLER_ERROR_BAD_ARGUMENT, "outside");
    FAILS(sutler_stream_seek(stream, 1, SUTLER_SEEK_FROM_END, NULL), SUTLER_ERROR_BAD_ARGUMENT, "outside");
    OK(sutler_stream_read(stream, buffer, sizeof buffer, &count));
    CHECK(count == 1 && buffer[0] == '9');
    OK(sutler_stream_close(stream));
}

static void a_higher_layer_wins_unless_the_path_is_protected(void) {
    sutler_manager manager = unstarted();
    sutler_mount_options ice = {.label = "ice", .layer = SUTLER_LAYER_ADD_ON};
    sutler_mount_options patch = {.protect = "rules.txt"};
    put_text("ice/a.txt", "ice");
    put_text("ice/rules.txt", "none");
    put_text("patch/a.txt", "patch");
    put_text("patch/rules.txt", "strict");
    OK(sutler_mount(manager, "ice", &ice, sizeof ice));
    OK(sutler_mount(manager, "patch", &patch, sizeof patch));
    CHECK(file_reads(manager, "a.txt", "ice") && file_reads(manager, "rules.txt", "strict"));
    OK(sutler_unmount(manager, "ice"));
    CHECK(file_reads(manager, "a.txt", "patch"));
    OK(sutler_unmount(manager, "patch"));
    FAILS(sutler_unmount(manager, "patch"), SUTLER_ERROR_NOT_FOUND, "patch");
    FAILS(sutler_mount(manager, "nowhere", NULL, 0), SUTLER_ERROR_NOT_FOUND, "nowhere");
    OK(sutler_destroy(manager));
}

static void a_listing_has_the_files_of_every_mount_under_its_prefix(void) {
    sutler_manager manager = unstarted();
    sutler_mount_options options = {.prefix = "worlds/ice"};
    char list[64] = "";
    put_text("assets/a.txt", "a");
    put_text("assets/b.bin", "b");
    put_text("ice/c.txt", "c");
    OK(sutler_mount(manager, "ice", &options, sizeof options));
    OK(sutler_list_files(manager, "*.txt", append_path, list));
    CHECK(SAME(list, "a.txt;worlds/ice/c.txt;"));
    OK(sutler_destroy(manager));
}

static sutler_result describe(void *user, const sutler_file_info *info) {
    snprintf(user, 64, "%s in %s: %d bytes, %d", info->path, info->label, (int)info->bytes,
             info->has_source && info->modified > 1600000000 && !info->version);
    return SUTLER_OK;
}

static void a_file_says_its_size_and_its_mount(void) {
    sutler_manager manager = unstarted();
    char text[64] = "";
    put_text("assets/Notes.txt", "four");
    OK(sutler_stat_file(manager, "NOTES.TXT", describe, text));
    CHECK(SAME(text, "Notes.txt in assets: 4 bytes, 1"));
    FAILS(sutler_stat_file(manager, "gone", describe, text), SUTLER_ERROR_NOT_FOUND, "gone");
    OK(sutler_destroy(manager));
}

static void a_broken_mod_is_logged_and_the_others_mount(void) {
    sutler_manager manager = unstarted();
    char warnings[1024] = "";
    put_text("assets/a.txt", "base");
    put_text("mods/good/a.txt", "mod");
    put_text("mods/broken.zip", "not a zip");
    OK(sutler_set_log(append_warning, warnings));
    FAILS(sutler_mount_mods(manager, "mods", &(sutler_mount_options){.prefix = "a"}, sizeof(sutler_mount_options)),
          SUTLER_ERROR_BAD_ARGUMENT, "only");
    OK(sutler_mount_mods(manager, "mods", NULL, 0));
    OK(sutler_set_log(NULL, NULL));
    CHECK(file_reads(manager, "a.txt", "mod") && strstr(warnings, "broken.zip"));
    OK(sutler_destroy(manager));
}

int main(void) {
    RUN(a_stream_reads_and_seeks_and_outlives_its_manager);
    RUN(a_higher_layer_wins_unless_the_path_is_protected);
    RUN(a_listing_has_the_files_of_every_mount_under_its_prefix);
    RUN(a_file_says_its_size_and_its_mount);
    RUN(a_broken_mod_is_logged_and_the_others_mount);
    return 0;
}
