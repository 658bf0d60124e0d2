//! The header's enumerations, without `SUTLER_` and their family's prefix.

macro_rules! numbers {
    ($($type:ty, $prefix:literal { $($name:ident = $value:literal),* $(,)? })*) => {
        $($(pub(crate) const $name: $type = $value;)*)*

        #[cfg(test)]
        pub(super) const ALL: &[(&str, i64)] = &[$($((concat!($prefix, stringify!($name)), $value)),*),*];
    };
}

numbers! {
    u32, "" { VERSION = 2 }
    i32, "" { OK = 0, PENDING = 1 }
    i32, "ERROR_" {
        BAD_HANDLE = 2, BAD_ARGUMENT = 3, WRONG_KIND = 4, NOT_FOUND = 5,
        BAD_DESCRIPTOR = 6, AMBIGUOUS = 7, INVALID = 8, UNSUPPORTED = 9, TOO_LARGE = 10, IO = 11,
        REFUSED = 12, CYCLE = 13, PANICKED = 14, SHUT_DOWN = 15, INTERRUPTED = 16, DAMAGED = 17,
        UNTRUSTED = 18, ENCRYPTED = 19, COOKED_ONLY = 20,
    }
    u32, "" { LOG_ERROR = 1, LOG_WARNING = 2 }
    i32, "" { NO_THREADS = -1 }
    u32, "" { LAYER_BASE = 0, LAYER_ADD_ON = 1, LAYER_MOD = 2 }
    u32, "SEEK_" { FROM_START = 0, FROM_HERE = 1, FROM_END = 2 }
    u32, "STATUS_" { UNLOADED = 0, QUEUED = 1, LOADING = 2, LOADED = 3, CACHED = 4, FAILED = 5 }
    u32, "" { BY_GLOB = 0, BY_KEY = 1, BY_GROUP = 2 }
    u32, "" {
        EVENT_STATUS = 0, EVENT_RELOADED = 1, EVENT_RELOAD_FAILED = 2, EVENT_OVER_BUDGET = 3,
        EVENT_WITHIN_BUDGET = 4, EVENT_WATCH_FAILED = 5,
    }
    u32, "FORMAT_" {
        RGBA8 = 1, R16 = 2, RG16 = 3, RGBA16 = 4, R16_FLOAT = 5, RG16_FLOAT = 6, RGBA16_FLOAT = 7,
        R32_FLOAT = 8, RG32_FLOAT = 9, RGBA32_FLOAT = 10, RG11B10_FLOAT = 11, RGB9E5_FLOAT = 12,
        BC1 = 13, BC1_OPAQUE = 14, BC2 = 15, BC3 = 16, BC4 = 17, BC4_SIGNED = 18, BC5 = 19,
        BC5_SIGNED = 20, BC6H = 21, BC6H_SIGNED = 22, BC7 = 23,
        ETC2_RGB = 24, ETC2_RGB_A1 = 25, ETC2_RGBA = 26, EAC_R11 = 27, EAC_R11_SIGNED = 28,
        EAC_RG11 = 29, EAC_RG11_SIGNED = 30, ASTC_4X4 = 31, ASTC_5X4 = 32, ASTC_5X5 = 33,
        ASTC_6X5 = 34, ASTC_6X6 = 35, ASTC_8X5 = 36, ASTC_8X6 = 37, ASTC_8X8 = 38, ASTC_10X5 = 39,
        ASTC_10X6 = 40, ASTC_10X8 = 41, ASTC_10X10 = 42, ASTC_12X10 = 43, ASTC_12X12 = 44, R8 = 45,
        RG8 = 46, R8_SIGNED = 47, RG8_SIGNED = 48,
    }
    u32, "" {
        IMAGE_SRGB = 1, IMAGE_CUBE = 2, IMAGE_ARRAY = 4, IMAGE_PIXEL_FILTER = 8, IMAGE_REPEAT = 16,
        IMAGE_MIRROR = 32, IMAGE_VOLUME = 64,
    }
    u32, "" {
        SAMPLING_DIRECT = 0, SAMPLING_GREY = 1, SAMPLING_NORMAL_RG = 2, SAMPLING_NORMAL_GA = 3,
    }
    u32, "" {
        ROLE_UNKNOWN = 0, ROLE_COLOR = 1, ROLE_CUTOUT = 2, ROLE_NORMAL = 3, ROLE_ONE_CHANNEL = 4,
        ROLE_PACKED = 5, ROLE_HDR = 6, ROLE_INTERFACE = 7,
    }
    u32, "" { GPU_BC = 1, GPU_ASTC = 2, GPU_ETC2 = 4 }
    u32, "" { LOOP_OFF = 0, LOOP_WHOLE = 1, LOOP_POINTS = 2 }
    u32, "" { INK_COLOR = 0, INK_CHANNEL = 1, INK_DISTANCE = 2 }
    u32, "TOPOLOGY_" { TRIANGLES = 1, LINES = 2, POINTS = 3 }
    u32, "ATTRIBUTE_" {
        INDEX = 0, POSITION = 1, NORMAL = 2, TANGENT = 3, COLOR = 4, JOINTS = 5, WEIGHTS = 6, UV = 7,
    }
    u32, "VERTEX_" {
        FLOAT32 = 1, UNORM16 = 2, SNORM16 = 3, UNORM8 = 4, SNORM8 = 5, UINT32 = 6, UINT16 = 7,
        UINT8 = 8, OCT16 = 9, OCT8 = 10,
    }
    u32, "VALUE_" { NULL = 0, BOOL = 1, NUMBER = 2, STRING = 3, LIST = 4, MAP = 5 }
    u32, "NEED_" { HOLD = 0, CONSUME = 1, START = 2, REFER = 3 }
    u32, "" { NO_LEVEL = 0xffff_ffff }
    u32, "" { CELL_READY = 0, CELL_FAILED = 1, CELL_DROPPED = 2, CELL_COARSE = 1 }
}
