//! The few calls of PhysicsFS that read a file, from the system's library.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::Path;
use std::ptr::null;

#[link(name = "physfs")]
unsafe extern "C" {
    fn PHYSFS_init(program: *const c_char) -> c_int;
    fn PHYSFS_isInit() -> c_int;
    fn PHYSFS_permitSymbolicLinks(allow: c_int);
    fn PHYSFS_mount(archive: *const c_char, at: *const c_char, append: c_int) -> c_int;
    fn PHYSFS_openRead(path: *const c_char) -> *mut c_void;
    fn PHYSFS_fileLength(file: *mut c_void) -> i64;
    fn PHYSFS_readBytes(file: *mut c_void, into: *mut u8, len: u64) -> i64;
    fn PHYSFS_close(file: *mut c_void) -> c_int;
}

pub fn mount(archive: &Path) {
    let archive = CString::new(archive.to_str().unwrap()).unwrap();
    // SAFETY: the string is valid, and the nulls are allowed.
    unsafe {
        assert!(PHYSFS_isInit() != 0 || PHYSFS_init(null()) != 0);
        // Its faster setting: otherwise it looks at every folder of a path.
        PHYSFS_permitSymbolicLinks(1);
        assert_ne!(PHYSFS_mount(archive.as_ptr(), null(), 1), 0);
    }
}

pub fn read(path: &CStr) -> Vec<u8> {
    // SAFETY: the file is open while it is used, and the length is set once the bytes are there.
    unsafe {
        let file = PHYSFS_openRead(path.as_ptr());
        assert!(!file.is_null());
        let len = PHYSFS_fileLength(file);
        let mut bytes = Vec::with_capacity(len as usize);
        assert_eq!(PHYSFS_readBytes(file, bytes.as_mut_ptr(), len as u64), len);
        bytes.set_len(len as usize);
        PHYSFS_close(file);
        bytes
    }
}
