//! Checks the invariants of the IR. Passes may rely on whatever is listed here, and on nothing
//! else: in particular, calls may be recursive, and the types of an op whose rule is
//! [`Unchecked`](tepui_ir::TypeRule::Unchecked) may be anything.
//!
//! **Globals**
//! - Their types and operands exist, are global, and are of the kind that the op needs.
//! - Types are well formed. Only debug records and physical pointers to structs close a cycle.
//! - Constants fit their types; variables agree with their pointer types and initializers.
//! - An entry point runs a defined function without parameters or result, and its interface holds
//!   global variables.
//! - Annotations have the parameters that the grammar gives them, and name members that exist.
//!
//! **Structure**
//! - Each block's [`Exit`](tepui_ir::Exit) is one that its place allows. A continuing region is
//!   left only at its end.
//! - A switch has one default, and distinct labels that fit its selector. Each case has a label.
//! - Conditions are Booleans, selectors are integers, and returns give what the function returns.
//! - Variables stand in the entry block, phis first in theirs, and terminators last.
//!
//! **Instructions**
//! - Operands and literals fill the op's slots, and types follow its rule.
//! - Operands exist and give a value, except where the op takes a type, a string or a function.
//! - In reachable blocks, definitions dominate their uses by all but debug instructions.
//!   Elsewhere, no pointer is derived from itself.
//! - A phi has one operand, of its own type, for each edge.
//! - A call has a result exactly when its callee returns one, of that type, and its arguments
//!   match the parameters.
//! - A function is in the [`Form`](tepui_ir::Form) that it claims.
//!
//! **Links**, which only a fault in the IR's own editing code can break: see
//! [`Function::audit`](tepui_ir::Function::audit).
//!
//! [`Profile::Spirv`] adds what SPIR-V asks beyond that.
//!
//! ```
//! use tepui_ir::{Module, Op, Type};
//!
//! let mut module = Module::default();
//! let func = module.add_function(&[], Type::VOID);
//! assert!(tepui_verify::verify(&module).is_ok());
//!
//! let mut b = module.edit(func).into_builder();
//! let (one, half) = (b.u32(1), b.f32(0.5));
//! b.binary(Op::IAdd, one, half);
//! let error = tepui_verify::verify(&module).unwrap_err();
//! assert!(error.message().contains("instruction 1 (IAdd)"));
//! ```

mod annotations;
mod cycles;
mod describe;
mod function;
mod globals;
mod operands;
mod rules;
mod spirv;
mod structure;

use std::fmt;

use tepui_ir::{Error, Module};
use tepui_pass::Observer;

/// Which rules a module is held to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Profile {
    /// The IR's own.
    #[default]
    General,
    /// Also those that a pass could break on the way to SPIR-V of the module's version and
    /// capabilities:
    /// - No op is a declared one.
    /// - Phis and selects give only [data](tepui_ir::Globals::is_data), and variables hold no
    ///   logical pointer, unless a capability allows it.
    /// - Before SPIR-V 1.4, a select of a composite is one of vectors, with a vector condition.
    /// - Unsigned ops give unsigned types, and conversions change the width.
    /// - Constructs nest at most 1023 deep, and a switch has at most 16383 labels.
    Spirv,
    /// As [`Self::Spirv`], but with the pointers and handles that an HLSL compiler leaves for
    /// legalization to remove.
    SpirvBeforeLegalization,
}

/// Checks modules against a [`Profile`]. As an [`Observer`], it checks after each pass that
/// changed something, and names the pass that broke a rule.
#[derive(Clone, Copy, Debug, Default)]
pub struct Verifier {
    profile: Profile,
}

impl Verifier {
    /// A verifier for `profile`.
    pub fn new(profile: Profile) -> Self {
        Self { profile }
    }

    /// Checks every invariant of `module`.
    ///
    /// # Errors
    /// The first that is broken.
    pub fn verify(&self, module: &Module) -> Result<(), Error> {
        for function in module.funcs().map(|func| module.view(func)) {
            let located = |error: Error| error.context(format!("function `{}`", function.name()));
            function.audit().map_err(located)?;
        }
        operands::check_all_slots(module)?;
        check_rules(module, usize::MAX)?;
        match self.profile {
            Profile::General => Ok(()),
            Profile::Spirv => spirv::check(module, true),
            Profile::SpirvBeforeLegalization => spirv::check(module, false),
        }
    }
}

impl Observer for Verifier {
    fn after(&mut self, pass: &str, module: &Module, changed: bool) -> Result<(), Error> {
        match changed {
            true => self.verify(module).map_err(|error| error.context(format!("after `{pass}`"))),
            false => Ok(()),
        }
    }
}

/// Checks every invariant of `module`, in the [general](Profile::General) profile.
///
/// # Errors
/// The first that is broken.
pub fn verify(module: &Module) -> Result<(), Error> {
    Verifier::default().verify(module)
}

/// How deep the constructs of input may nest: four times what SPIR-V allows. Some of the work on a
/// nest grows with the square of its depth.
const MAX_INPUT_NESTING: usize = 4096;

/// As [`verify`], for a module that has just been read or parsed, and quicker. It leaves out what
/// the reader and the parser cannot get wrong: links, and that each op's slots are filled.
///
/// # Errors
/// The first invariant that is broken, or if constructs nest more than 4096 deep.
pub fn verify_input(module: &Module) -> Result<(), Error> {
    check_rules(module, MAX_INPUT_NESTING)
}

fn check_rules(module: &Module, max_nesting: usize) -> Result<(), Error> {
    let mut rules = rules::Rules::new(module.globals());
    globals::check(module, &mut rules)?;
    let mut functions = module.funcs().map(|func| module.view(func));
    functions.try_for_each(|function| function::check(module, function, max_nesting, &mut rules))
}

/// The outcome of a check that does not know where it is, and so gives only a cause.
type Check<T = ()> = Result<T, Cause>;

/// It is one pointer, so that checks return in a register.
struct Cause(Error);

impl<T: Into<String>> From<T> for Cause {
    #[cold]
    fn from(cause: T) -> Self {
        Self(Error::new(cause))
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

#[inline]
fn ensure(holds: bool, cause: &'static str) -> Check {
    if holds { Ok(()) } else { Err(cause.into()) }
}
