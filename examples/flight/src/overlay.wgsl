struct Point {
    @builtin(position) position: vec4f,
    @location(0) color: vec4f,
}

// A rectangle by its left, top, right and bottom, as shares of the picture. Earlier ones are in front.
@vertex
fn vertex(@builtin(vertex_index) index: u32, @location(3) edges: vec4f, @location(4) color: vec4f) -> Point {
    let corner = array(edges.xy, edges.zy, edges.xw, edges.xw, edges.zy, edges.zw)[index];
    return Point(vec4(corner.x * 2 - 1, 1 - corner.y * 2, 0, 1), color);
}

@fragment
fn fragment(point: Point) -> @location(0) vec4f {
    return point.color;
}
