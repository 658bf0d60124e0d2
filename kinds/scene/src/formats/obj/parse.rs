//! Reads an OBJ file into its lists, with every index in range or absent.

use sutler_core::{Error, Result};

use super::statements::{self, Statement};
use crate::import::NodeLimit;
use crate::import::corners::ABSENT;
use crate::import::numbers::{leading_integer, quote};
use crate::import::report::Report;
use crate::scene::Topology;

#[derive(Default)]
pub(super) struct Obj {
    pub(super) positions: Vec<[f32; 3]>,
    /// By position, as far as the last that has one.
    pub(super) colors: Vec<[f32; 4]>,
    pub(super) uvs: Vec<[f32; 2]>,
    pub(super) normals: Vec<[f32; 3]>,
    pub(super) groups: Vec<Group>,
    pub(super) libraries: Vec<String>,
    /// The names of those that it uses.
    pub(super) materials: Vec<String>,
    pub(super) has_smoothing: bool,
}

pub(super) struct Group {
    pub(super) name: String,
    pub(super) batches: Vec<Batch>,
}

#[derive(Default)]
pub(super) struct Batch {
    pub(super) material: Option<usize>,
    pub(super) topology: Topology,
    /// Each corner's position, texture coordinates and normal.
    pub(super) corners: Vec<u32>,
    /// For each face, which has at least three corners.
    pub(super) sizes: Vec<u32>,
    pub(super) smoothing: Vec<u32>,
}

#[derive(Default)]
struct Parser {
    obj: Obj,
    object: Option<usize>,
    group: Option<usize>,
    material: Option<usize>,
    smoothing: u32,
    /// Of objects and groups.
    names: Vec<String>,
    /// Indices in `names` and then in the OBJ's materials.
    name_indices: [foldhash::HashMap<String, usize>; 2],
    group_indices: foldhash::HashMap<[Option<usize>; 2], usize>,
    batch_indices: foldhash::HashMap<(usize, Option<usize>, Topology), usize>,
    /// The group and batch that the last element went to, until a statement changes either.
    current: Option<(Topology, usize, usize)>,
    /// A face can come before its vertices. This has each list's highest number, and its line.
    highest: [(i64, usize); 3],
    element: Vec<[u32; 3]>,
    has_surfaces: bool,
    /// Whether a statement, or a part of one, has not been read.
    has_unread: bool,
    /// The first line of a normal or a texture vertex that has too few numbers.
    short_line: Option<usize>,
    max_nodes: Option<NodeLimit>,
}

pub(super) fn parse(text: &str, max_nodes: NodeLimit, report: &mut Report) -> Result<Obj> {
    let mut parser = Parser { max_nodes: Some(max_nodes), ..Parser::default() };
    statements::read(text, |keyword, statement| parser.apply(keyword, statement))?;
    parser.finish(report)
}

fn intern(
    name: &str,
    indices: &mut foldhash::HashMap<String, usize>,
    names: &mut Vec<String>,
) -> Option<usize> {
    let add = || {
        names.push(name.to_owned());
        names.len() - 1
    };
    (!name.is_empty()).then(|| *indices.entry(name.to_owned()).or_insert_with(add))
}

/// Whether a comment holds content: ZBrush's colours and masks, or terms of use.
fn is_content(first_word: &[u8], rest: &str) -> bool {
    let has = |text: &[u8], word: &[u8]| {
        text.windows(word.len()).any(|own| own.eq_ignore_ascii_case(word))
    };
    let words = ["#mrgb", "copyright", "licen"].map(str::as_bytes);
    words.iter().any(|word| has(first_word, word) || has(rest.as_bytes(), word))
}

