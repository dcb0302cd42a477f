//! Makes the getter of each override with an id return a specialization constant.

use tepui_ir::spv::Decoration;
use tepui_ir::{Builder, Def, Exit, Globals, Module, Op, Scalar, Type, Value};

use super::plan::{Getter, Initializer, Override, Plan};

/// SPIR-V has no computed default. So where an override with an `@id` has one, its constant starts
/// as a value that stands for "not set": this for an integer or a Boolean, which Vulkan passes as
/// an integer anyway, and the lowest finite value for a float.
const UNSET: u64 = 0x8bad_1dea;

pub(in crate::wgsl) fn declare(module: &mut Module, plan: &Plan, warnings: &mut Vec<String>) {
    let getters = Getter::find_all(module);
    for (index, declared) in plan.overrides.iter().enumerate() {
        let Override { name: Some(name), id: Some(id), initializer, .. } = declared else {
            continue;
        };
        if *initializer == Initializer::Missing {
            warnings
                .push(format!("override `{name}` (id {id}) has no default; unless set, it is 0"));
        }
        let mut getter = module.edit(getters[&Getter(index)]);
        let returning = getter.blocks().find(|&block| getter.exit(block) == Exit::Return);
        let end = getter.terminator(returning.expect("a getter returns"));
        let (ty, default) = (getter.returns(), getter.operands(end)[0]);
        let mut b = getter.before(end);
        let value = match initializer {
            Initializer::Derived => unless_set(&mut b, default, name, *id),
            _ => {
                let bits = b.globals().bits(default).unwrap_or(0);
                spec_constant(b.globals_mut(), ty, bits, name, *id)
            }
        };
        b.set_operand(end, 0, value);
    }
}

/// The constant with this `id` if the application sets it, and else `default`.
fn unless_set(b: &mut Builder<'_>, default: Value, name: &str, id: u32) -> Value {
    let ty = b.ty(default);
    let scalar = b.globals().shape(ty).map_or(Scalar::U32, |(scalar, _)| scalar);
    let (carrier, unset, equal) = match scalar {
        Scalar::Float { bits: 16 } => (ty, 0xfbff, Op::FOrdEqual),
        Scalar::Float { bits: 32 } => (ty, f32::MIN.to_bits().into(), Op::FOrdEqual),
        Scalar::Float { .. } => (ty, f64::MIN.to_bits(), Op::FOrdEqual),
        Scalar::Bool => (b.globals_mut().scalar_type(Scalar::U32), UNSET, Op::IEqual),
        _ => (ty, UNSET & scalar.mask(), Op::IEqual),
    };
    let mut given = spec_constant(b.globals_mut(), carrier, unset, name, id);
    let unset = b.globals_mut().constant(carrier, unset);
    let is_unset = b.binary(equal, given, unset);
    if scalar == Scalar::Bool {
        let zero = b.u32(0);
        given = b.binary(Op::INotEqual, given, zero);
    }
    b.select(is_unset, default, given)
}

fn spec_constant(globals: &mut Globals, ty: Type, bits: u64, name: &str, id: u32) -> Value {
    let plain = globals.constant(ty, bits).as_global().expect("a constant is a global");
    let op = match globals.op(plain) {
        Op::ConstantFalse => Op::SpecConstantFalse,
        Op::ConstantTrue => Op::SpecConstantTrue,
        _ => Op::SpecConstant,
    };
    let literals = globals.def(plain).literals.to_vec();
    let constant = globals.add(Def::new(op, ty, &[]).with_literals(&literals));
    globals.set_name(constant, name);
    globals.decorate(constant, Decoration::SpecId, &[id]);
    constant.into()
}
