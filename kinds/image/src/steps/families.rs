//! Cooks an image once for each family of GPUs in the setting `gpu_formats`. Each is a
//! [target](BuildContext::for_each_target) of the build.

use sutler_core::cook::Tradeoff;
use sutler_core::{BuildContext, CookContext, Cooking, Error, LoadResult};

use super::PixelSettings;
use crate::PixelFormat;
use crate::settings::{Compression, GpuFamily};

/// Runs `cook`, which stores the context's forms, for each family that may get other blocks.
pub(crate) fn for_each(
    context: &mut BuildContext<'_>,
    cook: impl FnMut(&mut BuildContext<'_>) -> LoadResult<bool>,
) -> LoadResult<bool> {
    let names = Vec::from_iter(listed(context).into_iter().map(GpuFamily::name));
    context.for_each_target(&names, cook)
}

/// The family that a step is cooking for.
pub(super) fn current(context: &mut CookContext<'_>) -> GpuFamily {
    let listed = listed(context);
    *listed.iter().find(|family| Some(family.name()) == context.target()).unwrap_or(&listed[0])
}

/// Whether every GPU of a family samples a format as it is.
pub(super) fn takes(family: GpuFamily, format: PixelFormat) -> bool {
    // Phones that have ASTC have ETC2 too.
    let takes = |own| own == family || (family, own) == (GpuFamily::Astc, GpuFamily::Etc2);
    format.info().family.is_none_or(takes)
}

/// Warns if a rule has named a format that some of the project's GPUs must decode.
pub(super) fn check_named(format: PixelFormat, context: &mut CookContext<'_>) {
    let listed = context.settings::<PixelSettings>().gpu_formats.unwrap_or_default();
    if let Some(family) = listed.into_iter().find(|&family| !takes(family, format)) {
        let cause = format!(
            "its rule asks for {format}, which a GPU that takes only {family} must decode to \
             several times the memory"
        );
        let remedy = "put the rule in one profile, or give it compression = \"auto\"";
        context.warn_as("unsupported", Error::unsupported(cause).with_remedy(remedy));
    }
}

/// At least one. Only automatic compression goes by the family.
fn listed(context: &mut CookContext<'_>) -> Vec<GpuFamily> {
    let PixelSettings { compression, gpu_formats, .. } = context.settings();
    let listed = gpu_formats.filter(|_| compression == Some(Compression::Auto));
    listed.unwrap_or(vec![GpuFamily::Bc])
}

/// Whether blocks are stored packed, which costs some time at each load. They are if the project
/// cooks for GPUs or for size.
pub(crate) fn packs_blocks(cooking: &mut Cooking) -> bool {
    let PixelSettings { compression, gpu_formats, .. } = cooking.settings();
    match cooking.tradeoff() {
        Tradeoff::Uncompressed => false,
        Tradeoff::Small => true,
        _ => gpu_formats.is_some() || compression == Some(Compression::Auto),
    }
}
