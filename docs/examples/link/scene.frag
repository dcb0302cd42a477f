#version 450

layout(location = 0) in float shade;
layout(location = 1) in float fog;
layout(location = 2) in float opacity;
layout(location = 0) out vec4 colour;

void main() {
    colour = vec4(shade);
    if (opacity < 1.0) {
        colour *= fog;
    }
}
