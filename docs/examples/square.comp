// Replaces each number of a buffer with its square.
#version 450
#define SQUARE(x) \
    ((x) * (x))

layout(local_size_x = 4) in;
layout(set = 0, binding = 0) buffer Data { uint numbers[]; };

void main() {
    uint at = gl_GlobalInvocationID.x;
    numbers[at] = SQUARE(numbers[at]);
}
