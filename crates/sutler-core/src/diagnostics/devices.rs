//! Where a monitor finds what a manager's devices publish. Only those two know its type.

use std::any::Any;
use std::sync::{Arc, Weak};

#[derive(Default)]
pub(crate) struct PublishedDevices {
    devices: Vec<Weak<dyn Any + Send + Sync>>,
    last_id: u64,
}

impl PublishedDevices {
    pub(crate) fn all<T: Any + Send + Sync>(&self) -> Vec<Arc<T>> {
        self.devices.iter().filter_map(|device| device.upgrade()?.downcast().ok()).collect()
    }

    /// `make` is given the device's id. It is listed for as long as the result lives.
    pub(crate) fn add<T: Any + Send + Sync>(&mut self, make: impl FnOnce(u64) -> T) -> Arc<T> {
        self.last_id += 1;
        let published = Arc::new(make(self.last_id));
        self.devices.retain(|device| device.strong_count() > 0);
        self.devices.push(Arc::downgrade(&published) as _);
        published
    }
}
