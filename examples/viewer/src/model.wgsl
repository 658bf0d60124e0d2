@group(0) @binding(0) var color_map: texture_2d<f32>;
@group(0) @binding(1) var color_sampler: sampler;

struct Point {
    @builtin(position) position: vec4f,
    @location(0) normal: vec3f,
    @location(1) uv: vec2f,
    @location(2) color: vec4f,
    // How much the map counts, the least alpha that is drawn, and -1 if the mesh is mirrored.
    @location(3) options: vec3f,
}

@vertex
fn vertex(
    @location(0) position: vec3f, @location(1) normal: vec3f, @location(2) uv: vec2f,
    @location(3) clip_x: vec4f, @location(4) clip_y: vec4f, @location(5) clip_z: vec4f, @location(6) clip_w: vec4f,
    @location(7) normal_x: vec3f, @location(8) normal_y: vec3f, @location(9) normal_z: vec3f,
    @location(10) color: vec4f, @location(11) options: vec3f, @location(12) uv_transform: vec4f,
) -> Point {
    let clip = mat4x4(clip_x, clip_y, clip_z, clip_w) * vec4(position, 1);
    let true_uv = uv * uv_transform.xy + uv_transform.zw;
    return Point(clip, mat3x3(normal_x, normal_y, normal_z) * normal, true_uv, color, options);
}

@fragment
fn fragment(point: Point, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    let color = point.color * mix(vec4(1), textureSample(color_map, color_sampler, point.uv), point.options.x);
    if color.a < point.options.y {
        discard;
    }
    let normal = normalize(select(-point.normal, point.normal, is_front == (point.options.z > 0)));
    return vec4(color.rgb * (0.25 + 0.75 * max(dot(normal, normalize(vec3(0.3, 0.5, 1.0))), 0.0)), 1);
}
