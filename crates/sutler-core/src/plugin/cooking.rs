//! Cooking: the forms that a build stores in place of parsing, and the steps that make them.

mod context;
mod hints;
pub(crate) mod link;
mod on_demand;
mod options;
mod parts;
mod payload;
pub(crate) mod pipeline;
mod step;
mod variant;

pub(crate) use context::Source;
pub use context::{BuildContext, CookContext, CookedFile, Uses};
pub use hints::BuildHints;
pub(crate) use on_demand::OnDemand;
pub use on_demand::{CookOnDemand, Shipped};
pub use options::{Benefit, Cooking, ForBuild, Tradeoff};
pub use parts::CookedParts;
pub use payload::EncodedVariant;
pub use pipeline::AnyBatchStep;
pub(crate) use pipeline::Pipelines;
pub use step::{Batch, BatchJob, BatchStep, Buildable, CookStep, JobRunner};
pub(crate) use variant::FOLDER_VARIANT;
pub use variant::{Condition, Variant};

use crate::error::LoadResult;
use crate::plugin::Context;
use crate::plugin::kind::Kind;
use sutler_vfs::Buffer;

/// A kind that a build can store ready made. [Register](crate::Registry::cooked) it with both the
/// build's manager and the game's. Packs know its cooked forms by its [name](Kind::NAME).
///
/// ```
/// use sutler::{Buffer, Context, Cook, Cooking, Kind, LoadResult};
///
/// /// Heights as text, which are slow to parse.
/// struct Heights(Vec<u8>);
///
/// impl Kind for Heights {
///     const NAME: &'static str = "heights";
///     const EXTENSIONS: &'static [&'static str] = &["heights"];
///
///     fn load(context: &mut Context<'_>) -> LoadResult<Self> {
///         let text = context.read()?;
///         Ok(Self(str::from_utf8(&text)?.split_whitespace().map(str::parse).collect::<Result<_, _>>()?))
///     }
/// }
///
/// impl Cook for Heights {
///     const REPLACES_SOURCE: bool = true;
///
///     fn cook(&self, _: &mut Cooking) -> LoadResult<Option<Vec<u8>>> {
///         Ok(Some(self.0.clone()))
///     }
///
///     fn from_cooked(_: &mut Context<'_>, bytes: Buffer, _format: u32) -> LoadResult<Self> {
///         Ok(Self(bytes.to_vec()))
///     }
/// }
///
/// let builder = sutler::Assets::builder().cooked::<Heights>();
/// ```
pub trait Cook: Kind {
    /// The version of what [`cook`](Self::cook) gives. Raise it when that changes, and builds cook
    /// again.
    const FORMAT: u32 = 1;

    /// The earliest that [`from_cooked`](Self::from_cooked) still reads. What was cooked before it
    /// or after `FORMAT` is made from its source, and fails if that was not kept.
    const OLDEST_FORMAT: u32 = Self::FORMAT;

    /// Whether every descriptor of a file can be made from this, so that its source need not ship.
    const REPLACES_SOURCE: bool = false;

    /// Whether its cooked form holds the result of the kind's own [steps](CookStep). One that a
    /// [batch step](BatchStep) makes from other assets does not, and they then run at each load.
    const INCLUDES_STEPS: bool = true;

    /// Whether a load of a large form reads only its end, and leaves the rest to
    /// [`from_parts`](Self::from_parts). Such a form has a table of its parts at its end.
    const HAS_PARTS: bool = false;

    /// The flags that ask for only some of an asset, such as `Levels`. They take no part in choosing
    /// a cooked form, so [`from_parts`](Self::from_parts) or a loader in front of it must obey them.
    const PART_FLAGS: &'static [&'static str] = &[];

    /// The bytes to store, or none if it is as quick from its source. The same asset must always
    /// give the same bytes.
    fn cook(&self, cooking: &mut Cooking) -> LoadResult<Option<Vec<u8>>>;

    /// Another form of the same, which is small with no help from the pack and so quicker to load.
    /// A build stores it, uncompressed, unless that takes about a quarter more room. It has
    /// only the [parts](Cooking::set_parts) that are set here.
    fn cook_compactly(&self, cooking: &mut Cooking) -> LoadResult<Option<Vec<u8>>> {
        let _ = cooking;
        Ok(None)
    }

    /// Makes the asset from what [`cook`](Self::cook) gave in that `format`. The bytes may come
    /// from a mod, so check them. Assets that it holds are asked for here again.
    fn from_cooked(context: &mut Context<'_>, bytes: Buffer, format: u32) -> LoadResult<Self>;

    /// Whether this load may do with only some parts. Of a form that has [said where they
    /// start](Cooking::set_parts), it then reads only the head before [`from_parts`](Self::from_parts).
    fn wants_parts(context: &Context<'_>) -> bool {
        let _ = context;
        Self::HAS_PARTS
    }

    /// As [`from_cooked`](Self::from_cooked), for a kind that [wants parts](Self::wants_parts) and reads
    /// only those that it needs.
    fn from_parts(context: &mut Context<'_>, form: CookedParts, format: u32) -> LoadResult<Self> {
        let whole = form.read(0..form.size(), context)?;
        Self::from_cooked(context, whole, format)
    }

    /// Whether this program can use what was [cooked for a target](BuildContext::for_each_target).
    /// A load reads the first that it can use or, with none, the first of all.
    fn accepts_target(context: &mut Context<'_>, target: &str) -> bool {
        let _ = (context, target);
        true
    }

    /// [Gives facts](CookContext::report) to a build's report. It is called for each asset that
    /// is stored, and for one that ships uncooked.
    fn report(&self, context: &mut CookContext<'_>) {
        let _ = context;
    }

    /// Runs the kind's [build steps](CookStep) and stores the result. Replace this to store several
    /// forms, such as one for each [use](BuildContext::uses). It returns whether the context's
    /// descriptor can then be loaded from what is stored.
    fn store(&self, context: &mut BuildContext<'_>) -> LoadResult<bool> {
        match context.pipelines.clone_for_steps(self) {
            Some(copy) => {
                let cooked = context.run_steps(copy, ..)?;
                context.store(&cooked)
            }
            None => context.store(self),
        }
    }
}
