layout(set = 0, binding = 0) uniform Settings {
    mat4 transform;
    float distance_range;
};
layout(set = 0, binding = 1) uniform texture2D page;
layout(set = 0, binding = 2) uniform sampler linear_sampler;

layout(location = 0) in vec2 corner_uv;
layout(location = 1) in vec4 corner_color;
layout(location = 0) out vec4 result;

void main() {
    vec2 at = corner_uv * vec2(textureSize(sampler2D(page, linear_sampler), 0));
    vec2 texels_per_pixel = vec2(length(dFdx(at)), length(dFdy(at)));
    vec3 texel = texture(sampler2D(page, linear_sampler), corner_uv).rgb;
    float coverage = msdf_coverage(texel, texels_per_pixel, distance_range);
    result = vec4(corner_color.rgb, corner_color.a * coverage);
}
