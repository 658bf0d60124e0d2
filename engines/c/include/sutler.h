/* Sutler's C API. These rules hold for every function:
 *
 * Results   SUTLER_OK, or a code that sutler_error_message explains. Later versions add codes.
 * Handles   A handle is a number, and all zeros is null. Any thread can use one, except a
 *           device. A null, released or wrong handle is an error, never a crash.
 * Strings   UTF-8 with a final zero. Sutler keeps no pointer to one.
 * Structs   One that is passed with its `size` can gain fields at its end: pass its sizeof. Zero
 *           is the default of every option, and `reserved` must be zero. Enumerations can gain
 *           values.
 * Callbacks What they are given lasts until they return. They may call Sutler, and must not throw
 *           or longjmp. A call that replaces one, or destroys its manager, waits until it is not
 *           running, so its `user` can then be freed; but from inside a callback it cannot wait.
 */
#ifndef SUTLER_H
#define SUTLER_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* It rises with each release that adds to this header. Before reading a later field of a struct
 * that a callback is given, check that the library is as new. */
#define SUTLER_VERSION 2
uint32_t sutler_version(void);

typedef int32_t sutler_result;
enum {
    SUTLER_OK = 0,
    SUTLER_PENDING = 1,              /* The asset has not loaded yet. */
    SUTLER_ERROR_BAD_HANDLE = 2,     /* Null, released, or of another type. */
    SUTLER_ERROR_BAD_ARGUMENT = 3,   /* Or a call at the wrong time. */
    SUTLER_ERROR_WRONG_KIND = 4,     /* The asset, or its file, is of another kind. */
    SUTLER_ERROR_NOT_FOUND = 5,
    SUTLER_ERROR_BAD_DESCRIPTOR = 6, /* Or a bad path or glob. */
    SUTLER_ERROR_AMBIGUOUS = 7,      /* Two files differ only in letter case. */
    SUTLER_ERROR_INVALID = 8,        /* The file is cut, or in no format of its kind. */
    SUTLER_ERROR_UNSUPPORTED = 9,
    SUTLER_ERROR_TOO_LARGE = 10,
    SUTLER_ERROR_IO = 11,
    SUTLER_ERROR_REFUSED = 12,       /* It is not allowed, or not safe. */
    SUTLER_ERROR_CYCLE = 13,
    SUTLER_ERROR_PANICKED = 14,      /* A bug in Sutler. */
    SUTLER_ERROR_SHUT_DOWN = 15,
    SUTLER_ERROR_INTERRUPTED = 16,   /* For loaders: this run will be discarded, so return. */
    SUTLER_ERROR_DAMAGED = 17,       /* A library does not hold what was stored in it. */
    SUTLER_ERROR_UNTRUSTED = 18,     /* A library lacks a trusted signature. */
    SUTLER_ERROR_ENCRYPTED = 19,     /* A library's key was not given. */
    SUTLER_ERROR_COOKED_ONLY = 20    /* A pack has only cooked forms of the file. */
};

typedef struct sutler_manager { uint64_t id; } sutler_manager;
typedef struct sutler_asset { uint64_t id; } sutler_asset;
typedef struct sutler_group { uint64_t id; } sutler_group;
typedef struct sutler_stream { uint64_t id; } sutler_stream;
typedef struct sutler_context { uint64_t id; } sutler_context;
typedef struct sutler_device { uint64_t id; } sutler_device;
typedef struct sutler_streamed { uint64_t id; } sutler_streamed;
typedef struct sutler_cells { uint64_t id; } sutler_cells;

/* Why this thread's last failed call failed. It lasts until the next one fails. */
const char *sutler_error_message(void);

/* Where the process's warnings and errors go, from any thread. NULL, the default, drops them. */
enum { SUTLER_LOG_ERROR = 1, SUTLER_LOG_WARNING = 2 };
typedef void (*sutler_log_fn)(void *user, uint32_t level, const char *message);
sutler_result sutler_set_log(sutler_log_fn log, void *user);

/* ---- Managers: create one, give it mounts and loaders, then start it. ---- */

enum { SUTLER_NO_THREADS = -1 };
typedef struct sutler_options {
    const char *profile;    /* Of the import settings. */
    uint64_t size_limit;    /* For one file or asset. */
    int32_t threads;        /* With SUTLER_NO_THREADS, loads run in updates and waits. */
    uint32_t time_slice_us; /* For each update. */
    uint32_t watch;         /* Not zero: reload assets when their files change. */
    uint32_t poll_ms;       /* Not zero: watch by looking at every file this often. */
} sutler_options;

/* `options` can be NULL. */
sutler_result sutler_create(const sutler_options *options, size_t size, sutler_manager *manager);
sutler_result sutler_start(sutler_manager manager);
/* Fails the loads in flight, once it has no device. Other handles stay valid, and must still be
 * released. */
