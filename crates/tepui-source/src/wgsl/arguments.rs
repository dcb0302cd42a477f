//! Refuses a pointer to a part of a variable as an argument. That takes WGSL's extension
//! `unrestricted_pointer_parameters`, which naga lacks: its validator lets it by, and its writer
//! panics.

use naga::{Expression, Function, Statement, TypeInner};
use tepui_ir::Error;

use super::errors;
use super::statements::{functions, visit};

pub(super) fn check(text: &str, source: &mut naga::Module) -> Result<(), Error> {
    let mut parts = Vec::new();
    for Function { body, expressions, .. } in functions(source) {
        visit(body, &mut |statement| {
            let Statement::Call { function, arguments, .. } = statement else { return };
            for (index, &argument) in arguments.iter().enumerate() {
                if let Expression::Access { .. } | Expression::AccessIndex { .. } =
                    expressions[argument]
                {
                    parts.push((*function, index, expressions.get_span(argument)));
                }
            }
        });
    }
    for (callee, index, span) in parts {
        let ty = source.functions[callee].arguments[index].ty;
        if matches!(source.types[ty].inner, TypeInner::Pointer { .. }) {
            let cause = "a pointer argument must point to a whole variable; copy this part to one";
            return Err(errors::within(text, Some(span), cause.into()));
        }
    }
    Ok(())
}