impl Parser {
    fn apply(&mut self, keyword: &[u8], statement: Statement<'_>) -> Result<()> {
        let (obj, [names, materials]) = (&mut self.obj, &mut self.name_indices);
        match keyword {
            b"v" => {
                let ([x, y, z, red, green, blue, alpha], count) = statement.numbers(3)?;
                // A fourth number is a weight, for curves.
                self.has_unread |= count == 5 || (count == 4 && red != 1.0);
                if count >= 6 {
                    obj.colors.resize(obj.positions.len(), [1.0; 4]);
                    // Scanners write bytes.
                    let full = if red.max(green).max(blue) > 1.5 { 255.0 } else { 1.0 };
                    let alpha = if count == 7 { alpha } else { full };
                    obj.colors.push([red, green, blue, alpha].map(|channel| channel / full));
                }
                obj.positions.push([x, y, z]);
            }
            b"vt" => {
                let ([u, v, w], count) = statement.numbers(0)?;
                self.has_unread |= w != 0.0;
                if count == 0 {
                    self.short_line.get_or_insert(statement.line);
                }
                obj.uvs.push([u, 1.0 - v]);
            }
            b"vn" => {
                let (normal, count) = statement.numbers(0)?;
                if count < 3 {
                    self.short_line.get_or_insert(statement.line);
                }
                obj.normals.push(if count < 3 { [0.0; 3] } else { normal });
            }
            b"f" | b"fo" => self.element(Topology::Triangles, statement)?,
            b"l" => self.element(Topology::Lines, statement)?,
            b"p" => self.element(Topology::Points, statement)?,
            b"s" => {
                let word = statement.words().next().unwrap_or_default();
                obj.has_smoothing = true;
                self.smoothing = word.parse().unwrap_or(word.eq_ignore_ascii_case("on").into());
            }
            b"o" => {
                (self.object, self.group, self.current) =
                    (intern(statement.rest, names, &mut self.names), None, None)
            }
            b"g" => {
                (self.group, self.current) = (intern(statement.rest, names, &mut self.names), None)
            }
            b"usemtl" => {
                (self.material, self.current) =
                    (intern(statement.name(), materials, &mut obj.materials), None)
            }
            b"mtllib" => obj.libraries.push(statement.rest.to_owned()),
            b"surf" | b"curv" => self.has_surfaces = true,
            b"" => {}
            [b'#', ..] => self.has_unread |= is_content(keyword, statement.rest),
            _ => self.has_unread = true,
        }
        Ok(())
    }

    fn element(&mut self, topology: Topology, statement: Statement<'_>) -> Result<()> {
        self.element.clear();
        let mut ends_in_a_number = None;
        for word in statement.words() {
            // Numbers that are padded into columns, as in `1/ 2/ 3`. In `1/ 2/ 3/` they are corners.
            if (word.starts_with('/') && !self.element.is_empty())
                || (word.ends_with('/')
                    && *ends_in_a_number.get_or_insert_with(|| {
                        statement.words().last().is_some_and(|last| !last.ends_with('/'))
                    }))
            {
                let rest =
                    statement.rest.split('/').map(str::trim_ascii).collect::<Vec<_>>().join("/");
                return self.element(topology, Statement { rest: &rest, ..statement });
            }
            let corner = self.corner(word.as_bytes(), statement.line);
            let cause = || {
                format!("{} is not a corner, or counts back past the first", quote(word.as_bytes()))
            };
            self.element.push(corner.ok_or_else(|| statement.error(cause()))?);
        }
        let topology = match self.element.len() {
            0 => return Ok(()),
            1 => Topology::Points,
            2 if topology == Topology::Triangles => Topology::Lines,
            _ => topology,
        };
        let (group, batch) = self.batch(topology)?;
        let batch = &mut self.obj.groups[group].batches[batch];
        if topology == Topology::Lines {
            batch.corners.extend(self.element.windows(2).flat_map(|ends| ends.as_flattened()));
        } else {
            batch.corners.extend(self.element.as_flattened());
            batch.sizes.push(self.element.len() as u32);
            batch.smoothing.push(self.smoothing);
        }
        Ok(())
    }

