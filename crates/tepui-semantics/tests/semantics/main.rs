//! What the crate answers, on written programs.

mod access;
mod alias;
mod floats;
mod legality;

use tepui_ir::{Inst, Module, View, text};

fn parse(source: &str) -> Module {
    text::parse(&format!("tir 1\n{source}")).unwrap()
}

/// The instruction called `name`, in whichever function has it.
fn find<'a>(module: &'a Module, name: &str) -> (View<'a>, Inst) {
    let named = |function: View<'a>| {
        let is_it = |&inst: &Inst| {
            module.globals().name_in(function.annotations(inst), None).as_deref() == Some(name)
        };
        function.function().all_insts().find(is_it).map(|inst| (function, inst))
    };
    module.funcs().find_map(|func| named(module.view(func))).expect(name)
}