sutler_result sutler_destroy(sutler_manager manager);
/* Call it once a frame. Events are told and reloads appear inside it. */
sutler_result sutler_update(sutler_manager manager);
/* Forgets every failure. The requests that failed load again. */
sutler_result sutler_retry_all(sutler_manager manager);
/* Reloads what changed files affect, and blocks until then. It needs no watching. */
sutler_result sutler_reload_changed(sutler_manager manager);

/* ---- Budgets ---- */

#define SUTLER_NO_BUDGET UINT64_MAX
typedef struct sutler_stats {
    uint64_t bytes; /* All that counts against the manager's budget. */
    uint64_t held, cached, queued, loading, failed; /* Assets. */
    uint64_t hits, misses, evictions, reloads;
} sutler_stats;

/* For one kind or, with NULL, for the manager. Only released assets are evicted. */
sutler_result sutler_set_budget(sutler_manager manager, const char *kind, uint64_t bytes);
/* Frees every released asset, and gives the memory back to the system. */
sutler_result sutler_low_memory(sutler_manager manager);
sutler_result sutler_get_stats(sutler_manager manager, sutler_stats *stats, size_t size);

/* ---- Mounts and streams. These work before the manager starts, and after. ---- */

enum { SUTLER_LAYER_BASE = 0, SUTLER_LAYER_ADD_ON = 1, SUTLER_LAYER_MOD = 2 };
typedef struct sutler_mount_options {
    const char *label;          /* Unmounts it, and replaces any with it. NULL: the source. */
    const char *prefix;         /* The folder of the tree in which it appears. */
    const char *protect;        /* A glob of the files that higher layers cannot change. */
    const char *public_key;     /* The text of a .pub file. What it did not sign is refused. */
    const void *encryption_key; /* The bytes that a pack was encrypted with. */
    size_t encryption_key_size;
    uint32_t layer, reserved;
} sutler_mount_options;

/* `source` is a folder, pack, database, zip or install. `options` can be NULL. */
sutler_result sutler_mount(sutler_manager manager, const char *source,
                           const sutler_mount_options *options, size_t size);
/* Mounts each mod in a folder, labelled by its path. One that cannot be opened is logged and
 * skipped. `options` can be NULL, and can have only keys. */
sutler_result sutler_mount_mods(sutler_manager manager, const char *folder,
                                const sutler_mount_options *options, size_t size);
sutler_result sutler_unmount(sutler_manager manager, const char *label);

/* It can gain fields. */
typedef struct sutler_file_info {
    const char *path;    /* As its library spells it. */
    const char *label;   /* Of the mount that serves it. */
    uint64_t bytes;
    int64_t modified;    /* In seconds since 1970, or zero if its library keeps no times. */
    uint64_t version;    /* Zero if it has none. */
    uint32_t has_source; /* Zero if a pack has only its cooked forms, so that it cannot be opened. */
    uint32_t reserved;
} sutler_file_info;

/* Any result but SUTLER_OK ends a listing, and is its result. The glob "**" lists every file.
 * A path that is a folder, or nothing, has no stat: it is SUTLER_ERROR_NOT_FOUND. */
typedef sutler_result (*sutler_file_fn)(void *user, const sutler_file_info *file);
sutler_result sutler_list_files(sutler_manager manager, const char *glob, sutler_file_fn each,
                                void *user);
sutler_result sutler_stat_file(sutler_manager manager, const char *path, sutler_file_fn tell,
                               void *user);

enum { SUTLER_SEEK_FROM_START = 0, SUTLER_SEEK_FROM_HERE = 1, SUTLER_SEEK_FROM_END = 2 };
sutler_result sutler_open_file(sutler_manager manager, const char *path, sutler_stream *stream);
/* `count` falls short of `capacity` only at the end, or with an error. */
sutler_result sutler_stream_read(sutler_stream stream, void *buffer, size_t capacity,
                                 size_t *count);
/* `position` can be NULL. A place before the start or past the end is an error. */
sutler_result sutler_stream_seek(sutler_stream stream, int64_t offset, uint32_t from,
                                 uint64_t *position);
sutler_result sutler_stream_close(sutler_stream stream);

/* ---- Assets ---- */

/* A `kind` is "animation", "bitmap", "bytes", "component", "custom", "data", "font", "geometry",
 * "ldtk", "ldtk_level", "music", "scene", "shader", "sound", "sprite", "text", "texture" or "xml".
 *
 * SUTLER_KEY(texture, TEXTURE_SHIP) is the kind and the descriptor of a constant from
 * `sutler constants --lang c`. With a constant of another kind, it does not compile. */
#define SUTLER_KEY(kind, key) \
    #kind, ((void)sizeof(((char (*)(sutler_##kind##_key))0)(key)), (key).descriptor)

