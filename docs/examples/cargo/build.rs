//! Optimizes a shader at build time.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use tepui::{Options, spirv};

const SHADER: &str = "../blur.spv";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={SHADER}");
    let words = spirv::words_from_bytes(&fs::read(SHADER)?)?;
    let optimized = tepui::optimize(&words, &Options::default())?;
    let output = Path::new(&env::var("OUT_DIR")?).join("blur.spv");
    Ok(fs::write(output, spirv::bytes_from_words(&optimized))?)
}
