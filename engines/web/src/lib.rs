//! Loads every image of a fetched pack, a little in each frame, for `page/main.js` to draw.

use sutler::vfs::{Glob, OpenOptions, Path, Store};
use sutler::{Assets, Bitmap, Priority, Request};
use wasm_bindgen::Clamped;
use wasm_bindgen::prelude::*;

/// A pack's images, on their way to the page.
#[wasm_bindgen]
pub struct Gallery {
    assets: Assets,
    loading: Vec<(Path, Request<Bitmap>)>,
}

#[wasm_bindgen]
impl Gallery {
    /// Mounts the bytes of a pack, and asks for its images. `families` names the block formats that
    /// the GPU takes.
    #[wasm_bindgen(constructor)]
    pub fn new(pack: Vec<u8>, families: Vec<String>) -> Result<Self, JsError> {
        let pack = Store::from_bytes("game.pak", pack, &OpenOptions::new())?;
        let assets = Assets::builder().mount(pack).build()?;
        assets.set_project_setting("device_formats", &families.join(","))?;
        let mut loading = Vec::new();
        for file in assets.tree().glob(&Glob::new("*.{png,jpg,tga,bmp,webp}")?) {
            let path = file?.path().clone();
            let request = assets.request(&path, Priority::NORMAL);
            loading.push((path, request));
        }
        Ok(Self { assets, loading })
    }

    /// Call this once a frame. A browser has no workers, so the loads run here.
    pub fn update(&self) {
        self.assets.update();
    }

    /// Takes an image that has loaded, or throws the error of one that has failed.
    pub fn take(&mut self) -> Result<Option<Picture>, JsError> {
        let done = self.loading.extract_if(.., |(_, request)| request.is_done()).next();
        let Some((path, request)) = done else { return Ok(None) };
        let bitmap = request.wait()?;
        let bitmap = bitmap.read();
        let rgba = Clamped(bitmap.try_to_rgba8()?.to_vec());
        Ok(Some(Picture { path: path.to_string(), width: bitmap.width(), rgba }))
    }

    /// How many images are yet to be taken.
    #[wasm_bindgen(getter)]
    pub fn remaining(&self) -> usize {
        self.loading.len()
    }
}

/// An image, as a canvas takes it.
#[wasm_bindgen(getter_with_clone)]
pub struct Picture {
    /// Where it is in the pack.
    pub path: String,
    /// In pixels.
    pub width: u32,
    /// Its rows, from the top.
    pub rgba: Clamped<Vec<u8>>,
}
