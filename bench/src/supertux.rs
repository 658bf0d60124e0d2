//! SuperTux's worlds, read from its data: which images and sounds each level and map uses.
//!
//! A place uses the images of its tiles and of its objects' sprites, and the files that it names.
//! Music is streamed, so it is left out. So is what only the game's code names, such as Tux and
//! the sound of a jump.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Component, Path, PathBuf};

use lexpr::Value;

const DEFAULT_TILESET: &str = "images/tiles.strf";

/// Somewhere the player can be.
pub struct Place {
    /// Paths from the data root, sorted, each once.
    pub files: Vec<String>,
}

pub struct World {
    pub map: Place,
    /// In play order.
    pub levels: Vec<Place>,
}

/// The story's worlds, then the others. A level that is on no map cannot be chosen by a player,
/// and is left out.
pub fn worlds(root: &Path) -> Vec<World> {
    let game = Game::new(root);
    let mut maps = game.find("levels", "stwm");
    maps.sort_by_key(|path| !path.starts_with("levels/world"));
    let world = |path: &String| World {
        map: game.place(path),
        levels: play_order(&game.read(path))
            .filter_map(|level| game.resolve(path, level))
            .map(|level| game.place(&level))
            .collect(),
    };
    maps.iter().map(world).collect()
}

/// A map lists its levels in no order, so start where Tux does and always go to the nearest.
fn play_order(map: &Value) -> impl Iterator<Item = &str> {
    let position = |object| ["x", "y"].map(|axis| field(object, axis).unwrap().as_f64().unwrap());
    let start = objects(map).find(|object| {
        tag(object) == "worldmap-spawnpoint" && text(object, "name") == Some("main")
    });
    let mut here = position(start.unwrap());
    let mut left: Vec<_> = objects(map).filter(|object| tag(object) == "level").collect();
    std::iter::from_fn(move || {
        let nearest = (0..left.len()).min_by_key(|&index| {
            let [x, y] = position(left[index]);
            ((x - here[0]).abs() + (y - here[1]).abs()) as u64
        })?;
        let level = left.remove(nearest);
        here = position(level);
        text(level, "level").or(text(level, "name"))
    })
}

struct Game<'a> {
    root: &'a Path,
    /// Each sprite's path, by the `letters` of its name.
    sprites: HashMap<String, String>,
    /// The files of each tile, by its tileset's path and its id.
    tilesets: HashMap<String, HashMap<u64, Vec<String>>>,
}

impl<'a> Game<'a> {
    fn new(root: &'a Path) -> Self {
        let mut game = Self { root, sprites: HashMap::new(), tilesets: HashMap::new() };
        for path in game.find("images", "sprite") {
            let name = Path::new(&path).file_stem().unwrap().to_str().unwrap();
            game.sprites.entry(letters(name)).or_insert(path);
        }
        for path in game.find("images", "strf") {
            let tileset = game.tileset(&path);
            game.tilesets.insert(path, tileset);
        }
        game
    }

    fn place(&self, path: &str) -> Place {
        let place = self.read(path);
        let tileset = text(&place, "tileset").unwrap_or(DEFAULT_TILESET);
        let tileset = &self.tilesets[tileset.trim_start_matches('/')];
        let tiles: BTreeSet<_> = objects(&place).flat_map(|map| numbers(map, "tiles")).collect();

        let mut files = BTreeSet::new();
        files.extend(tiles.iter().filter_map(|id| tileset.get(id)).flatten().cloned());
        files.extend(self.named_files(path, &place));
        let plain = objects(&place).filter(|object| field(object, "sprite").is_none());
        let kinds: BTreeSet<_> = plain.map(tag).collect();
        files.extend(kinds.into_iter().flat_map(|kind| self.usual_sprite(kind)));
        Place { files: files.into_iter().collect() }
    }

