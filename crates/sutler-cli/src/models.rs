//! What `sutler build` prints of scenes' levels of detail, precision and animation keys.

use std::io;

use serde_json::Value;
use sutler_build::{Form, Report};

use crate::output::{self, HEADING};

/// How many scenes have a row, from the one with the most triangles. The JSON has them all.
const SHOWN: usize = 5;

/// The facts that quantizing reports, each with its words.
const ERRORS: [(&str, &str); 5] = [
    ("position_error", "positions, in metres"),
    ("normal_error", "normals, in degrees"),
    ("uv_error", "texture coordinates"),
    ("color_error", "colours"),
    ("weight_error", "weights"),
];

pub(crate) fn print(report: &Report) -> io::Result<()> {
    let forms = Vec::from_iter(report.forms.iter().filter(|form| form.kind != "bitmap"));
    let scenes = forms.iter().filter(|form| form.facts.contains_key("lod_triangles"));
    let mut scenes = Vec::from_iter(scenes);
    scenes.sort_by_cached_key(|scene| std::cmp::Reverse(count(scene, "triangles")));
    if !scenes.is_empty() {
        output::line(format!(
            "\n{HEADING}   triangles  levels of detail, and their errors{HEADING:#}"
        ))?;
    }
    for scene in scenes.iter().take(SHOWN) {
        let name = output::plain(&scene.descriptor);
        output::line(format!("{:>12}  {name}: {}", count(scene, "triangles"), levels(scene)))?;
    }
    if scenes.len() > SHOWN {
        output::line(format!("{:>12}  and {} more scenes", "", scenes.len() - SHOWN))?;
    }
    let total = |name| forms.iter().map(|form| count(form, name)).sum::<u64>();
    if total("source_keys") > 0 {
        let (kept, all) = (total("keys"), total("source_keys"));
        output::line(format!("\n{kept:>12}  animation keys are kept of {all}"))?;
    }
    print_precision(&forms)
}

/// The largest error that quantizing has left in each attribute, and the scene that has it.
fn print_precision(forms: &[&Form]) -> io::Result<()> {
    let mut heading =
        Some(format!("\n{HEADING}       error  of quantized meshes, at the most{HEADING:#}"));
    for (name, attribute) in ERRORS {
        let errors = forms.iter().filter_map(|it| Some((it.facts.get(name)?.as_f64()?, it)));
        let Some((error, scene)) = errors.max_by(|a, b| a.0.total_cmp(&b.0)) else { continue };
        if let Some(heading) = heading.take() {
            output::line(heading)?;
        }
        output::line(format!("{error:>12.6}  {attribute}: {}", output::plain(&scene.descriptor)))?;
    }
    Ok(())
}

fn count(form: &Form, name: &str) -> u64 {
    form.facts.get(name).and_then(Value::as_u64).unwrap_or(0)
}

fn levels(scene: &Form) -> String {
    let list = |name: &str| scene.facts.get(name).and_then(Value::as_array).into_iter().flatten();
    let level = |(triangles, error): (&Value, &Value)| {
        format!("{triangles} at {:.4} m", error.as_f64().unwrap_or(0.0))
    };
    Vec::from_iter(list("lod_triangles").zip(list("lod_errors")).skip(1).map(level)).join(", ")
}
