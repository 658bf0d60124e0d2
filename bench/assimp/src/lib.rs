//! The system's assimp, as a peer of the suites that load 3D files.

use std::ffi::{CString, c_char, c_uint, c_void};
use std::path::Path;

pub const TANGENTS: c_uint = 0x1;
pub const JOIN_VERTICES: c_uint = 0x2;
pub const TRIANGULATE: c_uint = 0x8;
pub const NORMALS: c_uint = 0x40;
/// Keeps the four joints that move a vertex most.
pub const LIMIT_JOINTS: c_uint = 0x200;

/// What a file's meshes have in all.
#[derive(Default)]
pub struct Counts {
    pub vertices: usize,
    pub faces: usize,
}

/// The starts of assimp's structs.
#[repr(C)]
struct AiScene {
    flags: c_uint,
    root: *const c_void,
    mesh_count: c_uint,
    meshes: *const *const AiMesh,
}

#[repr(C)]
struct AiMesh {
    primitive_types: c_uint,
    vertex_count: c_uint,
    face_count: c_uint,
}

#[link(name = "assimp")]
unsafe extern "C" {
    fn aiImportFile(path: *const c_char, steps: c_uint) -> *const AiScene;
}

/// Loads a file with some of the steps above, and keeps it in memory.
pub fn import(path: &Path, steps: c_uint) -> Option<Counts> {
    let path = CString::new(path.to_str()?).ok()?;
    let mut counts = Counts::default();
    // SAFETY: the string is valid, and a scene that is not null has that many meshes.
    unsafe {
        let scene = aiImportFile(path.as_ptr(), steps).as_ref()?;
        for at in 0..scene.mesh_count as usize {
            let mesh = &**scene.meshes.add(at);
            counts.vertices += mesh.vertex_count as usize;
            counts.faces += mesh.face_count as usize;
        }
    }
    Some(counts)
}
