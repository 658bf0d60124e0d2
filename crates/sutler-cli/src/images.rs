//! The tables of images that `sutler build` prints.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io;

use serde_json::Value;
use sutler_build::{Form, Report};

use crate::output::{self, HEADING};

/// A row for each role, format and family and, with `lists_all`, first one for each image.
pub(crate) fn print(report: &Report, lists_all: bool) -> io::Result<()> {
    let images = Vec::from_iter(report.forms.iter().filter(|form| form.kind == "bitmap"));
    if images.is_empty() {
        return Ok(());
    }
    let table = Table { has_families: !report.targets.is_empty() };
    if lists_all {
        table.print_heading("PSNR", "       pixels  image")?;
        for image in &images {
            let size = format!("{}×{}", fact(image, "width"), fact(image, "height"));
            table.print_row(&[image], &format!("{size:>13}  {}", name(image)))?;
        }
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for image in images {
        let key = (&image.target, fact(image, "role"), fact(image, "format"));
        groups.entry(key).or_default().push(image);
    }
    table.print_heading("lowest PSNR", "images  the one with the lowest")?;
    for group in groups.values() {
        let worst = worst(group).map(|(image, _)| name(image)).unwrap_or_default();
        table.print_row(group, format!("{:>6}  {worst}", group.len()).trim_end())?;
    }
    Ok(())
}

struct Table {
    has_families: bool,
}

impl Table {
    fn print_heading(&self, error: &str, rest: &str) -> io::Result<()> {
        let columns = self.columns(["stored", "video", "GPU", "role", "format", error, rest]);
        output::line(format!("\n{HEADING}{columns}{HEADING:#}"))
    }

    /// The images have one role, one format and one family.
    fn print_row(&self, images: &[&Form], rest: &str) -> io::Result<()> {
        let stored = output::bytes(images.iter().map(|image| image.stored_bytes).sum());
        let video = output::bytes(images.iter().map(|image| image.video_bytes()).sum());
        let error = worst(images).map_or("lossless".into(), |(_, psnr)| format!("{psnr:.1} dB"));
        let family = images[0].target.as_deref().unwrap_or("any");
        let (role, format) = (fact(images[0], "role"), fact(images[0], "format"));
        output::line(self.columns([&stored, &video, family, &role, &format, &error, rest]))
    }

    fn columns(&self, [stored, video, family, role, format, error, rest]: [&str; 7]) -> String {
        let family = if self.has_families { format!("{family:<6}") } else { String::new() };
        format!("{stored:>12} {video:>12}  {family}{role:<12} {format:<13} {error:>11}  {rest}")
    }
}

/// The image with the most error and its PSNR, unless all are lossless.
fn worst<'a>(images: &[&'a Form]) -> Option<(&'a Form, f64)> {
    let lossy = images.iter().filter_map(|&it| Some((it, it.facts.get("psnr")?.as_f64()?)));
    lossy.min_by(|(_, a), (_, b)| a.total_cmp(b))
}

fn name(image: &Form) -> String {
    output::plain(&image.descriptor)
}

fn fact<'a>(image: &'a Form, name: &str) -> Cow<'a, str> {
    match image.facts.get(name) {
        Some(Value::String(text)) => text.into(),
        Some(number) => number.to_string().into(),
        None => "-".into(),
    }
}
