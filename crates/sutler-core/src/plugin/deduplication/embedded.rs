//! Assets that files embed, whose content is known before they are made.

use std::marker::PhantomData;

use super::Shareable;
use crate::cache::ContentId;
use crate::error::{LoadResult, Result};
use crate::plugin::cooking::link::{self, Storage};
use crate::plugin::{Context, Kind, Next};

/// See [`Registry::embedded`](crate::Registry::embedded).
pub(crate) type Identify = fn(&mut Context<'_>) -> Result<Option<ContentId>>;

/// The content of an embedded `T`, for a build to ask for without making the asset.
pub(crate) struct ContentOf<T>(pub(crate) Option<ContentId>, PhantomData<fn() -> T>);

impl<T: Kind> Kind for ContentOf<T> {
    const NAME: &'static str = "content_id";
    const IS_INTERNAL: bool = true;

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        Ok(Self(identify::<T>(context)?, PhantomData))
    }

    fn memory_size(&self) -> usize {
        size_of::<Self>()
    }
}

/// Stands in front of the cooked form, the steps and the formats of `T`.
pub(crate) fn load<T: Shareable>(context: &mut Context<'_>, next: Next<'_, T>) -> LoadResult<T> {
    let Some(content) = identify::<T>(context)? else { return next.load(context) };
    // The loaders look at the file again, and it may have been saved in between.
    let is_current = |context: &mut Context<'_>| {
        identify::<T>(context).is_ok_and(|it| it.as_ref() == Some(&content))
    };
    context.deduplicate_if(&content, |context| next.load(context), is_current)
}

fn identify<T: Kind>(context: &mut Context<'_>) -> Result<Option<ContentId>> {
    if !context.body().contains('#') {
        return Ok(None);
    }
    let env = context.env;
    if let Some(storage) = Storage::find(env.registry.pipelines.part_flags::<T>(), context)? {
        return Ok(link::follow(T::NAME, &storage, context)?.map(|link| link.content));
    }
    for identify in env.registry.pipelines.identifiers::<T>().iter().rev() {
        if let Some(content) = identify(context)? {
            return Ok(Some(ContentId::of_parts([content])));
        }
    }
    Ok(None)
}
