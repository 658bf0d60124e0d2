//! A shader, as source that is ready for a compiler or as SPIR-V.

#[cfg(feature = "naga")]
mod validation;

use sutler_core::vfs::Path;
use sutler_core::{Context, Error, ErrorKind, Kind, LoadResult, Result};

use crate::formats::preprocessor::{self, Assembled, conditions};
use crate::formats::spirv;

/// The flags that are not defines. A new one needs a `-` or a `.` in its name, which no define has.
const OWN_FLAGS: [&str; 3] = ["Path", "Stage", "Unchecked"];

/// WGSL, GLSL or HLSL source with its includes resolved and its defines set, or a SPIR-V module.
///
/// Each flag is a define, with its name in capitals: `lit.wgsl{Shadows;Lights=4}`. Editing an
/// included file reloads every shader that includes it.
///
/// ```
/// use sutler::{Assets, Shader, vfs::Memory};
///
/// let files = Memory::new("game");
/// files.insert("lit.wgsl", "#include \"lib/lights.wgsl\"")?;
/// files.insert("lib/lights.wgsl", "const lights = LIGHTS;")?;
/// let assets = Assets::builder().mount(files).build()?;
/// let shader = assets.load::<Shader>("lit.wgsl{Lights=4}")?.snapshot();
/// assert_eq!(shader.source(), Some("const lights = 4;\n"));
/// # Ok::<(), sutler::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Shader {
    pub(crate) language: ShaderLanguage,
    pub(crate) stage: Option<ShaderStage>,
    pub(crate) text: Assembled,
    pub(crate) words: Vec<u32>,
}

/// What a [`Shader`] is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ShaderLanguage {
    /// `.wgsl`
    Wgsl,
    /// `.glsl`, or a stage's extension such as `.vert`
    Glsl,
    /// `.hlsl`
    Hlsl,
    /// `.spv`
    SpirV,
}

/// The part of a pipeline that a [`Shader`] is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ShaderStage {
    /// `vert`
    Vertex,
    /// `tesc`
    TessellationControl,
    /// `tese`
    TessellationEvaluation,
    /// `geom`
    Geometry,
    /// `frag`
    Fragment,
    /// `comp`
    Compute,
}

/// In the order of SPIR-V's execution models, each with its names in facts, flags and file names.
pub(crate) const STAGES: [(ShaderStage, &[&str]); 6] = [
    (ShaderStage::Vertex, &["vertex", "vert", "vs"]),
    (ShaderStage::TessellationControl, &["tessellationcontrol", "tesc", "hull"]),
    (ShaderStage::TessellationEvaluation, &["tessellationevaluation", "tese", "domain"]),
    (ShaderStage::Geometry, &["geometry", "geom"]),
    (ShaderStage::Fragment, &["fragment", "frag", "fs", "ps", "pixel"]),
    (ShaderStage::Compute, &["compute", "comp"]),
];

impl ShaderStage {
    fn named(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        STAGES.iter().find(|(_, names)| names.contains(&&*name)).map(|&(stage, _)| stage)
    }
}

impl Shader {
    /// What it is written in.
    pub fn language(&self) -> ShaderLanguage {
        self.language
    }

    /// Its one stage, if that is known: from the `Stage` flag, from a name such as `sky.frag` or
    /// `sky.frag.glsl`, or from a SPIR-V module's entry points.
    pub fn stage(&self) -> Option<ShaderStage> {
        self.stage
    }

    /// The source to compile, unless it is SPIR-V.
    pub fn source(&self) -> Option<&str> {
        (self.language != ShaderLanguage::SpirV).then_some(&self.text.source)
    }

    /// The module's words in this machine's byte order, if it is SPIR-V.
    pub fn spirv(&self) -> Option<&[u32]> {
        (self.language == ShaderLanguage::SpirV).then_some(&self.words)
    }

    /// The file and line that a line of the [source](Self::source) came from, to explain a
    /// compiler's errors. Both lines count from 1, and a line that Sutler added has none.
    pub fn origin(&self, line: u32) -> Option<(&Path, u32)> {
        let (file, line) = (*self.text.origins.get(line.checked_sub(1)? as usize)?)?;
        Some((&self.text.files[file as usize], line))
    }
}

impl Kind for Shader {
    const NAME: &'static str = "shader";
    const EXTENSIONS: &'static [&'static str] = crate::SHADER_EXTENSIONS;

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let path = context.locate(context.body())?;
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let language = match &*extension {
            "wgsl" => ShaderLanguage::Wgsl,
            "hlsl" | "fx" => ShaderLanguage::Hlsl,
            "spv" => ShaderLanguage::SpirV,
            other if other == "glsl" || ShaderStage::named(other).is_some() => ShaderLanguage::Glsl,
            _ => {
                let cause =
                    "a shader's name ends in .wgsl, .glsl, .hlsl, .spv or a stage such as .vert";
                return Err(Error::new(ErrorKind::WrongKind, cause).in_file(path).into());
            }
        };
        let stage = stage_of(context, &path)?;
        if language == ShaderLanguage::SpirV {
            let (words, own_stage) = spirv::parse(&context.read()?)?;
            let (stage, text) = (own_stage.or(stage), Assembled::default());
            return Ok(Self { language, stage, text, words });
        }
        let defines = defines(context)?;
        let text = preprocessor::assemble(context, path, language, defines)?;
        let shader = Self { language, stage, text, words: Vec::new() };
        #[cfg(feature = "naga")]
        if context.switch("Unchecked")? != Some(true) {
            validation::validate(&shader)?;
        }
        Ok(shader)
    }

    fn memory_size(&self) -> usize {
        self.text.source.len() + size_of_val(&*self.text.origins) + size_of_val(&*self.words)
    }

    #[cfg(feature = "inspect")]
    fn describe(&self, facts: &mut sutler_core::Facts) {
        crate::preview::describe_shader(self, facts);
    }
}

fn stage_of(context: &Context<'_>, path: &Path) -> Result<Option<ShaderStage>> {
    let Some(name) = context.flag("Stage") else {
        return Ok(path.name().split('.').skip(1).find_map(ShaderStage::named));
    };
    let cause = format!("Stage is vert, tesc, tese, geom, frag or comp, and not \"{name}\"");
    ShaderStage::named(name).map(Some).ok_or_else(|| Error::new(ErrorKind::BadDescriptor, cause))
}

/// The defines that the flags set. Their names are in capitals, as two flags that differ only in
/// case name one asset.
fn defines(context: &Context<'_>) -> Result<Vec<(String, String)>> {
    let is_define =
        |(name, _): &(&str, &str)| !OWN_FLAGS.iter().any(|own| own.eq_ignore_ascii_case(name));
    let define = |(name, value): (&str, &str)| {
        // A line break, a backslash or a comment would run on into the lines after the define.
        let is_one_line = !value.contains(char::is_control) && !value.ends_with('\\');
        let has_comment = value.contains("/*") || value.contains("//");
        if !conditions::is_name(name) || !is_one_line || has_comment {
            let cause = format!("the flag {name} is not a define: a name, and a value on one line");
            return Err(Error::new(ErrorKind::BadDescriptor, cause));
        }
        Ok((name.to_ascii_uppercase(), if value.is_empty() { "1" } else { value }.to_owned()))
    };
    context.flags().filter(is_define).map(define).collect()
}
