//! The header's enumerations, without `SUTLER_` and their family's prefix.

macro_rules! numbers {
    ($($type:ty, $prefix:literal { $($name:ident = $value:literal),* $(,)? })*) => {
        $($(pub(crate) const $name: $type = $value;)*)*

        #[cfg(test)]
        pub(super) const ALL: &[(&str, i64)] = &[$($((concat!($prefix, stringify!($name)), $value)),*),*];
    };
}

numbers! {
    u32, "" { VERSION = 1 }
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
    }
    u32, "" {
        IMAGE_SRGB = 1, IMAGE_CUBE = 2, IMAGE_ARRAY = 4, IMAGE_PIXEL_FILTER = 8, IMAGE_REPEAT = 16,
        IMAGE_MIRROR = 32,
    }
    u32, "" { LOOP_OFF = 0, LOOP_WHOLE = 1, LOOP_POINTS = 2 }
    u32, "" { INK_COLOR = 0, INK_CHANNEL = 1, INK_DISTANCE = 2 }
    u32, "TOPOLOGY_" { TRIANGLES = 1, LINES = 2, POINTS = 3 }
    u32, "VALUE_" { NULL = 0, BOOL = 1, NUMBER = 2, STRING = 3, LIST = 4, MAP = 5 }
    u32, "NEED_" { HOLD = 0, CONSUME = 1, START = 2, REFER = 3 }
}
