// A separable blur with a vignette. blur.spv is this file after `glslangValidator -V`.
#version 450
#extension GL_EXT_control_flow_attributes : require

layout(set = 0, binding = 0) uniform sampler2D scene;
layout(push_constant) uniform Settings { vec2 direction; float vignette; } settings;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

float weight(int tap) {
    if (tap == 0) return 0.4;
    return abs(tap) == 1 ? 0.24 : 0.06;
}

float darkening(vec2 at) {
    vec2 offset = at - vec2(0.5);
    return 1.0 - settings.vignette * dot(offset, offset);
}

void main() {
    vec3 sum = vec3(0.0);
    [[unroll]] for (int tap = -2; tap <= 2; ++tap) {
        sum += weight(tap) * texture(scene, uv + float(tap) * settings.direction).rgb;
    }
    colour = vec4(sum * darkening(uv), 1.0);
}