/* A priority is any int16_t. The higher loads first. */
enum {
    SUTLER_PRIORITY_LOW = -1000, SUTLER_PRIORITY_NORMAL = 0, SUTLER_PRIORITY_HIGH = 1000,
    SUTLER_PRIORITY_URGENT = 2000
};
enum {
    SUTLER_STATUS_UNLOADED = 0, SUTLER_STATUS_QUEUED = 1, SUTLER_STATUS_LOADING = 2,
    SUTLER_STATUS_LOADED = 3, SUTLER_STATUS_CACHED = 4, SUTLER_STATUS_FAILED = 5
};
typedef struct sutler_info {
    const char *kind;  /* It lasts for ever. */
    uint64_t asset_id; /* The same for its other handles and its events. Zero for a snapshot. */
    uint64_t bytes;
    uint32_t status;
    uint32_t revision; /* It changes with each reload. */
} sutler_info;

/* The first blocks, and the second does not. With a NULL kind, the file's name decides. */
sutler_result sutler_load(sutler_manager manager, const char *kind, const char *descriptor,
                          sutler_asset *asset);
sutler_result sutler_request(sutler_manager manager, const char *kind, const char *descriptor,
                             int16_t priority, sutler_asset *asset);
sutler_result sutler_asset_set_priority(sutler_asset asset, int16_t priority);
/* Blocks until the load ends, and gives its result. */
sutler_result sutler_asset_wait(sutler_asset asset);
sutler_result sutler_asset_info(sutler_asset asset, sutler_info *info, size_t size);
/* A further handle on the asset. */
sutler_result sutler_asset_clone(sutler_asset asset, sutler_asset *clone);
/* A handle on its present value, which no reload changes: for an audio thread, say. */
sutler_result sutler_asset_snapshot(sutler_asset asset, sutler_asset *snapshot);
/* Releasing an asset's last handle cancels its load, or lets a budget evict it. */
sutler_result sutler_asset_release(sutler_asset asset);

/* ---- Groups: many assets with one priority, one progress and one release. ---- */

enum { SUTLER_BY_GLOB = 0, SUTLER_BY_KEY = 1, SUTLER_BY_GROUP = 2 /* of the import settings */ };
typedef struct sutler_selector {
    uint32_t by;
    const char *kind; /* NULL: each file's name decides. SUTLER_BY_GROUP takes none. */
    const char *text;
} sutler_selector;
typedef struct sutler_progress {
    uint64_t total, loaded, failed;
    uint64_t total_bytes, done_bytes;
    float fraction;
    uint32_t is_done;
} sutler_progress;

sutler_result sutler_group_request(sutler_manager manager, const sutler_selector *selectors,
                                   size_t count, int16_t priority, sutler_group *group);
sutler_result sutler_group_set_priority(sutler_group group, int16_t priority);
sutler_result sutler_group_progress(sutler_group group, sutler_progress *progress, size_t size);
/* Blocks until every member has loaded or failed, and gives the first failure. */
sutler_result sutler_group_wait(sutler_group group);
sutler_result sutler_group_release(sutler_group group);

/* ---- Events ---- */

enum {
    SUTLER_EVENT_STATUS = 0, SUTLER_EVENT_RELOADED = 1, SUTLER_EVENT_RELOAD_FAILED = 2,
    SUTLER_EVENT_OVER_BUDGET = 3, SUTLER_EVENT_WITHIN_BUDGET = 4, SUTLER_EVENT_WATCH_FAILED = 5
};
/* It can gain fields. Those that do not apply are zero, or empty strings. */
typedef struct sutler_event {
    uint32_t type, status;
    uint64_t asset_id;
    const char *kind; /* Of the budget, or of the asset, which can be of one of Sutler's own. */
    const char *descriptor;
    const char *message;
    sutler_result error;
    uint32_t reserved;
} sutler_event;

/* Replaces the manager's one observer. NULL removes it. */
typedef void (*sutler_event_fn)(void *user, const sutler_event *event);
sutler_result sutler_observe(sutler_manager manager, sutler_event_fn observer, void *user);

/* ---- The data of assets ----
 *
 * Each of these gives SUTLER_PENDING until the asset has loaded, or the error that it failed with.
 * The pointers and handles that it gives are borrowed: they last until `asset` is released, or is
 * read again after a reload. */

/* Of bytes, text or a shader (its source, or SPIR-V words). There is no final zero. */
sutler_result sutler_read_bytes(sutler_asset asset, const void **data, size_t *count);

