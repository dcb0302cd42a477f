//! Writes out the shader that the build script optimized. A renderer would hand it to Vulkan.

use std::io::{self, Write};

const BLUR: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/blur.spv"));

fn main() -> io::Result<()> {
    io::stdout().write_all(BLUR)
}
