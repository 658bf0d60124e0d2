#include "gpu.h"

static struct texture *named(uint64_t object) {
    return (struct texture *)(uintptr_t)object;
}

static size_t blocks(uint32_t side, uint32_t level, uint32_t block) {
    return ((side >> level ? side >> level : 1) + block - 1) / block;
}

static sutler_result create(void *user, const char *descriptor, const sutler_image *image,
                            uint64_t *object) {
    struct gpu *gpu = user;
    struct texture *texture;
    size_t bytes = 0;
    CHECK(*descriptor && !image->pixels);
    if (gpu->on_create) gpu->on_create();
    if (gpu->max_width && image->width > gpu->max_width) return SUTLER_ERROR_TOO_LARGE;
    texture = calloc(1, sizeof *texture);
    CHECK(texture);
    texture->image = *image;
    for (uint32_t level = 0; level < image->levels; level++) {
        texture->level_bytes[level] = blocks(image->width, level, image->block_width) *
                                      blocks(image->height, level, image->block_height) *
                                      image->block_bytes * image->layers;
        texture->levels[level] = calloc(1, texture->level_bytes[level]);
        bytes += texture->level_bytes[level];
    }
    CHECK(bytes == image->bytes);
    gpu->objects++;
    gpu->bytes += bytes;
    if (gpu->bytes > gpu->peak_bytes) gpu->peak_bytes = gpu->bytes;
    *object = (uintptr_t)texture;
    return SUTLER_OK;
}

static sutler_result write_rows(void *user, uint64_t object, const sutler_upload *upload) {
    struct gpu *gpu = user;
    struct texture *texture = named(object);
    size_t layer_bytes = texture->level_bytes[upload->level] / texture->image.layers;
    size_t start = (size_t)upload->rect.y / texture->image.block_height * upload->bytes_per_row;
    CHECK(upload->bytes == upload->bytes_per_row * blocks(upload->rect.height, 0, texture->image.block_height));
    memcpy(texture->levels[upload->level] + upload->layer * layer_bytes + start, upload->pixels, upload->bytes);
    gpu->written_bytes += upload->bytes;
    gpu->needs_flush = true;
    return SUTLER_OK;
}

static void destroy(void *user, uint64_t object) {
    struct gpu *gpu = user;
    struct texture *texture = named(object);
    gpu->objects--;
    gpu->bytes -= texture->image.bytes;
    for (uint32_t level = 0; level < texture->image.levels; level++) free(texture->levels[level]);
    free(texture);
}

static sutler_result copy(void *user, uint64_t to, uint32_t to_level, uint64_t from,
                          uint32_t from_level, uint32_t levels) {
    struct gpu *gpu = user;
    for (uint32_t level = 0; level < levels; level++) {
        size_t bytes = named(to)->level_bytes[to_level + level];
        CHECK(bytes == named(from)->level_bytes[from_level + level]);
        memcpy(named(to)->levels[to_level + level], named(from)->levels[from_level + level], bytes);
    }
    gpu->copies++;
    gpu->needs_flush = true;
    return SUTLER_OK;
}

static void flush(void *user) {
    ((struct gpu *)user)->needs_flush = false;
}

static uint32_t has_format(void *user, uint32_t format) {
    bool is_bc1 = format == SUTLER_FORMAT_BC1 || format == SUTLER_FORMAT_BC1_OPAQUE;
    return !(is_bc1 && ((struct gpu *)user)->lacks_bc1);
}

sutler_engine engine_for(struct gpu *gpu, bool can_copy) {
    return (sutler_engine){.user = gpu, .create = create, .write = write_rows, .destroy = destroy,
                           .copy = can_copy ? copy : NULL, .flush = flush, .has_format = has_format};
}

const struct texture *texture_of(sutler_streamed streamed) {
    uint64_t object;
    OK(sutler_streamed_object(streamed, &object));
    return named(object);
}

sutler_residency residency_of(sutler_streamed streamed) {
    sutler_residency residency;
    OK(sutler_streamed_residency(streamed, &residency, sizeof residency));
    return residency;
}

bool is_intact(sutler_streamed streamed, sutler_asset whole) {
    static uint8_t decoded[256 * 256 * 4];
    const struct texture *texture = texture_of(streamed);
    uint32_t first = residency_of(streamed).resident, layers = texture->image.layers;
    sutler_image image = {0};
    for (uint32_t place = 0; place < texture->image.levels * layers; place++) {
        uint32_t level = place / layers, layer = place % layers;
        OK(sutler_read_image(whole, first + level, layer, &image, sizeof image));
        if (image.format != texture->image.format)
            OK(sutler_decode_image(whole, first + level, layer, decoded, sizeof decoded, &image, sizeof image));
        if (image.bytes * layers != texture->level_bytes[level] ||
            memcmp(image.pixels, texture->levels[level] + layer * image.bytes, image.bytes) != 0)
            return false;
    }
    return first + texture->image.levels == image.levels;
}
