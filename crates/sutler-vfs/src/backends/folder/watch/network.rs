//! Tells whether a folder is on a drive that other machines can change, which the system does not
//! hear of.

use std::path::Path;

#[cfg(any(target_os = "linux", target_os = "macos"))]
#[expect(unsafe_code)]
pub(super) fn is_remote(folder: &Path) -> bool {
    use std::os::unix::ffi::OsStrExt;
    let Ok(path) = std::ffi::CString::new(folder.as_os_str().as_bytes()) else { return false };
    let mut drive = std::mem::MaybeUninit::<libc::statfs>::zeroed();
    // SAFETY: the path ends in a zero, the call writes one `statfs`, and zeros are a valid one.
    let (outcome, drive) =
        unsafe { (libc::statfs(path.as_ptr(), drive.as_mut_ptr()), drive.assume_init()) };
    outcome == 0 && is_shared(&drive)
}

#[cfg(target_os = "linux")]
fn is_shared(drive: &libc::statfs) -> bool {
    const TYPES: [u32; 12] = [
        0x0000_6969, // NFS
        0x0000_517b, // SMB
        0xff53_4d42, // CIFS
        0xfe53_4d42, // SMB 2 and 3
        0x0102_1997, // 9P, as in WSL 2
        0x6573_5546, // FUSE: sshfs, virtiofs and cloud drives
        0x786f_4256, // VirtualBox
        0x00c3_6400, // Ceph
        0x5346_414f, // AFS
        0x6b41_4653, // kAFS
        0x7375_7245, // Coda
        0x0bd0_0bd0, // Lustre
    ];
    // The field's type differs between targets.
    #[allow(clippy::unnecessary_cast)]
    TYPES.contains(&(drive.f_type as u32))
}

#[cfg(target_os = "macos")]
fn is_shared(drive: &libc::statfs) -> bool {
    drive.f_flags & libc::MNT_LOCAL.cast_unsigned() == 0
}

/// A mapped drive's canonical path is that of its share. Not every server tells of changes.
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub(super) fn is_remote(folder: &Path) -> bool {
    use std::path::{Component, Prefix};
    let real = std::fs::canonicalize(folder).unwrap_or_else(|_| folder.into());
    let Some(Component::Prefix(prefix)) = real.components().next() else { return false };
    matches!(prefix.kind(), Prefix::UNC(..) | Prefix::VerbatimUNC(..))
}
