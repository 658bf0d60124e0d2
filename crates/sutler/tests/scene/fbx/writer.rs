//! Writes FBX files, as text with one record on each line, and as the same records in binary.

use std::fmt::Write;

const TICKS_PER_SECOND: f64 = 46_186_158_000.0;

/// A triangle that faces +Z, with sides of 100 along X and Y.
pub(super) const TRIANGLE: &str =
    "Vertices: *9 { a: 0,0,0,100,0,0,0,100,0 }\nPolygonVertexIndex: *3 { a: 0,1,-3 }";

/// A file whose objects are known by their ids. The root is 0.
#[derive(Clone, Default)]
pub(super) struct Fbx {
    pub(super) creator: &'static str,
    pub(super) application: &'static str,
    /// Without these, it is in centimetres with Y up.
    pub(super) settings: Vec<&'static str>,
    pub(super) objects: String,
    pub(super) connections: String,
    pub(super) count: usize,
}

/// A block of properties, each written as `name type values` with `_` for a space. The type of a
/// custom one ends in `!`.
pub(super) fn properties(list: &[&str]) -> String {
    let mut text = String::from("Properties70: {\n");
    for property in list {
        let [name, kind, values] = property.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            panic!("{property}")
        };
        let (kind, flags) = kind.strip_suffix('!').map_or((kind, "A"), |kind| (kind, "AU"));
        let name = name.replace('_', " ");
        writeln!(text, r#"P: "{name}", "{kind}", "", "{flags}", {values}"#).unwrap();
    }
    text + "}"
}

pub(super) fn array(name: &str, values: &str) -> String {
    format!("{name}: *{} {{ a: {values} }}\n", values.split(',').count())
}

/// A layer of a mesh that has a value for each corner.
pub(super) fn layer(kind: &str, index: usize, name: &str, values: &str) -> String {
    let array_name = if kind == "UV" { kind.into() } else { format!("{kind}s") };
    format!(
        "\nLayerElement{kind}: {index} {{\nName: \"{name}\"\nMappingInformationType: \"ByPolygonVertex\"
        ReferenceInformationType: \"Direct\"\n{}}}",
        array(&array_name, values)
    )
}

fn ticks(seconds: f64) -> i64 {
    (seconds * TICKS_PER_SECOND) as i64
}

impl Fbx {
    /// Adds an object such as `Model::Door` to its parent, and returns its id.
    pub(super) fn add(&mut self, parent: usize, name: &str, kind: &str, body: &str) -> usize {
        let id = self.add_loose(name, kind, body);
        self.connect(id, parent);
        id
    }

    fn add_loose(&mut self, name: &str, kind: &str, body: &str) -> usize {
        self.count += 1;
        let (id, class) = (self.count, name.split_once("::").unwrap().0);
        writeln!(self.objects, "{class}: {id}, \"{name}\", \"{kind}\" {{\n{body}\n}}").unwrap();
        id
    }

    pub(super) fn connect(&mut self, child: usize, parent: usize) {
        writeln!(self.connections, "C: \"OO\", {child}, {parent}").unwrap();
    }

    pub(super) fn connect_property(&mut self, child: usize, parent: usize, property: &str) {
        writeln!(self.connections, "C: \"OP\", {child}, {parent}, \"{property}\"").unwrap();
    }

    pub(super) fn node(&mut self, parent: usize, name: &str, list: &[&str]) -> usize {
        self.add(parent, &format!("Model::{name}"), "Null", &properties(list))
    }

    pub(super) fn mesh(&mut self, node: usize, body: &str) -> usize {
        self.add(node, "Geometry::", "Mesh", body)
    }

    pub(super) fn material(&mut self, node: usize, name: &str, list: &[&str]) -> usize {
        let body = format!("ShadingModel: \"phong\"\n{}", properties(list));
        self.add(node, &format!("Material::{name}"), "", &body)
    }

    pub(super) fn texture(
        &mut self,
        material: usize,
        on: &str,
        file: &str,
        list: &[&str],
    ) -> usize {
        let body = format!("RelativeFilename: \"{file}\"\n{}", properties(list));
        let texture = self.add_loose("Texture::", "", &body);
        self.connect_property(texture, material, on);
        texture
    }

    /// Binds some control points to a joint whose bind pose is a move from the origin.
    pub(super) fn cluster(&mut self, skin: usize, joint: usize, at: [f32; 3], points: &str) {
        let matrix = |sign: f32| {
            let [x, y, z] = at.map(|number| number * sign);
            format!("1,0,0,0,0,1,0,0,0,0,1,0,{x},{y},{z},1")
        };
        let weights = vec!["1"; points.split(',').count()].join(",");
        let arrays = [
            array("Indexes", points),
            array("Weights", &weights),
            array("Transform", &matrix(-1.0)),
            array("TransformLink", &matrix(1.0)),
        ];
        let cluster = self.add(skin, "Deformer::", "Cluster", &arrays.concat());
        self.connect(joint, cluster);
    }

