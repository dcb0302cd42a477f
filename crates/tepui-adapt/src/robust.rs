//! Keeps every index of an access chain within its array, matrix or vector.
//!
//! ```text
//! table[i]              =>      table[clamp(i, 0, 3)]
//! buffer.words[i]       =>      buffer.words[clamp(i, 0, length(buffer.words) - 1)]
//! ```
//!
//! Indices are signed. It assumes that a buffer has room for one element of its last array. An
//! access whose bound cannot be known is an error.

use tepui_ir::spv::AddressingModel;
use tepui_ir::{
    Builder, Def, Editor, Error, Flags, Inst, Op, Props, Scalar, Type, TypeKind, Value,
};
use tepui_pass::{Context, FunctionPass};

use crate::code;

/// Clamps indices, so that accesses are as safe as under Vulkan's `robustBufferAccess`.
#[derive(Clone, Debug)]
pub struct RobustAccess;

impl FunctionPass for RobustAccess {
    fn name(&self) -> &str {
        "robust-access"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        if function.view().header().addressing != AddressingModel::Logical {
            return Err(Error::new("cannot make accesses robust: device addresses have no bounds"));
        }
        for inst in code::insts(function) {
            let op = function.op(inst);
            let outcome = match op {
                _ if op.is_chain() => clamp_chain(function, inst),
                Op::ImageTexelPointer => Ok(()),
                _ if function.globals().info(op).props().contains(Props::ADDRESS) => {
                    Err("this pointer has no known bounds")
                }
                _ => Ok(()),
            };
            outcome.map_err(|cause| {
                function.view().error(inst, format_args!("cannot make it robust: {cause}"))
            })?;
        }
        Ok(())
    }
}

fn clamp_chain(function: &mut Editor<'_>, chain: Inst) -> Result<(), &'static str> {
    let mut ty = function
        .globals()
        .pointee(function.ty(function.operands(chain)[0]))
        .expect("it is verified");
    let flags = function.flags(chain) & Flags::NON_UNIFORM;
    for at in 1..function.operands(chain).len() {
        let index = function.operands(chain)[at];
        let mut b = function.before(chain).with_flags(flags);
        let length = match b.globals().kind(ty) {
            TypeKind::Vector { count, .. } | TypeKind::Matrix { count, .. } => Some(b.u32(count)),
            TypeKind::Array { length, .. } => Some(length),
            TypeKind::RuntimeArray { .. } => Some(
                runtime_length(&mut b, chain, at).ok_or("the length of this array is not known")?,
            ),
            TypeKind::Struct { .. } => None,
            _ => return Err("the length of this type is not known"),
        };
        if let Some(length) = length {
            let clamped = clamp(&mut b, index, length);
            function.set_operand(chain, at, clamped);
        }
        let member = function.globals().bits(index).map_or(0, |bits| bits as u32);
        ty = function.globals().member(ty, member).expect("it is verified");
    }
    Ok(())
}

/// The length of the runtime array that operand `at` of `chain` picks from, if that ends a block.
fn runtime_length(b: &mut Builder<'_>, chain: Inst, at: usize) -> Option<Value> {
    let mut path = b.operands(chain)[..at].to_vec();
    while let [array] = path[..] {
        let def = b.def(array);
        path = (def.op.is_chain() || def.op == Op::CopyObject).then(|| def.operands.to_vec())?;
    }
    let member = b.globals().bits(path.pop()?)? as u32;
    let block = if path.len() == 1 { path[0] } else { b.access(path[0], &path[1..]) };
    let word = b.globals_mut().scalar_type(Scalar::U32);
    Some(b.emit_def(Def::new(Op::ArrayLength, word, &[block]).with_literals(&[member])))
}

fn clamp(b: &mut Builder<'_>, mut index: Value, mut length: Value) -> Value {
    let scalar = |b: &Builder<'_>, value: Value| {
        b.globals().shape(b.ty(value)).map_or(Scalar::U32, |(scalar, _)| scalar)
    };
    let (own, ty) = (scalar(b, index), b.ty(index));
    if let Some(length) = b.globals().bits(length) {
        let last = (length - 1).min(own.mask() >> 1);
        return match b.globals().bits(index).map(|bits| own.sign_extend(bits)) {
            Some(known) => {
                b.globals_mut().constant(ty, known.clamp(0, last.cast_signed()).cast_unsigned())
            }
            None => {
                let [zero, last] = [0, last].map(|bits| b.globals_mut().constant(ty, bits));
                b.emit(Op::SClamp, ty, &[index, zero, last])
            }
        };
    }
    let bits = own.bits().max(scalar(b, length).bits());
    let wide = Scalar::Int { bits: bits as u8, signed: false };
    let ty: Type = b.globals_mut().scalar_type(wide);
    for (value, widen) in [(&mut index, Op::SConvert), (&mut length, Op::UConvert)] {
        if scalar(b, *value).bits() < bits {
            *value = b.emit(widen, ty, &[*value]);
        }
    }
    let [zero, one, most] = [0, 1, wide.mask() >> 1].map(|bits| b.globals_mut().constant(ty, bits));
    let length = b.emit(Op::UClamp, ty, &[length, one, most]);
    let last = b.emit(Op::ISub, ty, &[length, one]);
    b.emit(Op::SClamp, ty, &[index, zero, last])
}