enum {
    SUTLER_FORMAT_RGBA8 = 1, SUTLER_FORMAT_R16 = 2, SUTLER_FORMAT_RG16 = 3,
    SUTLER_FORMAT_RGBA16 = 4, SUTLER_FORMAT_R16_FLOAT = 5, SUTLER_FORMAT_RG16_FLOAT = 6,
    SUTLER_FORMAT_RGBA16_FLOAT = 7, SUTLER_FORMAT_R32_FLOAT = 8, SUTLER_FORMAT_RG32_FLOAT = 9,
    SUTLER_FORMAT_RGBA32_FLOAT = 10, SUTLER_FORMAT_RG11B10_FLOAT = 11,
    SUTLER_FORMAT_RGB9E5_FLOAT = 12, SUTLER_FORMAT_BC1 = 13, SUTLER_FORMAT_BC1_OPAQUE = 14,
    SUTLER_FORMAT_BC2 = 15, SUTLER_FORMAT_BC3 = 16, SUTLER_FORMAT_BC4 = 17,
    SUTLER_FORMAT_BC4_SIGNED = 18, SUTLER_FORMAT_BC5 = 19, SUTLER_FORMAT_BC5_SIGNED = 20,
    SUTLER_FORMAT_BC6H = 21, SUTLER_FORMAT_BC6H_SIGNED = 22, SUTLER_FORMAT_BC7 = 23,
    SUTLER_FORMAT_ETC2_RGB = 24, SUTLER_FORMAT_ETC2_RGB_A1 = 25, SUTLER_FORMAT_ETC2_RGBA = 26,
    SUTLER_FORMAT_EAC_R11 = 27, SUTLER_FORMAT_EAC_R11_SIGNED = 28, SUTLER_FORMAT_EAC_RG11 = 29,
    SUTLER_FORMAT_EAC_RG11_SIGNED = 30, SUTLER_FORMAT_ASTC_4X4 = 31, SUTLER_FORMAT_ASTC_5X4 = 32,
    SUTLER_FORMAT_ASTC_5X5 = 33, SUTLER_FORMAT_ASTC_6X5 = 34, SUTLER_FORMAT_ASTC_6X6 = 35,
    SUTLER_FORMAT_ASTC_8X5 = 36, SUTLER_FORMAT_ASTC_8X6 = 37, SUTLER_FORMAT_ASTC_8X8 = 38,
    SUTLER_FORMAT_ASTC_10X5 = 39, SUTLER_FORMAT_ASTC_10X6 = 40, SUTLER_FORMAT_ASTC_10X8 = 41,
    SUTLER_FORMAT_ASTC_10X10 = 42, SUTLER_FORMAT_ASTC_12X10 = 43, SUTLER_FORMAT_ASTC_12X12 = 44,
    /* Only sutler_decode_image gives these. In the signed ones, 127 means 1. */
    SUTLER_FORMAT_R8 = 45, SUTLER_FORMAT_RG8 = 46, SUTLER_FORMAT_R8_SIGNED = 47,
    SUTLER_FORMAT_RG8_SIGNED = 48
};
enum {
    SUTLER_IMAGE_SRGB = 1, SUTLER_IMAGE_CUBE = 2, SUTLER_IMAGE_ARRAY = 4,
    SUTLER_IMAGE_PIXEL_FILTER = 8, SUTLER_IMAGE_REPEAT = 16, SUTLER_IMAGE_MIRROR = 32,
    SUTLER_IMAGE_VOLUME = 64
};
/* What a shader must do with a sample. A build leaves out the channels that can be rebuilt. */
enum {
    SUTLER_SAMPLING_DIRECT = 0,    /* Nothing. */
    SUTLER_SAMPLING_GREY = 1,      /* Copy red to green and blue. */
    SUTLER_SAMPLING_NORMAL_RG = 2, /* Red and green are a normal's x and y. Rebuild its z. */
    SUTLER_SAMPLING_NORMAL_GA = 3  /* Green and alpha are a normal's x and y. Rebuild its z. */
};
/* What a build has cooked an image for, if it has gone by that. */
enum {
    SUTLER_ROLE_UNKNOWN = 0, SUTLER_ROLE_COLOR = 1, SUTLER_ROLE_CUTOUT = 2, SUTLER_ROLE_NORMAL = 3,
    SUTLER_ROLE_ONE_CHANNEL = 4, SUTLER_ROLE_PACKED = 5, SUTLER_ROLE_HDR = 6,
    SUTLER_ROLE_INTERFACE = 7
};
typedef struct sutler_image {
    const void *pixels; /* Rows from the top, with straight alpha. */
    size_t bytes, bytes_per_row; /* In a compressed format, a row is of blocks. */
    uint32_t width, height, format; /* The sides need not be whole blocks. */
    uint32_t levels, layers, flags, revision; /* Of the whole asset. */
    uint32_t reserved;
    /* From version 2: */
    uint32_t depth; /* The slices in this level of a volume, and otherwise 1. */
    uint32_t sampling, role;
    uint32_t block_width, block_height, block_bytes; /* An uncompressed block is one pixel. */
} sutler_image;

/* Says which block formats the GPU takes, before the manager starts or after. That chooses among a
 * pack's forms of an image, and what Basis Universal becomes. A change reloads those images. */
enum { SUTLER_GPU_BC = 1, SUTLER_GPU_ASTC = 2, SUTLER_GPU_ETC2 = 4 };
sutler_result sutler_set_device_formats(sutler_manager manager, uint32_t families);

/* One mip level of one layer of a bitmap or a texture: as it is, or converted to RGBA8 with its
 * sampling applied. In a volume, `layer` is a slice, and is less than that level's depth. */
sutler_result sutler_read_image(sutler_asset asset, uint32_t level, uint32_t layer,
                                sutler_image *image, size_t size);
sutler_result sutler_copy_rgba8(sutler_asset asset, uint32_t level, uint32_t layer, void *buffer,
                                size_t capacity);
