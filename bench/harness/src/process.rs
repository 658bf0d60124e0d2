//! Runs a program, and gives what it cost.

use std::io::read_to_string;
use std::process::{Command, Stdio};

pub struct Finished {
    pub output: String,
    /// On all of its threads, in the program and in the kernel.
    pub processor_seconds: f64,
    pub peak_bytes: f64,
}

#[expect(clippy::zombie_processes, reason = "wait4 waits for it")]
pub fn run(command: &mut Command) -> Finished {
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let output = read_to_string(child.stdout.take().unwrap()).unwrap();
    // SAFETY: All zeros is a valid `rusage`, and both pointers outlive the call.
    let (status, usage) = unsafe {
        let (mut status, mut usage) = (0, std::mem::zeroed::<libc::rusage>());
        libc::wait4(child.id() as i32, &mut status, 0, &mut usage);
        (status, usage)
    };
    assert_eq!(status, 0, "{command:?} failed: {output}");
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let processor_seconds = seconds(usage.ru_utime) + seconds(usage.ru_stime);
    Finished { output, processor_seconds, peak_bytes: usage.ru_maxrss as f64 * 1024.0 }
}