    fn tileset(&self, path: &str) -> HashMap<u64, Vec<String>> {
        let mut tiles = HashMap::new();
        for entry in items(&self.read(path)).filter(|entry| matches!(tag(entry), "tile" | "tiles"))
        {
            let mut files = self.named_files(path, entry);
            if let (Some(kind), None) = (text(entry, "object-name"), field(entry, "object-data")) {
                files.extend(self.usual_sprite(kind));
            }
            // 0 is the empty tile, and marks the gaps in a sheet.
            let ids = numbers(entry, "id").chain(numbers(entry, "ids")).filter(|&id| id != 0);
            tiles.extend(ids.map(|id| (id, files.clone())));
        }
        tiles
    }

    /// The images of an object that names no sprite. The game's code chooses one, which is mostly
    /// named for the kind of object.
    fn usual_sprite(&self, kind: &str) -> Vec<String> {
        let sprite = self.sprites.get(&letters(kind));
        sprite.map(|path| self.named_files(path, &self.read(path))).unwrap_or_default()
    }

    /// The images and sounds that `value`, a part of the file `from`, names itself or by a sprite.
    fn named_files(&self, from: &str, value: &Value) -> Vec<String> {
        if matches!(tag(value), "music" | "editor-images") {
            return Vec::new();
        }
        let Some(string) = value.as_str() else {
            return items(value).flat_map(|item| self.named_files(from, item)).collect();
        };
        // A script is a string with quoted paths inside.
        let paths = string.split('"').filter_map(|name| self.resolve(from, name));
        let files = paths.flat_map(|path| match path.rsplit('.').next() {
            Some("png" | "jpg" | "wav" | "ogg") if !path.starts_with("music/") => vec![path],
            Some("sprite" | "surface") => self.named_files(&path, &self.read(&path)),
            _ => Vec::new(),
        });
        files.collect()
    }

    /// The path of the file called `name`, if there is one beside `from` or from the root.
    fn resolve(&self, from: &str, name: &str) -> Option<String> {
        [Path::new(from).parent()?.join(name), name.into()].into_iter().find_map(|candidate| {
            let mut path = PathBuf::new();
            for part in candidate.components() {
                match part {
                    Component::Normal(part) => path.push(part),
                    Component::ParentDir => _ = path.pop(),
                    _ => {}
                }
            }
            self.root.join(&path).is_file().then(|| path.to_str().unwrap().to_owned())
        })
    }

    /// The paths of the files under `folder` that have this extension, in order.
    fn find(&self, folder: &str, extension: &str) -> Vec<String> {
        let walk = walkdir::WalkDir::new(self.root.join(folder)).sort_by_file_name();
        walk.into_iter()
            .map(|entry| entry.unwrap().into_path())
            .filter(|path| path.extension().is_some_and(|end| end == extension))
            .map(|path| path.strip_prefix(self.root).unwrap().to_str().unwrap().to_owned())
            .collect()
    }

    fn read(&self, path: &str) -> Value {
        let source = fs::read_to_string(self.root.join(path)).unwrap();
        lexpr::from_str(&source).unwrap_or_else(|error| panic!("cannot parse {path}: {error}"))
    }
}

/// Makes `mrbomb` and `mr_bomb` one name.
fn letters(name: &str) -> String {
    name.replace(['_', '-'], "")
}

fn objects(place: &Value) -> impl Iterator<Item = &Value> {
    children(place, "sector")
}

fn numbers<'a>(list: &'a Value, name: &'a str) -> impl Iterator<Item = u64> {
    children(list, name).filter_map(Value::as_u64)
}

fn text<'a>(list: &'a Value, name: &'a str) -> Option<&'a str> {
    field(list, name)?.as_str()
}

fn field<'a>(list: &'a Value, name: &'a str) -> Option<&'a Value> {
    children(list, name).next()
}

/// What follows `name` in each `(name …)` of `list`.
fn children<'a>(list: &'a Value, name: &'a str) -> impl Iterator<Item = &'a Value> {
    items(list).filter(move |item| tag(item) == name).flat_map(items)
}

/// The symbol that opens a list, or "".
fn tag(list: &Value) -> &str {
    list.as_pair().and_then(|(first, _)| first.as_symbol()).unwrap_or_default()
}

/// What follows the tag.
fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.list_iter().into_iter().flatten().skip(1)
}