/* The same, decoded to the narrowest format of bytes or half floats that has its channels and its
 * range. `image` describes the result. With a NULL `buffer`, it only does that. */
sutler_result sutler_decode_image(sutler_asset asset, uint32_t level, uint32_t layer, void *buffer,
                                  size_t capacity, sutler_image *image, size_t size);

typedef struct sutler_rect { int32_t x, y; uint32_t width, height; } sutler_rect;
typedef struct sutler_sprite {
    sutler_asset texture;
    sutler_rect rect;
    uint32_t frame; /* Its place among an animation's frames. */
    uint32_t revision;
} sutler_sprite;

sutler_result sutler_read_sprite(sutler_asset asset, sutler_sprite *sprite, size_t size);
/* What an animation shows at a time in a clip, or with NULL in the one that it starts with. */
sutler_result sutler_read_frame(sutler_asset asset, const char *clip, double seconds,
                                sutler_sprite *sprite, size_t size);

typedef struct sutler_audio {
    const int16_t *samples; /* Interleaved. Music has none: open a stream. */
    uint64_t frames, loop_start, loop_end; /* With no loop points, both are zero. */
    uint32_t sample_rate, channels, revision, reserved;
} sutler_audio;

sutler_result sutler_read_audio(sutler_asset asset, sutler_audio *audio, size_t size);
/* A new stream of music's samples. It counts bytes, and moves by whole frames. */
enum { SUTLER_LOOP_OFF = 0, SUTLER_LOOP_WHOLE = 1, SUTLER_LOOP_POINTS = 2 };
sutler_result sutler_open_music(sutler_asset asset, uint32_t looping, sutler_stream *stream);

typedef struct sutler_text_size {
    float width, height, ascent, descent, line_height;
    float distance_range; /* For SUTLER_INK_DISTANCE. */
} sutler_text_size;
/* RGBA8 texels for a rectangle of a font's page. It can gain fields. */
typedef struct sutler_patch {
    const void *pixels;
    sutler_rect rect;
    uint32_t page, page_width, page_height;
    uint32_t starts_page; /* Not zero: make the page's texture first, in place of any old one. */
} sutler_patch;
enum { SUTLER_INK_COLOR = 0, SUTLER_INK_CHANNEL = 1, SUTLER_INK_DISTANCE = 2 };
/* Where to draw one glyph, from the text's top left. It can gain fields. */
typedef struct sutler_quad {
    float x, y, width, height;
    sutler_rect rect;
    uint32_t page, ink, channel;
} sutler_quad;

sutler_result sutler_measure_text(sutler_asset font, const char *text, sutler_text_size *measures,
                                  size_t size);
/* Calls `upload` with each patch that this handle has not yet given, then `draw` for each glyph. */
typedef void (*sutler_patch_fn)(void *user, const sutler_patch *patch);
typedef void (*sutler_quad_fn)(void *user, const sutler_quad *quad);
sutler_result sutler_draw_text(sutler_asset font, const char *text, sutler_patch_fn upload,
                               sutler_quad_fn draw, void *user);

enum { SUTLER_TOPOLOGY_TRIANGLES = 1, SUTLER_TOPOLOGY_LINES = 2, SUTLER_TOPOLOGY_POINTS = 3 };
/* An array that it lacks is NULL. */
typedef struct sutler_geometry {
    size_t index_count, vertex_count;
    const uint32_t *indices;
    const float *positions, *normals;       /* Three for each vertex. */
    const float *uvs, *second_uvs;          /* Two. */
    const float *tangents, *colors, *weights; /* Four. */
    const uint16_t *joints;                 /* Four. */
    uint32_t topology, revision;
} sutler_geometry;

/* One primitive of one mesh of a scene or, with 0 and 0, a geometry. */
sutler_result sutler_read_geometry(sutler_asset asset, size_t mesh, size_t primitive,
                                   sutler_geometry *geometry, size_t size);

/* Further sets of texture coordinates are SUTLER_ATTRIBUTE_UV + 1, and so on. */
enum {
    SUTLER_ATTRIBUTE_INDEX = 0, SUTLER_ATTRIBUTE_POSITION = 1, SUTLER_ATTRIBUTE_NORMAL = 2,
    SUTLER_ATTRIBUTE_TANGENT = 3, SUTLER_ATTRIBUTE_COLOR = 4, SUTLER_ATTRIBUTE_JOINTS = 5,
    SUTLER_ATTRIBUTE_WEIGHTS = 6, SUTLER_ATTRIBUTE_UV = 7
};
enum {
    SUTLER_VERTEX_FLOAT32 = 1, SUTLER_VERTEX_UNORM16 = 2, SUTLER_VERTEX_SNORM16 = 3,
    SUTLER_VERTEX_UNORM8 = 4, SUTLER_VERTEX_SNORM8 = 5, SUTLER_VERTEX_UINT32 = 6,
    SUTLER_VERTEX_UINT16 = 7, SUTLER_VERTEX_UINT8 = 8, SUTLER_VERTEX_OCT16 = 9, SUTLER_VERTEX_OCT8 = 10
};
/* The indices or one attribute, as they lie in the layout that the asset was loaded in. */
typedef struct sutler_attribute {
    const void *buffer;       /* `count * stride` bytes, which interleaved attributes share. */
    size_t count, stride, offset;
    float scale[4], bias[4];  /* Its true value is what a GPU reads, times `scale`, plus `bias`. */
    uint32_t format, lanes;   /* A value is `lanes` numbers of that format, with any padding. */
    uint32_t topology, revision;
} sutler_attribute;

