//! What budgets count for a kind that has no `memory_size`.

use sutler::{Assets, Context, Kind, LoadResult};

use crate::rig::{Script, memory, start_logging};

/// The lines of its file or, for `x+`, of the script `x`.
struct Lines(#[expect(dead_code, reason = "only its memory matters")] Vec<String>);

impl Kind for Lines {
    const NAME: &'static str = "lines";

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let text = match context.body().strip_suffix('+') {
            Some(script) => context.consume::<Script>(script)?.text.clone(),
            None => String::from_utf8(context.read()?.to_vec())?,
        };
        Ok(Self(text.lines().map(str::to_owned).collect()))
    }
}

/// Owns no memory.
struct Length(#[expect(dead_code, reason = "only its memory matters")] u32);

impl Kind for Length {
    const NAME: &'static str = "length";

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        Ok(Self(context.read()?.len().try_into()?))
    }
}

/// Says its size, with the help of a kind that does not.
struct Wrapped(Lines);

impl Kind for Wrapped {
    const NAME: &'static str = "wrapped";

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        Lines::load(context).map(Self)
    }

    fn memory_size(&self) -> usize {
        self.0.memory_size() + 1
    }
}

#[test]
fn a_kind_that_may_own_memory_is_counted_as_what_it_was_loaded_from_and_named_once() {
    let log = start_logging();
    let long = "line\n".repeat(1000);
    let files = memory(&[("long", &long), ("script", "size:7000")]);
    let assets = Assets::builder().threads(0).mount(files).build().unwrap();

    assert_eq!(assets.load::<Lines>("long").unwrap().info().memory_size(), 5000);
    assert_eq!(assets.load::<Lines>("script+").unwrap().info().memory_size(), 7000);
    assert_eq!(assets.load::<Length>("long").unwrap().info().memory_size(), 4);
    let own_size = size_of::<Lines>() as u64 + 1;
    assert_eq!(assets.load::<Wrapped>("long").unwrap().info().memory_size(), own_size);

    let warnings = log.lock().unwrap().clone();
    let naming = |kind: &str| {
        let names = |text: &&String| text.contains(kind) && text.contains("Kind::memory_size");
        warnings.iter().filter(names).count()
    };
    assert_eq!(["kind lines", "kind length", "kind wrapped"].map(naming), [1, 0, 0]);
}
