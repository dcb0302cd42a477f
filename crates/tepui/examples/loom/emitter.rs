//! The program so far, and the registers of values.

use std::{collections::HashMap, rc::Rc};

use tepui::dataflow::{Divergence, Uniformity};
use tepui::ir::{Construct, Type, Value, View, eval::Datum, spv::StorageClass};
use tepui::{lower::Registers, pass::Analyses};

use crate::machine::{Arg, Code, Instr, Program};

pub(crate) struct Emitter<'a> {
    pub(crate) f: View<'a>,
    pub(crate) registers: Registers,
    pub(crate) uniformity: Rc<Uniformity>,
    /// The machine registers of each holder. None is used again for another.
    places: HashMap<Value, Vec<Arg>>,
    /// For each divergent construct, the lanes that wait: for the other arm, or after the loop.
    pub(crate) waiting: HashMap<Construct, Arg>,
    pub(crate) program: Program,
}

impl<'a> Emitter<'a> {
    pub(crate) fn new(f: View<'a>) -> Self {
        let (registers, uniformity) = (Registers::of(f), Analyses::new().get(Divergence, f));
        let (places, waiting, program) = Default::default();
        Self { f, registers, uniformity, places, waiting, program }
    }

    pub(crate) fn emit(&mut self, to: &[Arg], code: Code, args: &[Arg]) {
        self.program.code.push(Instr(to.into(), code, args.into()));
    }

    pub(crate) fn fresh(&mut self, is_uniform: bool) -> Arg {
        let count = &mut self.program.registers[usize::from(!is_uniform)];
        *count += 1;
        if is_uniform { Arg::U(*count - 1) } else { Arg::V(*count - 1) }
    }

    /// Where `value` is, word by word.
    pub(crate) fn words(&mut self, value: impl Into<Value>) -> Vec<Arg> {
        let (f, holder) = (self.f, self.registers.holder(value));
        let Some(inst) = holder.as_inst() else {
            let constant = Datum::from_constant(f.globals(), holder);
            return constant.into_iter().flat_map(bits).map(Arg::Imm).collect();
        };
        if !self.places.contains_key(&holder) {
            let (ty, is_uniform) = match f.globals().pointee(f.ty(inst)) {
                Some(ty) if self.registers.contains(inst) => (ty, self.registers.is_uniform(inst)),
                _ => (f.ty(inst), self.uniformity.is_uniform_throughout(&f, inst)),
            };
            let words = (0..self.width(ty)).map(|_| self.fresh(is_uniform)).collect();
            self.places.insert(holder, words);
        }
        self.places[&holder].clone()
    }

    /// How many registers a `ty` takes. A texel pointer holds an image, a sample and a position.
    pub(crate) fn width(&self, ty: Type) -> usize {
        match (self.f.globals().storage_class(ty), self.f.globals().member_count(ty)) {
            (Some(StorageClass::Image), _) => 5,
            (Some(_), _) => 2,
            (_, Some(count)) => self.start_of(ty, count),
            _ => usize::from(ty != Type::VOID),
        }
    }

    /// How many registers come before the member at `index`.
    pub(crate) fn start_of(&self, ty: Type, index: u32) -> usize {
        (0..index).filter_map(|at| Some(self.width(self.f.globals().member(ty, at)?))).sum()
    }
}

/// The words of a constant. Any will do for what is undefined.
pub(crate) fn bits(datum: Datum) -> Vec<u32> {
    match datum.member_count() {
        0 => vec![datum.bits().unwrap_or(0) as u32],
        count => (0..count).filter_map(|at| datum.member(at)).flat_map(bits).collect(),
    }
}
