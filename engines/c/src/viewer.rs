//! Viewers, and sizes on screen.

use sutler::{Projection, Viewer};

use crate::abi;
use crate::arguments::{Array, Count, OutArray};
use crate::error::{CallError, Result, call};

pub(crate) fn viewers(given: Array<abi::Viewer>, count: Count<abi::Viewer>) -> Result<Vec<Viewer>> {
    given.items(count, "viewers")?.iter().map(convert).collect()
}

fn convert(given: &abi::Viewer) -> Result<Viewer> {
    for reserved in given.reserved {
        CallError::unless_zero("reserved", reserved)?;
    }
    let mut viewer =
        Viewer::at(given.position).with_direction(given.direction).with_velocity(given.velocity);
    if given.orthographic_height != 0.0 {
        viewer = viewer.with_projection(Projection::Orthographic(given.orthographic_height));
    } else if given.field_of_view != 0.0 {
        viewer = viewer.with_projection(Projection::Perspective(given.field_of_view));
    }
    match (given.view_width != 0.0, given.view_height != 0.0) {
        (true, true) => viewer = viewer.with_view_size(given.view_width, given.view_height),
        (false, false) => {}
        _ => {
            return Err(CallError::argument(
                "give both `view_width` and `view_height`, or neither",
            ));
        }
    }
    if given.near_distance != 0.0 {
        viewer = viewer.with_near(given.near_distance);
    }
    Ok(viewer)
}

#[unsafe(no_mangle)]
extern "C" fn sutler_sizes_on_screen(
    viewer: Array<abi::Viewer>,
    bounds: Array<abi::Bounds>,
    lengths: Array<f32>,
    count: Count<abi::Bounds>,
    pixels: OutArray<f32>,
) -> i32 {
    call(|| {
        let (viewer, bounds) = (convert(viewer.one("viewer")?)?, bounds.items(count, "bounds")?);
        let count = Count::trusted(bounds.len());
        // Apart from `pixels`, which the caller may have given as `lengths` too.
        let sizes: Vec<_> = if lengths.is_null() {
            bounds.iter().map(|&bounds| viewer.size_on_screen(bounds.into())).collect()
        } else {
            let pairs = lengths.items(count, "lengths")?.iter().zip(bounds);
            pairs.map(|(&length, &bounds)| viewer.length_on_screen(length, bounds.into())).collect()
        };
        pixels.write(count, "pixels", &sizes)
    })
}