/* As sutler_read_geometry, but at a level of detail, and never with a copy. A level past the last gives
 * the last. It fails with SUTLER_ERROR_NOT_FOUND if the primitive lacks the attribute. */
sutler_result sutler_read_attribute(sutler_asset asset, size_t mesh, size_t level, size_t primitive,
                                    uint32_t attribute, sutler_attribute *out, size_t size);
/* Writes 16 floats, by columns, for each node of a scene: its matrix into the scene's space at a
 * time in a clip, or with -1 at rest. `capacity` counts floats. */
sutler_result sutler_pose(sutler_asset asset, int32_t clip, float seconds, float *matrices,
                          size_t capacity);

/* Data, XML, LDtk projects and levels, components, animations, scenes and shaders are trees of
 * values, whose fields the manual lists. */
enum {
    SUTLER_VALUE_NULL = 0, SUTLER_VALUE_BOOL = 1, SUTLER_VALUE_NUMBER = 2, SUTLER_VALUE_STRING = 3,
    SUTLER_VALUE_LIST = 4, SUTLER_VALUE_MAP = 5
};
typedef struct sutler_value {
    const char *name;      /* In its map; or else empty. */
    const char *string;    /* Empty unless it is one. */
    const double *numbers; /* The items of a list of numbers alone; or else NULL. */
    size_t count;          /* A list's or map's children, or a string's bytes. */
    size_t node;           /* To go on from, until `revision` changes. The root is 0. */
    double number;
    int64_t integer;       /* A number without its fraction, or a bool. */
    uint32_t type, revision;
} sutler_value;

/* `path` has names and places with `/` between them, as in "layers/0/name", or is empty. */
sutler_result sutler_find_value(sutler_asset asset, size_t node, const char *path,
                                sutler_value *value, size_t size);
sutler_result sutler_child_value(sutler_asset asset, size_t node, size_t place,
                                 sutler_value *value, size_t size);

/* What a loader gave to sutler_give_custom under this `type`. */
sutler_result sutler_read_custom(sutler_asset asset, const char *type, const void **value);

/* ---- Devices: the levels of an engine's textures and meshes, by need and within a budget. ----
 *
 * A device belongs to the thread that created it. Only that thread can use it, or use what it
 * streams, and its engine is called only inside those calls. The engine cannot call the device. */

/* Whole rows of one level of one layer, with no padding. It can gain fields. */
typedef struct sutler_upload {
    const void *pixels;
    size_t bytes, bytes_per_row; /* In a compressed format, a row is of blocks. */
    sutler_rect rect;            /* It starts on a block, and is not rounded up to end on one. */
    uint32_t level, layer;       /* Level 0 is the largest that the object has. */
} sutler_upload;

/* An object is the engine's own name for a texture, such as an index or a pointer. Each change of
 * level makes a new object, and destroys the old one once the new one is whole. Any result but
 * SUTLER_OK fails that change with SUTLER_ERROR_REFUSED, and leaves the old object in use. */
typedef struct sutler_engine {
    void *user;
    /* `image` describes the object's largest level, but has no pixels, and its `levels` and `bytes`
     * are those of the whole object. `descriptor` is that of the asset's coarse levels. */
    sutler_result (*create)(void *user, const char *descriptor, const sutler_image *image,
                            uint64_t *object);
    sutler_result (*write)(void *user, uint64_t object, const sutler_upload *upload);
    void (*destroy)(void *user, uint64_t object);
    /* The rest can be NULL. This copies `levels` levels of every layer from an old object into a
     * new one. Without it, they are read and written again. */
    sutler_result (*copy)(void *user, uint64_t to, uint32_t to_level, uint64_t from,
                          uint32_t from_level, uint32_t levels);
    /* Follows a run of the calls above, for an engine that submits its commands. */
    void (*flush)(void *user);
    /* Zero for a format that the GPU lacks, which is then decoded as by sutler_decode_image. */
    uint32_t (*has_format)(void *user, uint32_t format);
    /* For scenes, give both. `scene` is borrowed, and has the meshes' levels from `first_level` on,
     * for sutler_read_attribute. Its maps name their textures' coarse levels. */
    sutler_result (*create_scene)(void *user, const char *descriptor, sutler_asset scene,
                                  uint32_t first_level, uint64_t *object);
    void (*destroy_scene)(void *user, uint64_t object);
} sutler_engine;

