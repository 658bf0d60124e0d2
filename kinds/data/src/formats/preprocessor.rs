//! Joins a shader and its includes into one source, and remembers where each line came from.
//!
//! In WGSL the conditions are decided here, and each file comes once. In GLSL and HLSL they are left
//! to the compiler, which knows macros that we do not. So nothing here relies on a branch's being
//! taken: a guarded file is left out only once it has come in outside every condition.

pub(crate) mod comments;
pub(crate) mod conditions;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use sutler_core::vfs::Path;
use sutler_core::{Context, Error, ErrorKind, Limit, Result};

use crate::settings::ShaderLimits;
use crate::shader::ShaderLanguage;
use crate::text::decode;
use comments::directive;
use conditions::Conditions;

const MAX_INCLUDE_DEPTH: usize = 64;
/// A line is counted as at least this many bytes, for what is kept of each.
const MIN_LINE_BYTES: usize = 32;

#[derive(Clone, Debug, Default)]
pub(crate) struct Assembled {
    pub(crate) source: String,
    /// The shader's own file is the first.
    pub(crate) files: Vec<Path>,
    /// For each line of the source.
    pub(crate) origins: Vec<Option<Location>>,
}

/// An index in `files`, and a line there.
type Location = (u32, u32);

impl Assembled {
    fn push(&mut self, line: &str, origin: Option<Location>) {
        self.source.extend([line, "\n"]);
        self.origins.push(origin);
    }

    fn error(&self, (file, line): Location, cause: &str) -> Error {
        Error::invalid(format!("line {line}: {cause}")).in_file(&self.files[file as usize])
    }
}

/// A file, read once however often it is included.
struct SourceFile {
    number: u32,
    lines: Vec<Line>,
    has_pragma_once: bool,
    /// The name in an `#ifndef` and its `#define` that enclose the whole of it.
    guard: Option<String>,
}

struct Line {
    text: String,
    /// Without comments.
    code: String,
    /// Whether a block comment is open at its start, and at its end.
    in_comment: [bool; 2],
}

impl SourceFile {
    fn new(number: u32, text: &str, is_wgsl: bool) -> Self {
        let mut depth = 0;
        let line = |text: &str| {
            let (before, code) = (depth > 0, comments::strip(text, &mut depth, is_wgsl));
            Line { text: text.into(), code, in_comment: [before, depth > 0] }
        };
        let lines: Vec<_> = text.lines().map(line).collect();
        let code = lines.iter().filter(|line| !line.code.trim().is_empty());
        let mut directives: Vec<_> =
            code.map(|line| directive(&line.code).unwrap_or_default()).collect();
        let has_pragma_once =
            directives.extract_if(.., |line| *line == ("pragma", "once")).count() > 0;
        let mut depth = 0;
        let ends_the_first = |&(name, _): &(&str, &str)| {
            depth += i32::from(name.starts_with("if")) - i32::from(name == "endif");
            depth == 0 || (depth == 1 && name.starts_with("el"))
        };
        let tested = match directives.first() {
            Some(&("ifndef", name)) => Some(name),
            Some(&("if", test)) => {
                (test.strip_prefix('!').and_then(|test| test.trim().strip_prefix("defined")))
                    .map(|name| name.trim_matches(['(', ')', ' ']))
            }
            _ => None,
        };
        let is_guard = |&name: &&str| {
            matches!(directives.get(1), Some(("define", rest)) if rest.split_whitespace().next() == Some(name))
                && directives.iter().position(ends_the_first) == Some(directives.len() - 1)
        };
        let guard = tested.filter(is_guard).map(String::from);
        Self { number, lines, has_pragma_once, guard }
    }

    fn is_guarded(&self) -> bool {
        self.has_pragma_once || self.guard.is_some()
    }
}

struct Assembler<'a, 'context> {
    context: &'a mut Context<'context>,
    out: Assembled,
    files: HashMap<Path, Rc<SourceFile>>,
    /// For WGSL.
    conditions: Option<Conditions>,
    /// For GLSL and HLSL: the lines that go after any `#version`, which must come first.
    preamble: Vec<String>,
    /// The files that are being included, outermost first.
    chain: Vec<u32>,
    /// The files that a later `#include` skips.
    included: HashSet<u32>,
    /// The names that a flag or any line so far may have defined.
    defined: HashSet<String>,
    /// Bounds the result, and also the text that is read to make it.
    max_bytes: Limit,
    bytes_seen: usize,
    bytes_read: usize,
    lines_read: usize,
}

