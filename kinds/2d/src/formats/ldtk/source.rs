//! The one parse of a project file, which the project and each of its levels consume.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use sutler_core::vfs::Path;
use sutler_core::{Asset, Context, Error, ErrorKind, Key, Kind, LoadResult, Result};
use sutler_data::text::decode;
use sutler_image::Texture;

use super::json;
use super::lenient::List;
use crate::ldtk::{Level, Tileset, World};

pub(super) struct Source {
    pub(super) path: Path,
    /// Without their levels.
    pub(super) worlds: Vec<World>,
    /// Each with the index of its world.
    pub(super) levels: Vec<(usize, json::Level)>,
    /// The indices in `levels` for each case-folded name, iid and uid.
    indices: HashMap<String, Vec<usize>>,
    tilesets: Vec<json::Tileset>,
    /// By name.
    pub(super) entities: HashMap<String, json::EntityDefinition>,
    bytes: usize,
}

/// Parses a JSON file, and also returns its length.
pub(super) fn read<T: DeserializeOwned>(
    path: &Path,
    context: &mut Context<'_>,
) -> Result<(T, usize)> {
    let bytes = context.read_file(path)?;
    let value = decode(&bytes, path.as_str()).and_then(|text| sutler_data::json::parse(&text));
    Ok((value.map_err(|error| error.in_file(path))?, bytes.len()))
}

impl Kind for Source {
    const NAME: &'static str = "ldtk_source";
    const IS_INTERNAL: bool = true;

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let path = context.locate(context.body())?;
        let (json::Project { defs, world_layout, levels, worlds: List(mut all) }, bytes) =
            read(&path, context)?;
        if all.is_empty() {
            all.push(json::World { identifier: "World".into(), world_layout, levels });
        }
        let (mut worlds, mut levels, mut indices) =
            (Vec::new(), Vec::new(), HashMap::<_, Vec<_>>::new());
        for world in all {
            for level in world.levels.0 {
                for name in [&level.identifier].into_iter().chain(&level.iid).chain(&level.number())
                {
                    let same = indices.entry(Path::fold(name).into_owned()).or_default();
                    if same.last() != Some(&levels.len()) {
                        same.push(levels.len());
                    }
                }
                levels.push((worlds.len(), level));
            }
            let layout = world.world_layout.unwrap_or_default();
            worlds.push(World { name: world.identifier, layout, levels: Vec::new() });
        }
        let named = |it: json::EntityDefinition| (it.identifier.clone().unwrap_or_default(), it);
        let entities = defs.entities.0.into_iter().map(named).collect();
        Ok(Self { path, worlds, levels, indices, tilesets: defs.tilesets.0, entities, bytes })
    }

    fn memory_size(&self) -> usize {
        self.bytes
    }
}

impl Source {
    /// The levels that have this name, iid or uid.
    pub(super) fn named(&self, name: &str) -> &[usize] {
        self.indices.get(&*Path::fold(name)).map_or(&[], Vec::as_slice)
    }

    /// A level's key: by its name, or by its iid if a level in another world has the same name.
    pub(super) fn key(&self, index: usize, context: &Context<'_>) -> Key<Level> {
        let level = &self.levels[index].1;
        let is_unique = self.named(&level.identifier).len() == 1;
        let part = if is_unique { level.identifier.clone() } else { level.id() };
        let key = Key::from(format!("{}#{part}", self.path));
        match context.flag("Path") {
            Some(folders) => key.with_flag("Path", folders),
            None => key,
        }
    }

    pub(super) fn tileset(&self, uid: i64) -> Option<&json::Tileset> {
        self.tilesets.iter().find(|tileset| tileset.uid.0 == uid)
    }

    /// Loads the textures of the wanted tilesets, and returns the tilesets by uid.
    pub(super) fn tilesets(
        &self,
        is_wanted: impl Fn(i64) -> bool,
        context: &mut Context<'_>,
    ) -> Result<BTreeMap<i64, Arc<Tileset>>> {
        let wanted: Vec<_> =
            self.tilesets.iter().filter(|tileset| is_wanted(tileset.uid.0)).collect();
        let images = wanted.iter().map(|tileset| start_image(tileset.rel_path.as_deref(), context));
        let images = images.collect::<Result<Vec<_>>>()?;
        let mut tilesets = BTreeMap::new();
        for (tileset, image) in wanted.into_iter().zip(images) {
            let data = |tile: &json::TileData| tile.tile_id.0.zip(tile.data.clone());
            let tag = |tag: &json::TileTag| {
                let ids = tag.tile_ids.iter().filter_map(|id| id.0.try_into().ok());
                Some((tag.enum_value_id.clone()?, ids.collect()))
            };
            let held = Tileset {
                name: tileset.identifier.clone().unwrap_or_default(),
                texture: hold_image(image, context)?,
                tile_size: tileset.tile_grid_size.0,
                spacing: tileset.spacing.0,
                padding: tileset.padding.0,
                custom_data: tileset.custom_data.iter().filter_map(data).collect(),
                tags: tileset.enum_tags.iter().filter_map(tag).collect(),
            };
            tilesets.insert(tileset.uid.0, Arc::new(held));
        }
        Ok(tilesets)
    }
}

/// An image in a format that only LDtk reads, such as GIF, gives `None`. Its failure is logged.
pub(super) fn hold_image(
    image: Option<Path>,
    context: &mut Context<'_>,
) -> Result<Option<Asset<Texture>>> {
    let Some(image) = image else { return Ok(None) };
    let texture = match context.hold::<Texture>(&image) {
        Err(error) if error.kind() == ErrorKind::Unsupported => return Ok(None),
        held => held?,
    };
    texture.read().require_full_size(image.as_str())?;
    Ok(Some(texture))
}

pub(super) fn start_image(
    reference: Option<&str>,
    context: &mut Context<'_>,
) -> Result<Option<Path>> {
    let is_missing =
        |error: &Error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::BadDescriptor);
    let Some(reference) = reference.filter(|it| !it.is_empty()) else { return Ok(None) };
    let image = match context.resolve(reference) {
        Err(error) if is_missing(&error) => {
            context.warn(Error::new(error.kind(), format!("does without the image {error}")));
            return Ok(None);
        }
        found => found?,
    };
    context.start::<Texture>(&image);
    Ok(Some(image))
}
