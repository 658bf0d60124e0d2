// The image's own value for a sample. `sampling` is the texture's `GpuTexture::sampling_index`.
// A normal's parts run from 0 to 1, as in a normal map's file.
fn sutler_unpack(texel: vec4f, sampling: u32) -> vec4f {
    if sampling == 0u {
        return texel;
    }
    if sampling == 1u {
        return vec4(texel.rrr, 1);
    }
    let stored = select(texel.rg, texel.ga, sampling == 3u);
    let xy = stored * 2 - 1;
    return vec4(stored, sqrt(max(1 - dot(xy, xy), 0)) * 0.5 + 0.5, 1);
}
