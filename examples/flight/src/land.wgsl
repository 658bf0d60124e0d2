@group(0) @binding(0) var color_map: texture_2d<f32>;
@group(0) @binding(1) var color_sampler: sampler;

const TO_SUN = vec3(0.62, 0.62, 0.48);

struct Point {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
    @location(1) light: f32,
    // Its colour, and the share of the range that the point is away.
    @location(2) haze: vec4f,
    // The level's colour, and the column of pixels from which it shows.
    @location(3) tint: vec4f,
}

@vertex
fn vertex(
    @location(0) position: vec3f, @location(1) normal: vec3f, @location(2) uv: vec2f,
    @location(3) clip_x: vec4f, @location(4) clip_y: vec4f, @location(5) clip_z: vec4f, @location(6) clip_w: vec4f,
    @location(7) uv_transform: vec4f, @location(8) haze: vec4f, @location(9) tint: vec3f, @location(10) tinted_from: f32,
) -> Point {
    let clip = mat4x4(clip_x, clip_y, clip_z, clip_w) * vec4(position, 1);
    // The ground's normals point up, for which this is 1.
    let light = 0.35 + 0.65 * max(dot(normal, TO_SUN), 0) / TO_SUN.y;
    let true_uv = uv * uv_transform.xy + uv_transform.zw;
    return Point(clip, true_uv, light, vec4(haze.rgb, clip.w / haze.w), vec4(tint, tinted_from));
}

@fragment
fn fragment(point: Point) -> @location(0) vec4f {
    var color = textureSample(color_map, color_sampler, point.uv).rgb * point.light;
    if point.position.x >= point.tint.w {
        let brightness = dot(color, vec3(0.3, 0.6, 0.1));
        color = mix(color, point.tint.rgb * sqrt(brightness) * 1.2, 0.8);
    }
    return vec4(mix(color, point.haze.rgb, min(pow(point.haze.w * 1.05, 3.0) + point.haze.w * 0.1, 1)), 1);
}
