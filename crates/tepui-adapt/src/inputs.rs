//! Cuts the elements that nothing reads off the end of a vertex shader's input arrays.
//!
//! ```text
//! in weights[8]; use(weights[1])      =>      in weights[2]; use(weights[1])
//! ```
//!
//! Other stages keep theirs, which have to match the outputs of the stage before.

use tepui_ir::spv::{Decoration, ExecutionModel, StorageClass};
use tepui_ir::{Error, Global, Module, Op, Table};
use tepui_pass::{Context, Pass};

use crate::code;

/// Shortens the input arrays of vertex shaders to the elements that they use.
#[derive(Clone, Debug)]
pub struct ShortenInputs;

impl Pass for ShortenInputs {
    fn name(&self) -> &str {
        "shorten-inputs"
    }

    fn run(&self, module: &mut Module, _: &mut Context<'_>) -> Result<(), Error> {
        if module.entry_points().iter().any(|entry| entry.model != ExecutionModel::Vertex) {
            return Ok(());
        }
        let mut last_used: Table<Global, u64> = Table::new();
        for function in module.funcs().map(|func| module.view(func)) {
            for def in function.all_insts().map(|inst| function.def(inst)) {
                let index = def
                    .operands
                    .get(1)
                    .filter(|_| def.op.is_chain())
                    .and_then(|&index| function.globals().bits(index));
                for global in def.operands.iter().filter_map(|operand| operand.as_global()) {
                    last_used[global] = last_used[global].max(index.unwrap_or(u64::MAX));
                }
            }
        }
        let globals = module.globals_mut();
        for input in code::variables(globals) {
            let ty = globals.ty(input);
            if globals.storage_class(ty) == Some(StorageClass::Input)
                && globals.op(input) == Op::Variable
                && globals.decoration(input, Decoration::BuiltIn).is_none()
                && let Some(array) = globals.pointee(ty)
                && let Some((element, length)) =
                    globals.element(array).zip(globals.member_count(array))
                && last_used[input] < u64::from(length) - 1
            {
                let shorter = globals.array_type(element, last_used[input] as u32 + 1);
                code::redefine(globals, input, shorter);
            }
        }
        Ok(())
    }
}