    /// `1`, `1/2`, `1//3` or `1/2/3`. Numbers count from 1 or, if negative, back from the latest.
    fn corner(&mut self, mut word: &[u8], line: usize) -> Option<[u32; 3]> {
        let lens = [self.obj.positions.len(), self.obj.uvs.len(), self.obj.normals.len()];
        let mut corner = [ABSENT; 3];
        for (slot, index) in corner.iter_mut().enumerate() {
            if let Some((number, len)) = leading_integer(word) {
                word = &word[len..];
                if number > self.highest[slot].0 {
                    self.highest[slot] = (number, line);
                }
                *index = match number {
                    1.. => u32::try_from(number - 1).unwrap_or(ABSENT - 1),
                    // Some exporters write 0 or -1 for an attribute that they do not have.
                    _ if slot > 0 && (number == 0 || lens[slot] == 0) => ABSENT,
                    0 => return None,
                    _ => u32::try_from(lens[slot] as i64 + number).ok()?,
                };
            }
            word = word.strip_prefix(b"/").unwrap_or(word);
        }
        (word.is_empty() && corner[0] != ABSENT).then_some(corner)
    }

    fn batch(&mut self, topology: Topology) -> Result<(usize, usize)> {
        if let Some((_, group, batch)) = self.current.filter(|current| current.0 == topology) {
            return Ok((group, batch));
        }
        let groups = &mut self.obj.groups;
        let group = *self.group_indices.entry([self.object, self.group]).or_insert_with(|| {
            let name = self.group.or(self.object).map(|name| self.names[name].clone());
            groups.push(Group { name: name.unwrap_or_default(), batches: Vec::new() });
            groups.len() - 1
        });
        let batches = &mut groups[group].batches;
        let batch =
            *self.batch_indices.entry((group, self.material, topology)).or_insert_with(|| {
                batches.push(Batch { material: self.material, topology, ..Batch::default() });
                batches.len() - 1
            });
        self.current = Some((topology, group, batch));
        if let Some(max_nodes) = self.max_nodes {
            max_nodes.check(self.batch_indices.len())?;
        }
        Ok((group, batch))
    }

    fn finish(mut self, report: &mut Report) -> Result<Obj> {
        let obj = &self.obj;
        if obj.positions.is_empty() {
            return Err(Error::invalid(
                "it has no vertices, so it is empty or not a Wavefront OBJ file",
            ));
        }
        let lists = [
            ("vertex", obj.positions.len()),
            ("texture vertex", obj.uvs.len()),
            ("normal", obj.normals.len()),
        ];
        for (slot, (noun, len)) in lists.into_iter().enumerate() {
            let (highest, line) = self.highest[slot];
            // With a whole list left out, its indices are taken as left out too.
            if len == 0 || highest <= len as i64 {
                continue;
            }
            if slot == 0 {
                return Err(Error::invalid(format!(
                    "line {line}: it uses {noun} {highest}, and the file has only {len}"
                )));
            }
            report.repair(format!(
                "uses {noun} {highest} on line {line}, and has only {len}; such corners get none"
            ));
        }
        if let Some(line) = self.short_line {
            report.repair(format!("has too few numbers on line {line}, which is taken as empty"));
        }
        if self.has_surfaces {
            report.ignore("a free-form curve or surface");
        }
        if obj.groups.is_empty() {
            if self.has_surfaces {
                let error = Error::unsupported("it has only free-form curves and surfaces");
                return Err(error.with_remedy("export it as polygons"));
            }
            // A cloud of points, whose normals go by position.
            let corners = (0..obj.positions.len() as u32).flat_map(|at| [at, ABSENT, at]).collect();
            let (group, batch) = self.batch(Topology::Points)?;
            self.obj.groups[group].batches[batch].corners = corners;
        }
        if self.has_unread || self.has_unused() {
            report.keep_source();
        }
        Ok(self.obj)
    }

    /// Whether it has a name that no node gets, or a vertex that nothing draws.
    fn has_unused(&self) -> bool {
        let groups = &self.obj.groups;
        let named: foldhash::HashSet<_> = groups.iter().map(|group| &group.name).collect();
        let mut is_drawn = vec![false; self.obj.positions.len()];
        for batch in groups.iter().flat_map(|group| &group.batches) {
            for &vertex in batch.corners.iter().step_by(3) {
                is_drawn[vertex as usize] = true;
            }
        }
        is_drawn.contains(&false) || self.names.iter().any(|name| !named.contains(name))
    }
}
