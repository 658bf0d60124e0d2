//! Well-known formats of models that nothing here reads, so that a build can name their files.

/// See [`BuildHints::foreign_formats`](sutler_core::cook::BuildHints::foreign_formats).
pub(super) const FORMATS: &[(&str, &[&str], &str)] = &[
    ("3D Studio", &["3ds"], "glb"),
    ("3ds Max", &["max"], "glb"),
    ("3MF", &["3mf"], "glb"),
    ("Alembic", &["abc"], "glb"),
    ("Blender", &["blend"], "glb"),
    ("Blitz3D", &["b3d"], "glb"),
    ("Cinema 4D", &["c4d"], "glb"),
    ("DXF", &["dxf"], "glb"),
    ("id Tech", &["md2", "md3", "md5mesh", "md5anim"], "glb"),
    ("Inter-Quake", &["iqm"], "glb"),
    ("LightWave", &["lwo", "lws"], "glb"),
    ("MagicaVoxel", &["vox"], "glb"),
    ("Maya", &["ma", "mb"], "glb"),
    ("MikuMikuDance", &["pmx"], "glb"),
    ("MilkShape", &["ms3d"], "glb"),
    ("PLY", &["ply"], "glb"),
    ("SketchUp", &["skp"], "glb"),
    ("STL", &["stl"], "glb"),
    ("USD", &["usd", "usda", "usdc", "usdz"], "glb"),
    ("VRML or X3D", &["wrl", "x3d"], "glb"),
    ("ZBrush", &["ztl"], "glb"),
];
