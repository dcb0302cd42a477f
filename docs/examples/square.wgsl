// Replaces each number of a buffer with its square.
@group(0) @binding(0) var<storage, read_write> numbers: array<u32>;

fn square(x: u32) -> u32 {
    return x * x;
}

@compute @workgroup_size(4)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    numbers[id.x] = square(numbers[id.x]);
}
