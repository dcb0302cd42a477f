//! Finds the GLSL that naga accepts but compiles wrongly:
//!
//! - It always evaluates the right side of `&&` and `||`.
//! - It evaluates the target of `+=`, `++` and their like twice.
//! - Its `continue` skips the test of a `do` loop.
//!
//! The search is by tokens, and errs towards refusing.

use std::collections::HashSet;

use naga::valid::{GlobalUse, ModuleInfo};
use pp_rs::pp::Preprocessor;
use pp_rs::token::{Punct, TokenValue};
use tepui_ir::Error;

use crate::errors;

/// What is known within one pair of brackets.
#[derive(Clone, Copy, Default)]
struct Level {
    /// The brackets are on the right side of `&&` or `||`.
    is_guarded: bool,
    /// Such a side has begun within them.
    has_guard: bool,
    has_effect: bool,
    /// The current operand follows a `++` or `--`, or has an index with a side effect.
    is_stepped: bool,
    has_effect_in_index: bool,
    /// They hold the header of a `for` or a `while`.
    is_loop_header: bool,
    /// The innermost loop may be a `do`.
    is_in_do: bool,
}

/// What came just before a token, as far as it tells what a bracket is for.
#[derive(Clone, Copy, PartialEq)]
enum Previous {
    Do,
    LoopKeyword,
    LoopHeader,
    Other,
}

/// Says whether an index stands on the right side of `&&` or `||`, and so may be out of bounds
/// where the source has made sure that it is not.
pub(crate) fn check(text: &str, module: &naga::Module, info: &ModuleInfo) -> Result<bool, Error> {
    use Punct as P;
    let with_effects = functions_with_effects(module, info);
    let (mut outer, mut level, mut previous) = (Vec::new(), Level::default(), Previous::Other);
    let mut has_guarded_index = false;
    for token in Preprocessor::new(text).map_while(Result::ok) {
        let refuse = |what: &str| {
            let cause = format!("naga would compile {what} wrongly; rewrite it, or use glslang");
            Err(errors::at(text, token.location.start as usize, cause))
        };
        let before = std::mem::replace(&mut previous, Previous::Other);
        let is_guarded = level.is_guarded || level.has_guard;
        level.is_in_do |= before == Previous::Do && token.value != TokenValue::Punct(P::LeftBrace);
        let (mut has_effect, mut is_repeated) = (false, false);
        match token.value {
            TokenValue::Ident(ref word) => match word.as_str() {
                "do" => previous = Previous::Do,
                "for" | "while" => previous = Previous::LoopKeyword,
                "continue" if level.is_in_do => return refuse("a `continue` in a `do` loop"),
                word => has_effect = with_effects.contains(word),
            },
            TokenValue::Punct(open @ (P::LeftParen | P::LeftBracket | P::LeftBrace)) => {
                has_guarded_index |= is_guarded && open == P::LeftBracket;
                let is_other_loop = before == Previous::LoopHeader && open == P::LeftBrace;
                let is_in_do = before == Previous::Do || level.is_in_do && !is_other_loop;
                let is_loop_header = before == Previous::LoopKeyword;
                outer.push(level);
                level = Level { is_guarded, is_in_do, is_loop_header, ..Level::default() };
            }
            TokenValue::Punct(close @ (P::RightParen | P::RightBracket | P::RightBrace)) => {
                let closed = std::mem::replace(&mut level, outer.pop().unwrap_or_default());
                level.has_effect |= closed.has_effect;
                level.has_effect_in_index |=
                    closed.has_effect_in_index || closed.has_effect && close == P::RightBracket;
                is_repeated = level.is_stepped && level.has_effect_in_index;
                if closed.is_loop_header {
                    previous = Previous::LoopHeader;
                }
            }
            TokenValue::Punct(P::Dot) => {}
            TokenValue::Punct(operator) => {
                match operator {
                    P::LogicalAnd | P::LogicalOr => level.has_guard = true,
                    P::Comma | P::Semicolon | P::Question | P::Colon => level.has_guard = false,
                    _ => {}
                }
                has_effect = operator == P::Equal || updates(operator);
                is_repeated = std::mem::take(&mut level.has_effect_in_index) && updates(operator);
                level.is_stepped = matches!(operator, P::Increment | P::Decrement);
            }
            _ => {}
        }
        level.has_effect |= has_effect;
        if has_effect && is_guarded {
            return refuse("a side effect on the right of `&&` or `||`");
        } else if is_repeated {
            return refuse("a side effect in the index of what is updated");
        }
    }
    Ok(has_guarded_index)
}

/// Whether `operator` both reads and writes its target.
fn updates(operator: Punct) -> bool {
    use Punct as P;
    matches!(operator, P::Increment | P::Decrement | P::LeftShiftAssign | P::RightShiftAssign)
        || matches!(operator, P::AddAssign | P::SubAssign | P::MulAssign | P::DivAssign)
        || matches!(operator, P::ModAssign | P::AndAssign | P::XorAssign | P::OrAssign)
}

fn functions_with_effects<'a>(module: &'a naga::Module, info: &ModuleInfo) -> HashSet<&'a str> {
    let has_effects = |&(handle, function): &(naga::Handle<naga::Function>, &naga::Function)| {
        let mut globals = module.global_variables.iter();
        let mut parameters = function.arguments.iter().map(|argument| &module.types[argument.ty]);
        info[handle].may_kill
            || globals.any(|(global, _)| info[handle][global].contains(GlobalUse::WRITE))
            || parameters.any(|ty| ty.inner.pointer_space().is_some())
    };
    let names = module.functions.iter().filter(has_effects).filter_map(|f| f.1.name.as_deref());
    names.chain(["modf", "frexp"]).collect()
}
