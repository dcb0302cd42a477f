//! The memories that a workgroup reaches. Reads beyond their ends give 0.

use tepui::interface::DescriptorKind;
use tepui::interp::{Binding, Dispatch};
use tepui::ir::eval::evaluate_scalar;
use tepui::ir::eval::parallel::atomic_update;
use tepui::ir::{Op, Scalar};

use crate::machine::{self, ENTRIES, Program};

/// The number of the first buffer. With it, addresses are the interpreter's.
const FIRST_BUFFER: u32 = 3;

pub(super) struct Memory<'a> {
    pub(super) dispatch: &'a mut Dispatch,
    shared: Vec<u8>,
    table: Vec<u8>,
}

impl<'a> Memory<'a> {
    pub(super) fn new(program: &Program, dispatch: &'a mut Dispatch) -> Self {
        let table = program.table.iter().flat_map(|word| word.to_le_bytes()).collect();
        Self { dispatch, shared: vec![0; program.footprint.shared as usize], table }
    }

    pub(super) fn descriptor(&self, kind: DescriptorKind, set: u32, entry: u32) -> u32 {
        let binding = Binding::new(set, entry / ENTRIES).with_element(entry % ENTRIES);
        let Dispatch { buffers, images, samplers, .. } = &*self.dispatch;
        let number = match kind {
            DescriptorKind::UniformBuffer | DescriptorKind::StorageBuffer => {
                buffers.keys().position(|&it| it == binding).map(|at| at + FIRST_BUFFER as usize)
            }
            DescriptorKind::Sampler => samplers.keys().position(|&it| it == binding),
            _ => images.keys().position(|&it| it == binding),
        };
        number.map_or(1 << 30, |number| number as u32)
    }

    pub(super) fn bytes(&mut self, number: u32) -> &mut [u8] {
        match number {
            _ if number == machine::Memory::Shared as u32 => &mut self.shared,
            _ if number == machine::Memory::Table as u32 => &mut self.table,
            _ if number == machine::Memory::PushConstants as u32 => {
                &mut self.dispatch.push_constants
            }
            _ => {
                let buffer = self
                    .dispatch
                    .buffers
                    .values_mut()
                    .nth(number.wrapping_sub(FIRST_BUFFER) as usize);
                buffer.map_or(&mut [], |bytes| bytes)
            }
        }
    }
}

pub(super) fn read(memory: &[u8], at: usize, bytes: usize) -> u32 {
    memory
        .get(at..at + bytes)
        .map_or(0, |all| all.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte)))
}

pub(super) fn write(memory: &mut [u8], at: usize, bytes: usize, word: u32) {
    memory[at..at + bytes].copy_from_slice(&word.to_le_bytes()[..bytes]);
}

/// What the atomic `op` leaves in place of `old`.
pub(super) fn update(op: Op, scalar: Scalar, old: u32, operands: &[u32]) -> u32 {
    match (atomic_update(op), operands) {
        (None | Some(Op::CopyObject), _) => operands.first().copied().unwrap_or(old),
        (Some(Op::Select), &[new, expected]) => {
            if old == expected {
                new
            } else {
                old
            }
        }
        (Some(op), _) => {
            let operand = operands.first().copied().unwrap_or(1);
            evaluate_scalar(op, scalar, scalar, &[old.into(), operand.into()]).unwrap() as u32
        }
    }
}
