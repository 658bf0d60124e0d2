//! wgpu on whatever Vulkan the machine has. The figures of memory include the driver's.

use harness::Figures;
use harness::usage::Usage;
use sutler_wgpu::{GpuTexture, Wgpu};

use crate::backend::Backend;

pub struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
}

impl Gpu {
    pub fn new() -> Self {
        let instance = wgpu::Instance::default();
        let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
        let required_features = adapter.features() & Wgpu::FEATURES;
        let descriptor = wgpu::DeviceDescriptor { required_features, ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
        Self { device, queue }
    }
}

impl Backend for Gpu {
    type Engine = Wgpu;

    fn engine(&self) -> Wgpu {
        Wgpu::new(&self.device, &self.queue)
    }

    fn levels(object: &GpuTexture) -> u32 {
        if object.is_placeholder() { 0 } else { object.texture().mip_level_count() }
    }

    fn submit(&self) {
        self.queue.submit([]);
    }

    fn finish(&self, usage: Usage) -> Figures {
        self.submit();
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        usage.stop(0)
    }
}
