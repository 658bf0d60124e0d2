//! Stands in for a team's cache without the `shared-cache` feature, when there can be none.

use std::collections::HashSet;
use std::path::PathBuf;

use super::cache::Attachments;
use crate::Finding;

pub(super) enum Shared {}

impl Shared {
    pub(super) fn new(_: &str) -> sutler::Result<Self> {
        Err(sutler::Error::new(sutler::ErrorKind::Unsupported, "the `shared-cache` feature is off"))
    }

    pub(super) fn name(&self) -> String {
        match *self {}
    }

    pub(super) fn has_had(&self, _: HashSet<String>) {
        match *self {}
    }

    pub(super) fn fetch(&self, _: &str) -> Option<(Vec<u8>, Attachments)> {
        match *self {}
    }

    pub(super) fn offer(&self, _: &str, _: Vec<u8>, _: Vec<(String, PathBuf)>) {
        match *self {}
    }

    pub(super) fn finish(&self, _: bool) -> (HashSet<String>, Option<Finding>) {
        match *self {}
    }
}
