//! The values of instructions.

use tepui_ir::eval::Datum;
use tepui_ir::{Inst, Value, View};

use crate::fault::Result;
use crate::plan::Plan;
use crate::shader::Shader;

/// The values of one call of a function, in each lane.
pub(crate) struct Registers<'a> {
    pub(crate) shader: &'a Shader<'a>,
    pub(crate) function: View<'a>,
    pub(crate) plan: &'a Plan,
    pub(crate) width: usize,
    pub(crate) values: Vec<Datum>,
}

impl Registers<'_> {
    #[inline]
    fn slot(&self, inst: Inst, lane: u32) -> usize {
        self.plan.insts[inst].register as usize * self.width + lane as usize
    }

    #[inline]
    pub(crate) fn get(&self, value: Value, lane: u32) -> Result<&Datum> {
        match (value.as_inst(), value.as_global()) {
            (Some(inst), _) => Ok(&self.values[self.slot(inst, lane)]),
            (_, global) => self.shader.value(global.expect("a value is local or global")),
        }
    }

    #[inline]
    pub(crate) fn set(&mut self, inst: Inst, lane: u32, value: Datum) {
        let slot = self.slot(inst, lane);
        self.values[slot] = value;
    }
}
