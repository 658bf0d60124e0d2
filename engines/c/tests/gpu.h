/* An engine whose textures are in main memory, where a test can compare them with their assets. */
#ifndef GPU_H
#define GPU_H

#include "rig.h"

struct texture {
    sutler_image image;
    uint8_t *levels[16]; /* Each has all its layers. */
    size_t level_bytes[16];
};

struct gpu {
    size_t objects, bytes, peak_bytes, written_bytes, copies;
    bool needs_flush, lacks_bc1;
    uint32_t max_width;           /* Not zero: it refuses a wider texture. */
    void (*on_create)(void);
};

sutler_engine engine_for(struct gpu *gpu, bool can_copy);
const struct texture *texture_of(sutler_streamed streamed);
sutler_residency residency_of(sutler_streamed streamed);
/* Whether its object has exactly the asset's levels from its resident one, decoded if need be. */
bool is_intact(sutler_streamed streamed, sutler_asset whole);

#endif
