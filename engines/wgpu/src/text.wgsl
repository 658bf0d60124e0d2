// This follows Sutler's own program for distance fields, and uses its `msdf_coverage`.

@group(0) @binding(0) var glyphs: texture_2d<f32>;
@group(0) @binding(1) var glyph_sampler: sampler;

struct Point {
    @builtin(position) position: vec4<f32>,
    @location(0) uv: vec2<f32>,
    @location(1) color: vec4<f32>,
    // The channel to take, or -1; and the range of distances, or 0.
    @location(2) @interpolate(flat, either) ink: vec2<f32>,
}

@vertex
fn glyph_vertex(
    @builtin(vertex_index) index: u32,
    @location(0) edges: vec4<f32>,
    @location(1) uv: vec4<f32>,
    @location(2) color: vec4<f32>,
    @location(3) ink: vec2<f32>,
) -> Point {
    let corner = vec2(f32(index & 1u), f32(index >> 1u));
    return Point(vec4(mix(edges.xy, edges.zw, corner), 0.0, 1.0), mix(uv.xy, uv.zw, corner), color, ink);
}

@fragment
fn glyph_fragment(point: Point) -> @location(0) vec4<f32> {
    let at = point.uv * vec2<f32>(textureDimensions(glyphs));
    let texels_per_pixel = vec2(length(dpdx(at)), length(dpdy(at)));
    let texel = textureSample(glyphs, glyph_sampler, point.uv);
    if point.ink.y > 0.0 {
        return point.color * vec4(vec3(1.0), msdf_coverage(texel.rgb, texels_per_pixel, point.ink.y));
    }
    if point.ink.x >= 0.0 {
        return point.color * vec4(vec3(1.0), texel[u32(point.ink.x)]);
    }
    return point.color * texel;
}
