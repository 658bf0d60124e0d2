struct Settings {
    transform: mat4x4<f32>,
    distance_range: f32,
}

@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var page: texture_2d<f32>;
@group(0) @binding(2) var linear_sampler: sampler;

struct Corner {
    @builtin(position) position: vec4<f32>,
    @location(0) uv: vec2<f32>,
    @location(1) color: vec4<f32>,
}

// How much of a pixel the glyph covers.
fn msdf_coverage(texel: vec3<f32>, texels_per_pixel: vec2<f32>, range: f32) -> f32 {
    let median = max(min(texel.r, texel.g), min(max(texel.r, texel.g), texel.b));
    // Under one pixel of range, the outside would never be wholly clear.
    let pixels = max(2.0 * range / max(texels_per_pixel.x + texels_per_pixel.y, 0.0001), 1.0);
    return clamp((median - 0.5) * pixels + 0.5, 0.0, 1.0);
}

@vertex
fn vertex(
    @location(0) position: vec2<f32>,
    @location(1) uv: vec2<f32>,
    @location(2) color: vec4<f32>,
) -> Corner {
    return Corner(settings.transform * vec4(position, 0.0, 1.0), uv, color);
}

@fragment
fn fragment(corner: Corner) -> @location(0) vec4<f32> {
    let at = corner.uv * vec2<f32>(textureDimensions(page));
    let texels_per_pixel = vec2(length(dpdx(at)), length(dpdy(at)));
    let texel = textureSample(page, linear_sampler, corner.uv).rgb;
    let coverage = msdf_coverage(texel, texels_per_pixel, settings.distance_range);
    return vec4(corner.color.rgb, corner.color.a * coverage);
}