pub(crate) fn assemble(
    context: &mut Context<'_>,
    path: Path,
    language: ShaderLanguage,
    defines: Vec<(String, String)>,
) -> Result<Assembled> {
    let defined = defines.iter().map(|(name, _)| name.clone()).collect();
    let line = |(name, value): &(String, String)| format!("#define {name} {value}");
    let (conditions, preamble) = match language {
        ShaderLanguage::Wgsl => (Some(Conditions::new(defines)), Vec::new()),
        _ => (None, defines.iter().map(line).collect()),
    };
    let (out, files, chain, included) = Default::default();
    let mut assembler = Assembler {
        max_bytes: context.settings::<ShaderLimits>().bytes,
        context,
        out,
        files,
        conditions,
        preamble,
        chain,
        included,
        defined,
        bytes_read: 0,
        lines_read: 0,
        bytes_seen: 0,
    };
    let file = assembler.file(path)?;
    assembler.add(&file, true)?;
    assembler.out.source.shrink_to_fit();
    assembler.out.origins.shrink_to_fit();
    Ok(assembler.out)
}

impl Assembler<'_, '_> {
    fn file(&mut self, path: Path) -> Result<Rc<SourceFile>> {
        if let Some(file) = self.files.get(&path) {
            return Ok(file.clone());
        }
        let bytes = self.context.read_file(&path)?;
        let text = decode(&bytes, path.as_str()).map_err(|error| error.in_file(&path))?;
        // These languages end a line at a CR alone too.
        let text = text.replace('\r', "\n");
        self.bytes_read += text.len();
        self.lines_read += text.lines().count();
        let counted = self.bytes_read.max(self.lines_read.saturating_mul(MIN_LINE_BYTES));
        let checked = self.max_bytes.check(counted, "its files count as", "bytes");
        checked.map_err(|error| error.in_file(&path))?;
        let file =
            Rc::new(SourceFile::new(self.out.files.len() as u32, &text, self.conditions.is_some()));
        self.out.files.push(path.clone());
        Ok(self.files.entry(path).or_insert(file).clone())
    }

    /// `is_certain` says that no condition that is left to the compiler encloses it.
    fn add(&mut self, file: &SourceFile, is_certain: bool) -> Result<()> {
        let is_wgsl = self.conditions.is_some();
        if is_wgsl || (is_certain && file.is_guarded()) {
            self.included.insert(file.number);
        }
        // `#pragma once` becomes a guard: GLSL lacks it, and HLSL would apply it to the joined text.
        let once = (file.has_pragma_once && !is_wgsl && !self.chain.is_empty())
            .then(|| format!("SUTLER_ONCE_{}", file.number));
        if let Some(guard) = &once {
            self.emit(&format!("#ifndef {guard}"), None);
            self.emit(&format!("#define {guard}"), None);
        }
        self.chain.push(file.number);
        let enters_guard = file.guard.as_ref().is_some_and(|guard| !self.defined.contains(guard));
        let mut open_conditions = Vec::new();
        for (line, number) in file.lines.iter().zip(1..) {
            let at = (file.number, number);
            let is_certain = is_certain && open_conditions.len() <= usize::from(enters_guard);
            let (name, rest) = directive(&line.code).unwrap_or_default();
            match name {
                "define" => self.defined.extend(rest.split_whitespace().next().map(String::from)),
                "if" | "ifdef" | "ifndef" => open_conditions.push(at),
                "elif" | "else" | "endif" if open_conditions.is_empty() => {
                    return Err(self.out.error(at, &format!("#{name} has no #if")));
                }
                "endif" => _ = open_conditions.pop(),
                _ => {}
            }
            self.add_line(line, at, is_certain || is_wgsl)?;
        }
        if let Some(&at) = open_conditions.last() {
            return Err(self.out.error(at, "this #if has no #endif"));
        }
        if file.lines.last().is_some_and(|line| line.in_comment[1]) {
            let start = file.lines.iter().rposition(|line| !line.in_comment[0]).unwrap_or(0);
            let at = (file.number, start as u32 + 1);
            return Err(self.out.error(at, "this comment is not closed"));
        }
        self.chain.pop();
        if once.is_some() {
            self.emit("#endif", None);
        }
        Ok(())
    }

