#version 450

layout(set = 0, binding = 0) uniform Settings {
    mat4 transform;
    float distance_range;
};

layout(location = 0) in vec2 position;
layout(location = 1) in vec2 uv;
layout(location = 2) in vec4 color;
layout(location = 0) out vec2 corner_uv;
layout(location = 1) out vec4 corner_color;

void main() {
    gl_Position = transform * vec4(position, 0.0, 1.0);
    corner_uv = uv;
    corner_color = color;
}
