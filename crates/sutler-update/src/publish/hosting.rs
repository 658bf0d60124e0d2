//! Looks after the releases on a host.

use std::time::Duration;

use super::{Collected, collect, history};
use crate::client::Client;
use crate::release::channel_name;
use crate::{Release, Result};

/// A folder, a bucket or a web server that has releases: to list them, and to delete old ones.
#[derive(Clone, Debug)]
pub struct Host(Client);

impl Host {
    /// For a folder, `s3://BUCKET/PREFIX` with the usual `AWS_` variables or, to list
    /// [releases](Self::releases) alone, a web address.
    pub fn new(address: &str) -> Result<Self> {
        Client::new(address).map(Self)
    }

    /// The names of its channels. A web server cannot say.
    pub fn channels(&self) -> Result<Vec<String>> {
        history::channels(&self.0)
    }

    /// A channel's releases that have not been collected, newest first. No key is asked about them.
    pub fn releases(&self, channel: &str) -> Result<Vec<Release>> {
        let head = history::head(&channel_name(channel)?, &self.0)?;
        history::back_from(head, &self.0).map(|signed| Ok(signed?.manifest.summary())).collect()
    }

    /// Deletes the objects that no channel's latest `keep` releases use. It spares what was uploaded
    /// or was current within `grace`, by the host's clock, which a publisher or a player may be in
    /// the middle of.
    pub fn collect(&self, keep: usize, grace: Duration) -> Result<Collected> {
        let mut collected = Collected::default();
        while !collect::round(&self.0, keep, grace, &mut collected)? {}
        Ok(collected)
    }
}
