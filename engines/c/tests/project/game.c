/* Loads generated constants from a signed, encrypted pack, and a texture from a pack for two
 * families of GPUs. This is both C99 and C++. */
#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <sutler.h>

#include "assets.h"

#ifndef SHIP_KIND
#define SHIP_KIND texture
#endif
/* Expands its kind first, so that the build can try a wrong one. */
#define KEY(kind, key) SUTLER_KEY(kind, key)

static sutler_result mount(sutler_manager manager, const char *source, const char *secret) {
    char public_key[256] = "";
    sutler_mount_options options;
    FILE *file = fopen("studio.pub", "r");
    if (!file) return SUTLER_ERROR_NOT_FOUND;
    public_key[fread(public_key, 1, sizeof public_key - 1, file)] = '\0';
    fclose(file);
    memset(&options, 0, sizeof options);
    options.public_key = public_key;
    options.encryption_key = secret;
    options.encryption_key_size = strlen(secret);
    return sutler_mount(manager, source, &options, sizeof options);
}

static void expect(sutler_result wanted, sutler_result result) {
    if (result != wanted) fprintf(stderr, "result %d: %s\n", result, sutler_error_message());
    assert(result == wanted);
}

static void the_devices_formats_choose_a_textures_form(void) {
    sutler_manager manager;
    sutler_asset wall;
    sutler_image image;
    expect(SUTLER_OK, sutler_create(NULL, 0, &manager));
    expect(SUTLER_OK, sutler_mount(manager, "textures.pak", NULL, 0));
    expect(SUTLER_ERROR_BAD_ARGUMENT, sutler_set_device_formats(manager, 8));
    expect(SUTLER_OK, sutler_set_device_formats(manager, SUTLER_GPU_ASTC | SUTLER_GPU_ETC2));
    expect(SUTLER_OK, sutler_start(manager));
    expect(SUTLER_OK, sutler_load(manager, "texture", "wall.tga", &wall));
    expect(SUTLER_OK, sutler_read_image(wall, 0, 0, &image, sizeof image));
    assert(image.format == SUTLER_FORMAT_ASTC_8X8 && image.role == SUTLER_ROLE_COLOR);

    expect(SUTLER_OK, sutler_set_device_formats(manager, SUTLER_GPU_BC));
    expect(SUTLER_OK, sutler_reload_changed(manager));
    expect(SUTLER_OK, sutler_read_image(wall, 0, 0, &image, sizeof image));
    assert(image.format == SUTLER_FORMAT_BC1 || image.format == SUTLER_FORMAT_BC7);
    expect(SUTLER_OK, sutler_asset_release(wall));
    expect(SUTLER_OK, sutler_destroy(manager));
}

int main(void) {
    const sutler_selector summer = {SUTLER_BY_KEY, SUTLER_KEY(text, TEXT_ETE)};
    sutler_manager manager;
    sutler_group group;
    sutler_asset ship;
    sutler_image image;
    expect(SUTLER_OK, sutler_create(NULL, 0, &manager));
    expect(SUTLER_ERROR_UNTRUSTED, mount(manager, "assets", ""));
    expect(SUTLER_ERROR_ENCRYPTED, mount(manager, "game.pak", "open barley"));
    expect(SUTLER_OK, mount(manager, "game.pak", "open sesame"));
    expect(SUTLER_OK, sutler_start(manager));

    expect(SUTLER_OK, sutler_load(manager, KEY(SHIP_KIND, TEXTURE_SHIP), &ship));
    expect(SUTLER_OK, sutler_read_image(ship, 0, 0, &image, sizeof image));
    assert(memcmp(image.pixels, "\x0a\x14\x1e\xff", 4) == 0);
    expect(SUTLER_OK, sutler_group_request(manager, &summer, 1, SUTLER_PRIORITY_NORMAL, &group));
    expect(SUTLER_OK, sutler_group_wait(group));

    expect(SUTLER_OK, sutler_group_release(group));
    expect(SUTLER_OK, sutler_asset_release(ship));
    expect(SUTLER_OK, sutler_destroy(manager));
    the_devices_formats_choose_a_textures_form();
    return 0;
}