    fn add_line(&mut self, line: &Line, at: Location, is_certain: bool) -> Result<()> {
        let limit = self.max_bytes;
        let too_large = |out: &Assembled| {
            let subject = format!("line {}: with its includes, it comes to", at.1);
            limit.passed(&subject, "bytes").in_file(&out.files[at.0 as usize])
        };
        self.bytes_seen += line.text.len() + 1;
        let room = limit.max.checked_sub(self.bytes_seen.max(self.out.source.len()));
        let room = room.ok_or_else(|| too_large(&self.out))?;
        let is_active = self.conditions.as_ref().is_none_or(Conditions::is_active);
        match (directive(&line.code), &mut self.conditions) {
            (Some(("pragma", "once")), _) => self.replace(line, |_| Ok(()))?,
            (Some(("extension", rest)), None) if rest.starts_with("GL_GOOGLE_include") => {
                self.replace(line, |_| Ok(()))?
            }
            (Some(("include", name)), _) if is_active => {
                self.replace(line, |this| this.include(name, at, is_certain))?
            }
            (Some((name, rest)), Some(conditions)) => {
                conditions.apply(name, rest).map_err(|cause| self.out.error(at, &cause))?;
            }
            // Comments are removed, as one could start or end in a branch that is left out.
            (None, Some(conditions)) if is_active => {
                let code = conditions
                    .substitute(line.code.trim_end(), room)
                    .ok_or_else(|| too_large(&self.out))?;
                self.out.push(&code, Some(at));
            }
            (None, Some(_)) => {}
            (Some(("version", _)), None) => self.out.push(&line.text, Some(at)),
            (_, None) if line.code.trim().is_empty() => self.out.push(&line.text, Some(at)),
            // The preamble must not land in a comment that this line closes.
            (_, None) if !self.preamble.is_empty() => self.replace(line, |this| {
                this.emit(&line.code, Some(at));
                Ok(())
            })?,
            (_, None) => self.out.push(&line.text, Some(at)),
        }
        Ok(())
    }

    /// Has `put` write in place of a line, and keeps any comment that runs through it balanced.
    fn replace(&mut self, line: &Line, put: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let [closes, opens] = line.in_comment.map(|is_open| is_open && self.conditions.is_none());
        if closes {
            self.out.push("*/", None);
        }
        put(self)?;
        if opens {
            self.out.push("/*", None);
        }
        Ok(())
    }

    /// Writes a line of code, after the preamble if that is still to come.
    fn emit(&mut self, code: &str, origin: Option<Location>) {
        for define in self.preamble.drain(..) {
            self.out.push(&define, None);
        }
        self.out.push(code, origin);
    }

    fn find(&mut self, quoted: &str, at: Location) -> Result<Path> {
        let inside = |&(open, close)| {
            quoted.trim_end_matches(';').strip_prefix::<char>(open)?.strip_suffix::<char>(close)
        };
        let name = [('"', '"'), ('<', '>')].iter().find_map(inside);
        let name = name.ok_or_else(|| self.out.error(at, "write #include \"file\""))?;
        let includer = &self.out.files[at.0 as usize];
        let beside = includer.parent().unwrap_or_default().join(name).ok();
        let mut candidates = beside.into_iter().chain(Path::new(name).ok());
        let found = match candidates.find(|path| self.context.exists(path)) {
            Some(path) => self.context.locate(path),
            None => {
                let folders = [includer.parent().unwrap_or_default(), Path::root()];
                let shader = self.context.source().unwrap_or(includer).clone();
                self.context.resolve_among(&[&shader], &folders, name)
            }
        };
        found.map_err(|error| {
            error.with_remedy(format!("line {} of \"{includer}\" includes it", at.1))
        })
    }

    fn include(&mut self, quoted: &str, at: Location, is_certain: bool) -> Result<()> {
        let file = match self.find(quoted, at) {
            Ok(path) => self.file(path)?,
            Err(error) if is_certain => return Err(error),
            Err(_) => {
                let name = quoted.trim_matches(['"', '<', '>']).replace(['\\', '*', '"'], "_");
                self.emit(&format!("#error cannot find the include {name}"), Some(at));
                return Ok(());
            }
        };
        if let Some(start) = self.chain.iter().position(|&outer| outer == file.number) {
            let circle = self.chain[start..].iter().chain([&file.number]);
            let names: Vec<_> =
                circle.map(|&file| format!("\"{}\"", self.out.files[file as usize])).collect();
            let cause = format!("files include each other in a circle: {}", names.join(" → "));
            let error = self.out.error(at, &cause).with_kind(ErrorKind::Cycle);
            return if file.is_guarded() { Ok(()) } else { Err(error) };
        }
        if self.chain.len() > MAX_INCLUDE_DEPTH {
            let cause = format!("includes nest more than {MAX_INCLUDE_DEPTH} deep");
            return Err(self.out.error(at, &cause).with_kind(ErrorKind::TooLarge));
        }
        if self.included.contains(&file.number) { Ok(()) } else { self.add(&file, is_certain) }
    }
}
