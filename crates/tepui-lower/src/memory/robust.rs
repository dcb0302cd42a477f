//! Bounds checks on the accesses to buffers, which have to be by byte offsets.
//!
//! ```text
//! x = load buffer + i                    x = load buffer + (i + 4 <= size ? i : 0)
//! store buffer + j, x             =>     if j + 4 <= size { store buffer + j, x }
//! ```
//!
//! An access that is partly out of bounds is so as a whole. None has more than 16 bytes once they are
//! merged, so that is what `robustBufferAccess` allows (Vulkan, Shader Out-of-Bounds Memory Access).

use tepui_ir::spv::{MemoryAccess as Mask, StorageClass};
use tepui_ir::{Def, Editor, Error, Inst, Op, Scalar, View};
use tepui_pass::{Context, FunctionPass};
use tepui_semantics::MemoryAccess;
use tepui_semantics::layout::leaf_size;

use super::pointer::{BytePointer, offset_pointer};
use crate::calc::calc;
use crate::guard::guard;
use crate::lowering::remove_unused;
use crate::ops::Lowered;
use crate::parts::keep_non_uniform;

/// What a load past the end of its buffer does. A store or an atomic does nothing there, and gives zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OutOfBounds {
    /// It reads the start of the buffer instead, which takes no branch. The backend sees to it that the
    /// widest load can be done there, even if the buffer is shorter.
    ReadsStart,
    /// It gives zero, and touches no memory.
    GivesZero,
}

pub(crate) struct BoundsChecks(pub(crate) OutOfBounds);

impl FunctionPass for BoundsChecks {
    fn name(&self) -> &str {
        "check-bounds"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        let view = function.view();
        let accesses: Vec<_> =
            view.all_insts().filter_map(|inst| Some((inst, buffer_access(view, inst)?))).collect();
        // From the end, so that splitting blocks stays linear.
        for &(inst, (access, BytePointer { base, offset }, bytes)) in accesses.iter().rev() {
            let is_redirected = self.0 == OutOfBounds::ReadsStart && function.op(inst) == Op::Load;
            let (b, last) = (&mut function.before(inst), bytes - 1);
            let known = b.globals().bits(offset).map(|offset| offset as u32);
            if is_redirected && known == Some(0) {
                continue;
            }
            let (op, word) =
                (Lowered::Size.op(b.globals_mut()), b.globals_mut().scalar_type(Scalar::U32));
            let size = b.emit(op, word, &[base]);
            let is_inside = match known {
                Some(offset) => calc!(b, ULessThan({ offset.saturating_add(last) }, size)),
                None => calc!(b, ULessThan(offset, ISub(UMax(size, last), last))),
            };
            if !is_redirected {
                guard(function, inst, is_inside);
                continue;
            }
            let (ty, alignment) = (b.ty(inst), access.known_alignment(b.view(), 16).min(16));
            let offset = calc!(b, Select(is_inside, offset, 0));
            let pointer = offset_pointer(b, base, offset, ty);
            let pointer = keep_non_uniform(b, access.target, pointer);
            match b.literals(inst) {
                [] => b.rewrite(
                    inst,
                    Def::new(Op::Load, ty, &[pointer]).with_literals(&[Mask::Aligned.0, alignment]),
                ),
                _ => b.set_operand(inst, 0, pointer),
            }
        }
        if !accesses.is_empty() {
            remove_unused(function);
        }
        Ok(())
    }
}

/// What `inst` does to a buffer, where, and to how many bytes.
fn buffer_access(function: View<'_>, inst: Inst) -> Option<(MemoryAccess, BytePointer, u32)> {
    let (globals, &target) = (function.globals(), function.operands(inst).first()?);
    let ty = function.ty(target);
    matches!(globals.storage_class(ty)?, StorageClass::Uniform | StorageClass::StorageBuffer)
        .then_some(())?;
    // An op on a cooperative matrix reaches more than its pointer says, and all invocations run it.
    let is_own = !function.stated_props(inst).contains(tepui_ir::Props::CONVERGENT);
    let access =
        MemoryAccess::of(function, inst).filter(|access| is_own && access.target == target)?;
    Some((access, BytePointer::of(function, target)?, leaf_size(globals, globals.pointee(ty)?)?))
}