typedef struct sutler_device_stats {
    uint64_t streamed;     /* The assets that it streams. */
    uint64_t bytes;        /* Of all its objects, the unfinished ones too. */
    uint64_t wanted_bytes; /* What they would take at their wanted levels. */
    uint64_t budget;
    uint32_t is_settled, reserved;
} sutler_device_stats;

/* It starts with no budget, a time slice of 2 ms and no bias. */
sutler_result sutler_device_create(sutler_manager manager, const sutler_engine *engine, size_t size,
                                   sutler_device *device);
/* Destroys its objects. The handles on what it streamed must still be released. */
sutler_result sutler_device_destroy(sutler_device device);
sutler_result sutler_device_set_budget(sutler_device device, uint64_t bytes);
sutler_result sutler_device_set_time_slice(sutler_device device, uint32_t microseconds);
/* Makes everything so many levels coarser or, if it is negative, finer. */
sutler_result sutler_device_set_bias(sutler_device device, float levels);
/* Call it once a frame, after sutler_update and the frame's sutler_device_want. */
sutler_result sutler_device_update(sutler_device device);
/* Blocks until everything is at its wanted level, or as near to that as the budget allows. */
sutler_result sutler_device_settle(sutler_device device);
/* After a lost GPU: has the old engine destroy every object, and starts again with this one. */
sutler_result sutler_device_restore(sutler_device device, const sutler_engine *engine, size_t size);
sutler_result sutler_device_get_stats(sutler_device device, sutler_device_stats *stats, size_t size);

#define SUTLER_NO_LEVEL UINT32_MAX
/* Levels count from 0, the finest of the whole asset. */
typedef struct sutler_residency {
    uint64_t bytes;
    uint64_t revision; /* It changes with each new object. */
    uint32_t levels;   /* Zero until the coarse ones have loaded. */
    uint32_t coarse;   /* The first of the levels that are always kept. */
    uint32_t wanted;
    uint32_t resident; /* The first level of its object, or SUTLER_NO_LEVEL if it has none. */
    sutler_result error; /* Why it, a reload of it or one of its levels could not be had. */
    uint32_t reserved;
} sutler_residency;

/* Starts with the asset's coarse levels, and does no I/O. `kind` is "texture" or "scene". */
sutler_result sutler_device_stream(sutler_device device, const char *kind, const char *descriptor,
                                   sutler_streamed *streamed);
/* Says how many pixels each covers on screen in this frame. An asset's largest report counts, and
 * one with none for 16 updates is no longer wanted. A bad handle is an error, but the others count. */
sutler_result sutler_device_want(sutler_device device, const sutler_streamed *streamed,
                                 const float *pixels, size_t count);
/* The object to draw with, until the next update, settle or restore. With none, this gives
 * SUTLER_PENDING or the error that the asset failed with. */
sutler_result sutler_streamed_object(sutler_streamed streamed, uint64_t *object);
sutler_result sutler_streamed_residency(sutler_streamed streamed, sutler_residency *residency,
                                        size_t size);
/* Keeps this level whatever is wanted, even past the budget. SUTLER_NO_LEVEL undoes that. */
sutler_result sutler_streamed_pin(sutler_streamed streamed, uint32_t level);
/* Any thread and any callback can call this. It takes effect at the device's next call, and an
   update frees an asset that has no handle left. */
sutler_result sutler_streamed_release(sutler_streamed streamed);

/* ---- Viewers and cells: sizes on screen, and places that load by distance. ---- */

typedef struct sutler_bounds { float min[3], max[3]; } sutler_bounds;
typedef struct sutler_viewer {
    float position[3];
    float direction[3];            /* Zero: it sees all around. */
    float velocity[3];             /* For each second. */
    float field_of_view;           /* From top to bottom, in radians. Zero: 60 degrees. */
    float orthographic_height;     /* Not zero: it sees this much, with no perspective. */
    float view_width, view_height; /* In pixels. Both zero: 1920 by 1080. */
    float near_distance;           /* Anything nearer counts as this far. Zero: 0.1. */
    uint32_t reserved[2];
} sutler_viewer;

/* Writes the pixels that each length covers at the nearest point of its bounds, for
 * sutler_device_want. With NULL, the lengths are the bounds' diagonals. What is outside the view
 * gets a quarter of its size. */
sutler_result sutler_sizes_on_screen(const sutler_viewer *viewer, const sutler_bounds *bounds,
                                     const float *lengths, size_t count, float *pixels);

enum { SUTLER_CELL_READY = 0, SUTLER_CELL_FAILED = 1, SUTLER_CELL_DROPPED = 2 };
/* It can gain fields. A cell that has failed holds its other assets. Only one that was told as
 * ready or failed is told as dropped. */
typedef struct sutler_cell_event {
    uint64_t cell;
    const char *message;
    uint32_t type;
    sutler_result error;
} sutler_cell_event;
typedef void (*sutler_cell_fn)(void *user, const sutler_cell_event *event);
typedef void (*sutler_key_fn)(void *user, const char *kind, const char *descriptor);

