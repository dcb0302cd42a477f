//! Compiles a shader for a made-up SIMT machine. `docs/backend.md` walks through it.

mod backend;
mod control;
mod emitter;
mod machine;
mod select;
#[cfg(test)]
mod simulator;
#[cfg(test)]
mod tests;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: loom SHADER.spv")?;
    let words = tepui::spirv::words_from_bytes(&std::fs::read(path)?)?;
    let mut program = backend::compile(tepui::spirv::read(&words)?)?;
    for machine::Instr(to, code, args) in program.code.drain(..) {
        println!("{to:?} = {code:?} {args:?}");
    }
    println!("{program:?}");
    Ok(())
}
