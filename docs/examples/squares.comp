// Sums of squares. squares.spv is this file after `glslangValidator -V -g`, in this folder.
#version 450

layout(local_size_x = 8) in;
layout(constant_id = 0) const uint TERMS = 4;
layout(constant_id = 1) const bool HALVE = false;
layout(set = 0, binding = 0) readonly buffer Input { uint starts[]; };
layout(set = 0, binding = 1) writeonly buffer Output { uint sums[]; };

uint square(uint x) {
    return x * x;
}

void main() {
    uint at = gl_GlobalInvocationID.x;
    uint sum = 0;
    for (uint term = 0; term < TERMS; ++term) {
        sum += square(starts[at] + term);
    }
    sums[at] = HALVE ? sum / 2 : sum;
}
