//! A list whose members stay in it for as long as they are kept alive elsewhere.

use std::sync::{Arc, Mutex, Weak};

use super::lock;

pub(crate) struct WeakList<T>(Mutex<Vec<Weak<T>>>);

impl<T> WeakList<T> {
    pub(crate) fn join(&self, member: T) -> Arc<T> {
        let member = Arc::new(member);
        let mut members = lock(&self.0);
        members.retain(|member| member.strong_count() > 0);
        members.push(Arc::downgrade(&member));
        member
    }

    pub(crate) fn members(&self) -> Vec<Arc<T>> {
        lock(&self.0).iter().filter_map(Weak::upgrade).collect()
    }
}

impl<T> Default for WeakList<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}
