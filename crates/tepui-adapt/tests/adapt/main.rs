//! What each pass does to shaders from a real front end. Every result has to pass `spirv-val`.

mod code;
mod declarations;
mod descriptors;

use tepui_interp::{Binding, Dispatch};
use tepui_ir::Error;
use tepui_opt::{Options, PassKind, sequence};
use tepui_pass::{FunctionPass, Pass, Pipeline};
use tepui_testing::{compile, disassemble, validate};

fn whole(pass: impl Pass + 'static) -> Pipeline {
    Pipeline::new().pass(pass)
}

fn each(pass: impl FunctionPass + 'static) -> Pipeline {
    Pipeline::new().each_function(pass)
}

fn promoted() -> Pipeline {
    sequence(&[PassKind::Inline, PassKind::VarsToSsa], &Options::default())
}

fn glsl(stage: &str, source: &str) -> Vec<u32> {
    compile(&format!("in.{stage}"), &format!("#version 460\n{source}"), &[])
}

fn try_apply(words: &[u32], pipeline: &Pipeline) -> Result<Vec<u32>, Error> {
    let mut module = tepui_spirv::read(words)?;
    pipeline.run(&mut module)?;
    tepui_verify::verify(&module).unwrap();
    tepui_spirv::write(&module).inspect(|words| validate(words))
}

fn apply(words: &[u32], pipeline: &Pipeline) -> Vec<u32> {
    try_apply(words, pipeline).unwrap()
}

/// Checks that the listing of `words` has each of `parts`, and none that starts with `!`.
#[track_caller]
fn expect(words: &[u32], parts: &[&str]) {
    let text = disassemble(words);
    for part in parts {
        let (wanted, part) = part.strip_prefix('!').map_or((true, *part), |part| (false, part));
        assert_eq!(text.contains(part), wanted, "`{part}` in:\n{text}");
    }
}

/// What a compute shader makes of the buffer at binding 0.
fn run(words: &[u32], buffer: &[u32]) -> Vec<u32> {
    let mut dispatch = Dispatch::default();
    dispatch.buffers.insert(Binding::new(0, 0), tepui_testing::bytes(buffer));
    tepui_interp::run(&tepui_spirv::read(words).unwrap(), &mut dispatch).unwrap();
    tepui_testing::words(&dispatch.buffers[&Binding::new(0, 0)])
}
