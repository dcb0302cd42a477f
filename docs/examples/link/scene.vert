// Serves several fragment shaders, so it computes more than each of them needs.
#version 450

layout(location = 0) in vec3 position;
layout(location = 0) out float shade;
layout(location = 1) out float fog;
layout(location = 2) out float opacity;

void main() {
    gl_Position = vec4(position, 1.0);
    shade = position.y;
    fog = exp(-length(position));
    opacity = 1.0;
}