/* A cell loads when a viewer is within `range` of its bounds. A call on cells that are inside
 * another call is an error, except from the callbacks that these calls take. */
sutler_result sutler_cells_create(sutler_manager manager, float range, sutler_cells *cells);
sutler_result sutler_cells_destroy(sutler_cells cells);
sutler_result sutler_cells_set_range(sutler_cells cells, float range);
/* How much further the viewers must go to drop a cell. It starts as a quarter of the range. */
sutler_result sutler_cells_set_margin(sutler_cells cells, float margin);
/* How far ahead of a moving viewer cells load. It starts as one second. */
sutler_result sutler_cells_set_lead(sutler_cells cells, float seconds);
/* `cell` is any number of the game's, and replaces a cell that has it. With SUTLER_CELL_COARSE, its
 * textures and scenes load only their coarse levels, for a device to stream. */
enum { SUTLER_CELL_COARSE = 1 };
sutler_result sutler_cells_insert(sutler_cells cells, uint64_t cell, const sutler_bounds *bounds,
                                  const sutler_selector *selectors, size_t count, uint32_t flags);
sutler_result sutler_cells_remove(sutler_cells cells, uint64_t cell);
/* Call it once a frame. `tell`, which can be NULL, hears what has happened since the last. */
sutler_result sutler_cells_update(sutler_cells cells, const sutler_viewer *viewers, size_t count,
                                  sutler_cell_fn tell, void *user);
/* Both are of the cells within `distance` of a viewer. The first blocks until they have loaded or
 * failed, and gives the nearest failure. The second counts cells, and no bytes. */
sutler_result sutler_cells_wait(sutler_cells cells, const sutler_viewer *viewers, size_t count,
                                float distance);
sutler_result sutler_cells_progress(sutler_cells cells, const sutler_viewer *viewers, size_t count,
                                    float distance, sutler_progress *progress, size_t size);
/* Tells each asset that a cell has loaded. */
sutler_result sutler_cells_list(sutler_cells cells, uint64_t cell, sutler_key_fn each, void *user);
/* Loads the cells that have failed again. */
sutler_result sutler_cells_retry(sutler_cells cells);

/* ---- Loaders ----
 *
 * A loader runs on any thread, several at once, and may be run again, so it must have no side
 * effects. It gives one value and returns SUTLER_OK, or returns the result of a call that failed.
 * Its context, and what that lends, is for its own thread until it returns. */

typedef sutler_result (*sutler_load_fn)(void *user, sutler_context context, const char *body);
/* Before the manager starts. `kind` is "custom", "bitmap", "sound" or "bytes". `pattern` is an
 * extension, such as "map"; or "noise:" for the descriptors that start so, which have no file and
 * whose `body` is then the rest. */
sutler_result sutler_add_loader(sutler_manager manager, const char *kind, const char *pattern,
                                sutler_load_fn load, void *user);

/* `value` is NULL if the descriptor lacks the flag. */
sutler_result sutler_context_flag(sutler_context context, const char *name, const char **value);
/* Reads a file or, with NULL, the asset's own. The asset reloads when that changes. */
sutler_result sutler_context_read(sutler_context context, const char *path, const void **data,
                                  size_t *count);
/* The path that a reference in the asset's file means. */
sutler_result sutler_context_resolve(sutler_context context, const char *reference,
                                     const char **path);
enum {
    SUTLER_NEED_HOLD = 0,    /* Loads it. The handle is borrowed while the custom value lives. */
    SUTLER_NEED_CONSUME = 1, /* Loads it to make this asset from, which then reloads with it. */
    SUTLER_NEED_START = 2,   /* Starts it, so that several load at once. `asset` can be NULL. */
    SUTLER_NEED_REFER = 3     /* Records a reference, and loads nothing. `asset` can be NULL. */
};
sutler_result sutler_context_need(sutler_context context, uint32_t relation, const char *kind,
                                  const char *descriptor, sutler_asset *asset);
/* Says what is wrong with the file, and gives SUTLER_ERROR_INVALID for the loader to return. */
sutler_result sutler_context_fail(sutler_context context, const char *cause);

/* If this succeeds, Sutler owns `value` and counts it as `bytes`. It calls `destroy`, unless that
 * is NULL, once and on any thread. */
typedef void (*sutler_destroy_fn)(void *value);
sutler_result sutler_give_custom(sutler_context context, const char *type, void *value,
                                 size_t bytes, sutler_destroy_fn destroy);
/* These copy, and ignore `revision`. An image has one level and one layer, rows with no padding,
 * and no flag but SUTLER_IMAGE_SRGB. Its role and its block's measures are ignored too. */
sutler_result sutler_give_bitmap(sutler_context context, const sutler_image *image, size_t size);
sutler_result sutler_give_sound(sutler_context context, const sutler_audio *sound, size_t size);
sutler_result sutler_give_bytes(sutler_context context, const void *data, size_t count);

#ifdef __cplusplus
}
#endif

#endif
