//! Builds an LDtk project and its levels from one shared parse of the project's JSON.

mod fields;
mod json;
mod layers;
mod lenient;
mod source;

use std::collections::HashSet;

use sutler_core::{Context, Error, ErrorKind, Kind, LoadResult, Result};

use self::fields::{FieldContext, color, tilesets_in};
use self::lenient::complete;
use self::source::{Source, hold_image, read, start_image};
use crate::ldtk::{Background, Ldtk, Level, LevelSummary, Neighbor};

pub(crate) fn project(context: &mut Context<'_>) -> Result<Ldtk> {
    let path = context.locate(context.body())?;
    let source = context.consume::<Source>(&path)?;
    let holds_levels = context.switch("AllLevels")? == Some(true);
    let keys: Vec<_> = (0..source.levels.len()).map(|level| source.key(level, context)).collect();
    for key in &keys {
        if holds_levels { context.start(key) } else { context.refer_to(key) }
    }
    let tilesets = source.tilesets(|_| true, context)?.into_values().collect();
    let mut worlds = source.worlds.clone();
    for ((world, level), key) in source.levels.iter().zip(keys) {
        worlds[*world].levels.push(LevelSummary {
            name: level.identifier.clone(),
            iid: level.id(),
            position: [level.world_x.0, level.world_y.0],
            depth: level.world_depth.0,
            size: [level.px_wid.0, level.px_hei.0],
            held: holds_levels.then(|| context.hold(&key)).transpose()?,
            key,
        });
    }
    Ok(Ldtk { worlds, tilesets })
}

pub(crate) fn level(context: &mut Context<'_>) -> Result<Level> {
    let (file, name) = context.split('#');
    let path = context.locate(file)?;
    let source = context.consume::<Source>(&path)?;
    let &[index] = source.named(name.unwrap_or_default()) else {
        let names: Vec<_> =
            source.levels.iter().take(20).map(|(_, level)| &*level.identifier).collect();
        let cause = "after a # must come the iid of a level, or a name that only one has";
        let remedy = format!("its levels include {}", names.join(", "));
        return Err(Error::new(ErrorKind::BadDescriptor, cause).with_remedy(remedy));
    };
    let summary = &source.levels[index].1;
    let mut neighbors = Vec::new();
    for json::Neighbor { level_iid, level_uid, dir } in summary.neighbors.iter() {
        let id = level_iid.clone().or(level_uid.map(|uid| uid.0.to_string())).unwrap_or_default();
        if let Some(&other) = source.named(&id).first() {
            let key = source.key(other, context);
            context.refer_to(&key);
            neighbors.push(Neighbor { key, direction: dir.clone().unwrap_or_default() });
        }
    }

    let level_path =
        summary.external_rel_path.as_ref().filter(|_| summary.layer_instances.is_none());
    let level_path = level_path.map(|reference| context.resolve(reference)).transpose()?;
    let level_file =
        level_path.as_ref().map(|path| context.consume::<LevelFile>(path)).transpose()?;
    let level = level_file.as_ref().map_or(summary, |file| &file.0);
    let layers = level.layer_instances.as_deref().unwrap_or_default();
    let entities = || layers.iter().flat_map(|layer| layer.entity_instances.iter());
    let fields =
        entities().flat_map(|entity| &entity.field_instances.0).chain(&level.field_instances.0);
    let values = fields.map(|field| &field.value).chain(entities().map(|entity| &entity.tile));
    let used: HashSet<_> = values
        .flat_map(tilesets_in)
        .chain(layers.iter().filter_map(|layer| Some(layer.tileset?.0)))
        .collect();
    let tilesets = source.tilesets(|uid| used.contains(&uid), context)?;
    let field_context = FieldContext { folder: path.parent().unwrap_or_default(), tilesets };
    let image = hold_image(start_image(level.bg_rel_path.as_deref(), context)?, context)?;
    let background = image.zip(level.bg_pos.as_ref()).map(|(texture, at)| {
        let whole = [0, 0, texture.read().width(), texture.read().height()];
        Background {
            texture,
            crop: complete(at.crop_rect).unwrap_or(whole.map(|pixels| pixels as f32)),
            position: complete(at.top_left_px).unwrap_or_default(),
            scale: complete(at.scale).unwrap_or([1.0; 2]),
        }
    });
    let layer = |layer| layers::layer(layer, &level.identifier, &source, &field_context, context);
    let layers = layers.iter().rev().map(layer).collect::<Result<_>>();
    Ok(Level {
        name: level.identifier.clone(),
        size: [level.px_wid.0, level.px_hei.0],
        color: level.bg_color.as_deref().and_then(color).unwrap_or_default(),
        background,
        layers: layers.map_err(|error| error.in_file(level_path.unwrap_or(path)))?,
        fields: field_context.convert(&level.field_instances),
        neighbors,
    })
}

/// An `.ldtkl` file and its length. It is an asset of its own so that the level's references still
/// start at the project's folder.
struct LevelFile(json::Level, usize);

impl Kind for LevelFile {
    const NAME: &'static str = "ldtk_level_source";
    const IS_INTERNAL: bool = true;

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let (level, bytes) = read(&context.locate(context.body())?, context)?;
        Ok(Self(level, bytes))
    }

    fn memory_size(&self) -> usize {
        self.1
    }
}
