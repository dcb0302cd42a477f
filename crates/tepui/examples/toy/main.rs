//! Compiles a SPIR-V file for a made-up machine, and lists the code. `docs/backend.md` walks
//! through it.

mod backend;
mod machine;
#[cfg(test)]
mod simulator;
#[cfg(test)]
mod tests;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: toy SHADER.spv")?;
    let words = tepui::spirv::words_from_bytes(&std::fs::read(path)?)?;
    let module = tepui::spirv::read(&words)?;
    for (at, instr) in backend::compile(module)?.iter().enumerate() {
        println!("{at:3}  {instr:?}");
    }
    Ok(())
}
