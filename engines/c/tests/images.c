/* Block formats, their decoded fallbacks and volumes. */
#include "rig.h"

static sutler_manager manager;

/* An ASTC block of one colour, whose 16-bit channels are 0x20, 0x40, 0x60 and 0x80 as bytes. */
static const uint8_t plain_astc[16] = {0xfc, 0xfd, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff,
                                       0x20, 0x20, 0x40, 0x40, 0x60, 0x60, 0x80, 0x80};

/* One pixel of the format that `body` numbers. With the flag Normal, it is in green and alpha. */
static sutler_result make_block(void *user, sutler_context context, const char *body) {
    const char *normal;
    sutler_image image = {.pixels = plain_astc, .bytes = sizeof plain_astc, .width = 1, .height = 1};
    (void)user;
    OK(sutler_context_flag(context, "Normal", &normal));
    image.format = (uint32_t)atoi(body);
    image.sampling = normal ? SUTLER_SAMPLING_NORMAL_GA : SUTLER_SAMPLING_DIRECT;
    /* As a program that was built with version 1 would, unless it needs a later field. */
    return sutler_give_bitmap(context, &image, normal ? sizeof image : offsetof(sutler_image, depth));
}

static sutler_asset block(uint32_t format, const char *flags) {
    char descriptor[32];
    snprintf(descriptor, sizeof descriptor, "block:%u%s", format, flags);
    return load(manager, "bitmap", descriptor);
}

static void start_with_blocks(void) {
    manager = unstarted();
    OK(sutler_add_loader(manager, "bitmap", "block:", make_block, NULL));
    OK(sutler_start(manager));
}

static void each_size_of_astc_block_has_its_own_number(void) {
    const uint32_t sizes[][3] = {
        {SUTLER_FORMAT_ASTC_4X4, 4, 4},     {SUTLER_FORMAT_ASTC_5X4, 5, 4},
        {SUTLER_FORMAT_ASTC_5X5, 5, 5},     {SUTLER_FORMAT_ASTC_6X5, 6, 5},
        {SUTLER_FORMAT_ASTC_6X6, 6, 6},     {SUTLER_FORMAT_ASTC_8X5, 8, 5},
        {SUTLER_FORMAT_ASTC_8X6, 8, 6},     {SUTLER_FORMAT_ASTC_8X8, 8, 8},
        {SUTLER_FORMAT_ASTC_10X5, 10, 5},   {SUTLER_FORMAT_ASTC_10X6, 10, 6},
        {SUTLER_FORMAT_ASTC_10X8, 10, 8},   {SUTLER_FORMAT_ASTC_10X10, 10, 10},
        {SUTLER_FORMAT_ASTC_12X10, 12, 10}, {SUTLER_FORMAT_ASTC_12X12, 12, 12},
    };
    start_with_blocks();
    for (size_t place = 0; place < sizeof sizes / sizeof *sizes; place++) {
        sutler_asset bitmap = block(sizes[place][0], "");
        sutler_image image;
        uint8_t pixel[4];
        OK(sutler_read_image(bitmap, 0, 0, &image, sizeof image));
        CHECK(image.format == sizes[place][0] && image.width == 1 && image.block_bytes == 16);
        CHECK(image.block_width == sizes[place][1] && image.block_height == sizes[place][2]);
        CHECK(image.depth == 1 && image.role == SUTLER_ROLE_UNKNOWN);
        OK(sutler_decode_image(bitmap, 0, 0, pixel, sizeof pixel, &image, sizeof image));
        CHECK(image.format == SUTLER_FORMAT_RGBA8 && color_at(pixel, 0) == 0x204060);
        OK(sutler_asset_release(bitmap));
    }
    OK(sutler_destroy(manager));
}

