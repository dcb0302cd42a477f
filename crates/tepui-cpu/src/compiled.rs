//! What compiling leaves for a run.

use tepui::ir::{Func, Module};

use crate::abi::Shape;
use crate::jit::Code;
use crate::translate::Interface;

pub(crate) struct Compiled {
    /// As lowered, for messages.
    pub(crate) module: Module,
    pub(crate) entry: Func,
    pub(crate) shape: Shape,
    pub(crate) interface: Interface,
    pub(crate) code: Code,
}
