//! Shows a 3D file, and follows saves of it and its textures. Drag to turn it, and scroll to zoom.

mod orbit;
mod renderer;
mod window;

use std::path::PathBuf;

use clap::Parser;
use sutler::Assets;
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};

use orbit::Orbit;
use window::Viewer;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Parser)]
struct Options {
    /// A folder or a pack
    source: PathBuf,
    /// A glTF, FBX, COLLADA, OBJ, DirectX or model XML file in it
    scene: String,
}

struct App {
    assets: Assets,
    scene: String,
    viewer: Option<Result<Viewer>>,
}

fn main() {
    if let Err(error) = run(Options::parse()) {
        eprintln!("error: {error}");
        std::process::exit(1);
    }
}

fn run(Options { source, scene }: Options) -> Result<()> {
    let assets = Assets::builder().source(source).watch(true).build()?;
    assets.set_project_setting("vertices", renderer::VERTICES)?;
    let mut app = App { assets, scene, viewer: None };
    EventLoop::new()?.run_app(&mut app)?;
    app.viewer.transpose().map(drop)
}

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if self
            .viewer
            .get_or_insert_with(|| Viewer::open(events, &self.assets, &self.scene))
            .is_err()
        {
            events.exit();
        }
    }

    fn window_event(
        &mut self,
        events: &ActiveEventLoop,
        _: winit::window::WindowId,
        event: WindowEvent,
    ) {
        match (&mut self.viewer, event) {
            (_, WindowEvent::CloseRequested) => events.exit(),
            (Some(Ok(viewer)), WindowEvent::RedrawRequested) => viewer.draw(),
            (Some(Ok(viewer)), event) => viewer.orbit.follow(&event),
            _ => {}
        }
    }
}
