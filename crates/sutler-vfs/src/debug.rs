//! `Debug` for the types whose fields are secret, endless or not `Debug` themselves.

/// `impl_debug!(Pool, limit)` prints `Pool(2048)`: the type's name, and one field or method's value.
macro_rules! impl_debug {
    ($type:ty $(, $($summary:tt)+)?) => {
        impl std::fmt::Debug for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let name = stringify!($type).trim_end_matches("<'_>");
                f.debug_tuple(name)$(.field(&self.$($summary)+))?.finish()
            }
        }
    };
}