    /// Adds a stack over a range of seconds, and returns its layer.
    pub(super) fn take(&mut self, name: &str, begin: f64, end: f64) -> usize {
        let range = [("Start", begin), ("Stop", end)];
        let [start, stop] = range.map(|(end, time)| format!("Local{end} KTime {}", ticks(time)));
        let stack =
            self.add_loose(&format!("AnimationStack::{name}"), "", &properties(&[&start, &stop]));
        self.add(stack, "AnimationLayer::", "", "")
    }

    /// Gives linear keys of seconds and values to one axis of a property, such as `Lcl Rotation|Z`.
    pub(super) fn animate(&mut self, layer: usize, target: usize, what: &str, keys: &[(f64, f32)]) {
        let (property, axis) = what.split_once('|').unwrap_or((what, what));
        let node = self.add(layer, "AnimationCurveNode::", "", "");
        self.connect_property(node, target, property);
        let (times, values): (Vec<_>, Vec<_>) =
            keys.iter().map(|&(time, value)| (ticks(time).to_string(), value.to_string())).unzip();
        let arrays = [
            array("KeyTime", &times.join(",")),
            array("KeyValueFloat", &values.join(",")),
            array("KeyAttrFlags", "4"),
            array("KeyAttrDataFloat", "0,0,0,0"),
            array("KeyAttrRefCount", &keys.len().to_string()),
        ];
        let curve = self.add_loose("AnimationCurve::", "", &arrays.concat());
        self.connect_property(curve, node, &format!("d|{axis}"));
    }

    pub(super) fn text(&self) -> String {
        let Self { creator, application, objects, connections, .. } = self;
        let info = properties(&[&format!("Original|ApplicationName KString \"{application}\"")]);
        let settings = properties(&self.settings);
        format!(
            "; FBX 7.4.0 project file\nFBXHeaderExtension: {{\nFBXVersion: 7400\nCreator: \"{creator}\"
            SceneInfo: {{\n{info}\n}}\n}}\nGlobalSettings: {{\n{settings}\n}}\nObjects: {{\n{objects}}}
            Connections: {{\n{connections}}}\n"
        )
    }

    pub(super) fn binary(&self) -> Vec<u8> {
        let mut out = [&b"Kaydara FBX Binary  \0\x1a\0"[..], &7400u32.to_le_bytes()].concat();
        let end_record = |out: &mut Vec<u8>, start: usize| {
            let end = out.len() as u32;
            out[start..start + 4].copy_from_slice(&end.to_le_bytes());
        };
        let mut open = Vec::new();
        for line in self.text().lines().skip(1).map(str::trim).filter(|line| !line.is_empty()) {
            let Some((name, rest)) = line.split_once(':') else {
                out.extend([0; 13]);
                end_record(&mut out, open.pop().unwrap());
                continue;
            };
            let (start, values) = (out.len(), binary_values(rest.trim_end_matches('{').trim()));
            let sizes = [0, values.len() as u32, values.concat().len() as u32];
            out.extend(sizes.into_iter().flat_map(u32::to_le_bytes).chain([name.len() as u8]));
            out.extend(name.bytes().chain(values.concat()));
            if rest.ends_with('{') { open.push(start) } else { end_record(&mut out, start) }
        }
        out.extend([0; 13]);
        out
    }
}

fn binary_values(text: &str) -> Vec<Vec<u8>> {
    let sized = |bytes: &[u8]| [&(bytes.len() as u32).to_le_bytes(), bytes].concat();
    if let Some((_, numbers)) = text.split_once("{ a:") {
        let numbers = numbers.trim_end_matches('}').split(',').map(|own| own.trim().parse());
        let bytes: Vec<_> = numbers.flat_map(|own| f64::to_le_bytes(own.unwrap())).collect();
        let count = (bytes.len() as u32 / 8).to_le_bytes();
        return vec![[&b"d"[..], &count, &[0; 4], &sized(&bytes)].concat()];
    }
    let value = |value: &str| match (value.strip_prefix('"'), value.parse::<i64>()) {
        (Some(string), _) => {
            let words: Vec<_> = string.trim_end_matches('"').rsplit("::").collect();
            [&b"S"[..], &sized(words.join("\0\x01").as_bytes())].concat()
        }
        (_, Ok(whole)) => [&b"L"[..], &whole.to_le_bytes()].concat(),
        _ => [&b"D"[..], &value.parse::<f64>().unwrap().to_le_bytes()].concat(),
    };
    text.split(',').map(str::trim).filter(|own| !own.is_empty()).map(value).collect()
}

/// With zeros after the bytes, in place of padding.
pub(super) fn base64(bytes: &[u8]) -> String {
    const DIGITS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let digits = |three: &[u8]| {
        let bits = (0..3).fold(0, |bits, at| bits << 8 | usize::from(*three.get(at).unwrap_or(&0)));
        [18, 12, 6, 0].map(|shift| char::from(DIGITS[bits >> shift & 63]))
    };
    bytes.chunks(3).flat_map(digits).collect()
}
