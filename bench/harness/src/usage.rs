//! What a process has used, by the system's own counts.

use std::time::Instant;

use crate::{Figures, figures, milliseconds, status_bytes};

/// Measures the whole process from its creation.
pub struct Usage {
    counts: Figures,
    started: Instant,
}

impl Usage {
    pub fn start() -> Self {
        Self { counts: counts(), started: Instant::now() }
    }

    /// The peak of memory leaves out `driver_bytes`, which must have been resident throughout.
    pub fn stop(self, driver_bytes: usize) -> Figures {
        let (ms, mut used) = (milliseconds(self.started), counts());
        for (name, count) in &mut used {
            *count -= self.counts[name];
        }
        let peak = (status_bytes("VmHWM:") - driver_bytes as f64) / f64::from(1 << 20);
        used.extend(figures([("ms", ms), ("peak MiB", peak)]));
        used
    }
}

fn counts() -> Figures {
    let io = std::fs::read_to_string("/proc/self/io").unwrap();
    let count = |field| -> f64 {
        io.lines().find_map(|line| line.strip_prefix(field)).unwrap().trim().parse().unwrap()
    };
    // SAFETY: All zeros is a valid `rusage`, and the pointer outlives the call.
    let usage = unsafe {
        let mut usage = std::mem::zeroed::<libc::rusage>();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    let ms = |time: libc::timeval| time.tv_sec as f64 * 1e3 + time.tv_usec as f64 / 1e3;
    figures([
        ("processor ms", ms(usage.ru_utime) + ms(usage.ru_stime)),
        ("faults", usage.ru_minflt as f64),
        ("MB read", count("rchar:") / 1e6),
        ("read calls", count("syscr:")),
    ])
}

/// Adds the bytes that a device was given to the figures of a [`Usage`].
pub fn with_uploads(mut used: Figures, bytes: u64) -> Figures {
    let megabytes = bytes as f64 / 1e6;
    used.extend(figures([("MB uploaded", megabytes), ("faults a MB", used["faults"] / megabytes)]));
    used
}
