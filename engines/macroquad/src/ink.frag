#version 100
precision mediump float;
uniform sampler2D Texture;
// 1 for the channel that is coverage.
uniform vec4 channel;
// For distances, the pixels between the values 0 and 1; and otherwise 0.
uniform float range;
varying highp vec2 uv;
varying lowp vec4 tint;

void main() {
    vec4 texel = texture2D(Texture, uv);
    float median = clamp(texel.b, min(texel.r, texel.g), max(texel.r, texel.g));
    float coverage = range > 0.0 ? clamp((median - 0.5) * range + 0.5, 0.0, 1.0) : dot(texel, channel);
    gl_FragColor = vec4(tint.rgb, tint.a * coverage);
}
