//! Writes generated programs to a folder, for other tools to read or run.
//!
//! Each seed gives `SEED.spv`, a file for each buffer, and `SEED.flags`, which has the flags that
//! `tepui run` takes for it in that folder.

use std::error::Error;
use std::fs;
use std::path::PathBuf;

use clap::Parser;
use tepui_smith::{Choices, Program};

#[derive(Parser)]
struct Arguments {
    /// Where the files go
    folder: PathBuf,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    from: u64,
    /// How many programs to write
    #[arg(long, default_value_t = 100)]
    seeds: u64,
}

fn main() -> Result<(), Box<dyn Error>> {
    let Arguments { folder, from, seeds } = Arguments::parse();
    fs::create_dir_all(&folder)?;
    for seed in (0..seeds).map(|offset| from.wrapping_add(offset)) {
        let Program { module, dispatch, .. } = Program::generate(&mut Choices::from_seed(seed));
        let words = tepui_spirv::write(&module)?;
        fs::write(folder.join(format!("{seed}.spv")), tepui_spirv::bytes_from_words(&words))?;
        let [x, y, z] = dispatch.groups;
        let mut flags =
            format!("--entry main --groups {x},{y},{z} --subgroup-size {}", dispatch.subgroup_size);
        for (binding, bytes) in &dispatch.buffers {
            let file = format!("{seed}.{}.bin", binding.to_string().replace(':', "."));
            fs::write(folder.join(&file), bytes)?;
            flags += &format!(" --buffer {binding}={file}");
        }
        if !dispatch.push_constants.is_empty() {
            fs::write(folder.join(format!("{seed}.push.bin")), &dispatch.push_constants)?;
            flags += &format!(" --push-constants {seed}.push.bin");
        }
        for (id, bits) in &dispatch.specialization {
            flags += &format!(" --spec {id}={bits}");
        }
        fs::write(folder.join(format!("{seed}.flags")), flags + "\n")?;
    }
    Ok(())
}
