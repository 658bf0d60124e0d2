#version 100
attribute vec3 position;
attribute vec2 texcoord;
attribute vec4 color0;
uniform mat4 Model;
uniform mat4 Projection;
varying highp vec2 uv;
varying lowp vec4 tint;

void main() {
    uv = texcoord;
    tint = color0 / 255.0;
    gl_Position = Projection * (Model * vec4(position, 1.0));
}