static void decoding_keeps_only_the_channels_that_count(void) {
    sutler_asset normals, signed_pair;
    sutler_image image;
    uint8_t pixel[4] = {0};
    start_with_blocks();
    normals = block(SUTLER_FORMAT_ASTC_6X6, "{Normal}");
    OK(sutler_read_image(normals, 0, 0, &image, sizeof image));
    CHECK(image.sampling == SUTLER_SAMPLING_NORMAL_GA);

    OK(sutler_decode_image(normals, 0, 0, NULL, 0, &image, sizeof image));
    CHECK(image.format == SUTLER_FORMAT_RG8 && image.sampling == SUTLER_SAMPLING_NORMAL_RG);
    CHECK(image.bytes == 2 && image.block_width == 1 && image.block_bytes == 2 && !image.pixels);
    FAILS(sutler_decode_image(normals, 0, 0, pixel, 1, &image, sizeof image),
          SUTLER_ERROR_BAD_ARGUMENT, "not 2");
    OK(sutler_decode_image(normals, 0, 0, pixel, 2, &image, sizeof image));
    CHECK(image.pixels == pixel && color_at(pixel, 0) == 0x408000);
    /* x is -0.5 and y is 0, so z is 0.87. */
    OK(sutler_copy_rgba8(normals, 0, 0, pixel, sizeof pixel));
    CHECK(color_at(pixel, 0) == 0x4080ee && pixel[3] == 255);

    signed_pair = block(SUTLER_FORMAT_EAC_RG11_SIGNED, "");
    OK(sutler_decode_image(signed_pair, 0, 0, NULL, 0, &image, sizeof image));
    CHECK(image.format == SUTLER_FORMAT_RG8_SIGNED);
    OK(sutler_asset_release(signed_pair));
    OK(sutler_asset_release(normals));
    OK(sutler_destroy(manager));
}

static void a_volumes_layers_are_its_slices(void) {
    /* A DDS of 1x1x2 pixels: red, and then green. */
    uint32_t dds[34] = {[1] = 124, 0x80100f, 1, 1, 4, 2, [19] = 32, 0x41, 0, 32, 0xff, 0xff00,
                        0xff0000, 0xff000000, 0x1008, 0x200000, [32] = 0xff0000ff, 0xff00ff00};
    sutler_asset volume;
    sutler_image image;
    memcpy(dds, "DDS ", 4);
    put("assets/fog.dds", dds, sizeof dds);
    volume = load(manager, "texture", "fog.dds{NoMips=false}");
    OK(sutler_read_image(volume, 0, 1, &image, sizeof image));
    CHECK(image.flags & SUTLER_IMAGE_VOLUME && image.depth == 2 && image.levels == 2);
    CHECK(color_at(image.pixels, 0) == 0x00ff00);
    OK(sutler_read_image(volume, 1, 0, &image, sizeof image));
    CHECK(image.depth == 1 && image.layers == 2);
    FAILS(sutler_read_image(volume, 1, 1, &image, sizeof image), SUTLER_ERROR_NOT_FOUND, "layer 1");
    OK(sutler_asset_release(volume));
}

static void a_program_built_with_version_1_has_only_its_own_fields_filled(void) {
    const size_t first_size = offsetof(sutler_image, depth);
    sutler_image image = {.depth = 77, .block_bytes = 77};
    sutler_asset bitmap;
    put_image("assets/a.tga", 4, 2, 0, 0);
    bitmap = load(manager, "bitmap", "a.tga");
    OK(sutler_read_image(bitmap, 0, 0, &image, first_size));
    CHECK(image.width == 4 && image.depth == 77 && image.block_bytes == 77);
    FAILS(sutler_read_image(bitmap, 0, 0, &image, first_size - 8), SUTLER_ERROR_BAD_ARGUMENT, "size");
    OK(sutler_asset_release(bitmap));
}

int main(void) {
    RUN(each_size_of_astc_block_has_its_own_number);
    RUN(decoding_keeps_only_the_channels_that_count);
    RUN_STARTED(a_volumes_layers_are_its_slices);
    RUN_STARTED(a_program_built_with_version_1_has_only_its_own_fields_filled);
    return 0;
}
