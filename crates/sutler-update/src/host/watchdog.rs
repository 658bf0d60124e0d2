//! Ends a reply that keeps coming and yields nothing, such as a redirect's endless body or endless
//! trailers. The HTTP client reads those inside one call, where no other limit is looked at.

use std::cell::Cell;
use std::time::{Duration, Instant};

use ureq::unversioned::transport::{Buffers, ConnectionDetails, Connector, NextTimeout, Transport};
use ureq::{Error, Timeout};

thread_local! {
    /// When this thread began to listen for what it has not got yet, and for how long it will.
    static LISTENING: Cell<(Option<Instant>, Duration)> = const { Cell::new((None, Duration::MAX)) };
}

/// Allows the next call on this thread so long to listen.
pub(crate) fn allow(time: Duration) {
    LISTENING.set((None, time));
}

#[derive(Debug)]
pub(super) struct Watchdog;

#[derive(Debug)]
pub(super) struct Watched<T>(T);

impl<T: Transport> Connector<T> for Watchdog {
    type Out = Watched<T>;

    fn connect(
        &self,
        _: &ConnectionDetails<'_>,
        chained: Option<T>,
    ) -> Result<Option<Watched<T>>, Error> {
        Ok(chained.map(Watched))
    }
}

impl<T: Transport> Transport for Watched<T> {
    fn buffers(&mut self) -> &mut dyn Buffers {
        self.0.buffers()
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        allow(LISTENING.get().1);
        self.0.transmit_output(amount, timeout)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        let (since, max_time) = LISTENING.get();
        let since = since.unwrap_or_else(Instant::now);
        LISTENING.set((Some(since), max_time));
        if since.elapsed() > max_time {
            Err(Error::Timeout(Timeout::RecvBody))
        } else {
            self.0.await_input(timeout)
        }
    }

    fn is_open(&mut self) -> bool {
        self.0.is_open()
    }

    fn is_tls(&self) -> bool {
        self.0.is_tls()
    }
}
