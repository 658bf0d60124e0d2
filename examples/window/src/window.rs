//! A window, and the loop that draws an example in it.

use std::sync::Arc;

use wgpu::CurrentSurfaceTexture::{Suboptimal, Success};
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

use crate::graphics::choose_adapter;
use crate::{Frame, Graphics, Result};

/// What a window shows.
pub trait Example {
    /// Updates it, and draws one frame.
    fn draw(&mut self, frame: &mut Frame);

    /// Takes an event of the mouse, the keyboard or the window.
    fn follow(&mut self, event: &WindowEvent);
}

/// Opens a window, and shows the example that `start` makes until the window is closed.
pub fn run<E: Example>(title: &str, start: impl Fn(&Graphics) -> Result<E>) -> Result<()> {
    let mut app = App { title, start: &start, running: None };
    EventLoop::new()?.run_app(&mut app)?;
    app.running.transpose().map(drop)
}

struct App<'a, E> {
    title: &'a str,
    start: &'a dyn Fn(&Graphics) -> Result<E>,
    running: Option<Result<(E, Screen)>>,
}

impl<E: Example> ApplicationHandler for App<'_, E> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        let open = || {
            let screen = Screen::open(events, self.title)?;
            Ok(((self.start)(&screen.graphics)?, screen))
        };
        if self.running.get_or_insert_with(open).is_err() {
            events.exit();
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(Ok((example, screen))) = &mut self.running else { return };
        match event {
            WindowEvent::CloseRequested => events.exit(),
            WindowEvent::RedrawRequested => screen.draw(example),
            event => example.follow(&event),
        }
    }
}

struct Screen {
    /// None until the surface is configured for its size.
    depth: Option<wgpu::Texture>,
    config: wgpu::SurfaceConfiguration,
    surface: wgpu::Surface<'static>,
    graphics: Graphics,
    window: Arc<Window>,
}

impl Screen {
    fn open(events: &ActiveEventLoop, title: &str) -> Result<Self> {
        let attributes = Window::default_attributes().with_title(title);
        let window = Arc::new(events.create_window(attributes)?);
        let instance = wgpu::Instance::default();
        let surface = instance.create_surface(window.clone())?;
        let adapter = choose_adapter(&instance, Some(&surface))?;
        let mut config = surface
            .get_default_config(&adapter, 1, 1)
            .ok_or("the adapter cannot draw to this window")?;
        config.format = config.format.add_srgb_suffix();
        let graphics = Graphics::open(&adapter, config.format)?;
        Ok(Self { depth: None, config, surface, graphics, window })
    }

    fn draw(&mut self, example: &mut impl Example) {
        self.window.request_redraw();
        let size = <[u32; 2]>::from(self.window.inner_size()).map(|side| side.max(1));
        let depth = match self.depth.take() {
            Some(depth) if size == [depth.width(), depth.height()] => depth,
            _ => {
                [self.config.width, self.config.height] = size;
                self.surface.configure(&self.graphics.device, &self.config);
                self.graphics.depth_buffer(size)
            }
        };
        if let Success(color) | Suboptimal(color) = self.surface.get_current_texture() {
            Frame::draw(&self.graphics, [&color.texture, &depth], |frame| example.draw(frame));
            self.graphics.queue.present(color);
            self.depth = Some(depth);
        }
    }
}
