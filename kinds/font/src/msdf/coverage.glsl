// How much of a pixel the glyph covers.
float msdf_coverage(vec3 texel, vec2 texels_per_pixel, float range) {
    float median = max(min(texel.r, texel.g), min(max(texel.r, texel.g), texel.b));
    // Under one pixel of range, the outside would never be wholly clear.
    float pixels = max(2.0 * range / max(texels_per_pixel.x + texels_per_pixel.y, 0.0001), 1.0);
    return clamp((median - 0.5) * pixels + 0.5, 0.0, 1.0);
}
