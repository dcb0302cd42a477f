//! Joins modules by their imports and exports.
//!
//! First it is settled which globals of the modules are one and the same: an import and its export,
//! the types in their signatures, and what the application binds. Then each such class is copied
//! once into a new module.

mod bindings;
mod classes;
mod copy;
mod header;
mod interfaces;
mod symbols;

use tepui_dataflow::Calls;
use tepui_ir::{Error, Module};
use tepui_pass::Analyses;

use crate::Unit;
use classes::Classes;

/// Options for [`join`]. Start from the default, and set fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct JoinOptions {
    /// The result is to be joined again: it keeps its exports, and imports may stay unresolved.
    pub library: bool,
}

/// Makes one module of `units`, with all their entry points. Nothing is optimized.
///
/// # Errors
/// If a symbol is unresolved, is exported twice or has different types; if calls are recursive; or
/// if the modules disagree on something that one module can have only once.
pub fn join<'a>(
    units: impl IntoIterator<Item = &'a Unit>,
    options: &JoinOptions,
) -> Result<Module, Error> {
    let units: Vec<&Unit> = units.into_iter().collect();
    let mut module = Module::new(header::merge(&units, options)?);
    let mut classes = Classes::new(&units);
    let superseded = symbols::resolve(&mut classes, options)?;
    bindings::merge(&mut classes)?;
    interfaces::check_entry_points(&units, options)?;
    let origins = copy::copy_all(&mut module, classes, &superseded, options)?;
    let calls = Analyses::new().of_module(Calls::new().unlinked(true), &module);
    interfaces::complete(&mut module, calls.as_ref().as_ref().map_err(Error::clone)?, &origins)?;
    Ok(module)
}
