//! The tables of images that `sutler build` prints.

use std::collections::BTreeMap;
use std::io;

use sutler_build::{Form, Report};

use crate::output::{self, HEADING};

/// A row for each role and format and, with `lists_all`, first one for each image.
pub(crate) fn print(report: &Report, lists_all: bool) -> io::Result<()> {
    let images = Vec::from_iter(report.forms.iter().filter(|form| form.kind == "bitmap"));
    if images.is_empty() {
        return Ok(());
    }
    if lists_all {
        print_heading("image")?;
        for image in &images {
            print_row(&[image], &output::plain(&image.descriptor))?;
        }
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for image in images {
        groups.entry((text(image, "role"), text(image, "format"))).or_default().push(image);
    }
    print_heading("images")?;
    for group in groups.values() {
        print_row(group, &group.len().to_string())?;
    }
    Ok(())
}

fn print_heading(last: &str) -> io::Result<()> {
    let columns = "      stored        video  role         format       worst PSNR";
    output::line(format!("\n{HEADING}{columns}  {last}{HEADING:#}"))
}

/// The images have one role and one format.
fn print_row(images: &[&Form], last: &str) -> io::Result<()> {
    let stored = output::bytes(images.iter().map(|image| image.stored_bytes).sum());
    let video = output::bytes(images.iter().map(|image| image.video_bytes()).sum());
    let psnr = images.iter().filter_map(|image| image.facts.get("psnr")?.as_f64()).reduce(f64::min);
    let psnr = psnr.map_or("lossless".into(), |psnr| format!("{psnr:.1} dB"));
    let (role, format) = (text(images[0], "role"), text(images[0], "format"));
    output::line(format!("{stored:>12} {video:>12}  {role:<12} {format:<13} {psnr:>9}  {last}"))
}

fn text<'a>(image: &'a Form, fact: &str) -> &'a str {
    image.facts.get(fact).and_then(|fact| fact.as_str()).unwrap_or_default()
}
