//! The verifier gives a verdict on anything that can be built, and never panics.

use fastrand::Rng;
use tepui_ir::{Def, Error, Global, Module, Op, Props, Slot, SlotKind, Type, TypeRule, Value};
use tepui_verify::{Profile, Verifier, verify};

use crate::parse;

/// How many operands and literals an op needs at least.
fn needs(op: Op) -> (usize, usize) {
    let slots = op.builtin().unwrap().slots().iter().filter(|slot| matches!(slot, Slot::One(_)));
    let operands = slots.clone().filter(|slot| slot.kind() == SlotKind::Id).count();
    (operands, slots.count() - operands)
}

/// The verdict on an instruction whose slots are filled, with types that suit no rule.
pub(crate) fn verdict_on_slots_filled(op: Op) -> Result<(), Error> {
    let mut module = parse("fn @f(%x: bool) { if %x {} }");
    let mut b = module.edit(crate::first(&module)).into_builder();
    let (operands, literals) = needs(op);
    let (operands, literals) = (vec![b.param(0); operands], vec![7; literals]);
    if op == Op::Phi {
        let (block, x) = (b.block(), b.param(0));
        b.add_phi(block, Type::VOID, |_| x);
    } else {
        b.go_to(b.first(b.entry()));
        b.emit_def(Def::new(op, Type::VOID, &operands).with_literals(&literals));
    }
    verify(&module)
}

const START: &str = "
@S = TypeStruct u32, [vec2<f32>; 2], ptr<PhysicalStorageBuffer, @S>
@Long = TypeVectorIdEXT f32, 3u32
@Coop = TypeCooperativeMatrixKHR f32, 3u32, 16u32, 16u32, 0u32
@Raw = TypeUntypedPointerKHR Function
@v: ptr<Private, @S> = Variable Private
fn @f(%c: bool, %u: u32, %v: vec2<f32>, %m: mat2<vec2<f32>>, %l: @Long, %k: @Coop) -> u32 {
  %p: ptr<Function, u32> = Variable Function
  loop {
    %x: u32 = Load %p
    if %c { break }
  }
  return %x
}";

#[test]
fn random_definitions_get_a_verdict() {
    let start = parse(START);
    let func = start.funcs().next().unwrap();
    let is_known = |op: &Op| {
        let info = op.builtin().unwrap();
        info.rule() != TypeRule::Unchecked
            || info.props().intersects(Props::TYPE | Props::ADDRESS)
            || ["Spec", "Untyped"].iter().any(|start| info.name().starts_with(start))
    };
    let pools: [Vec<Op>; 2] = [Op::all().collect(), Op::all().filter(is_known).collect()];
    let mut accepted = 0;
    for seed in 0..12_000 {
        let (mut module, mut rng): (Module, _) = (start.clone(), Rng::with_seed(seed));
        let reserved = module.globals_mut().reserve();
        let globals: Vec<Global> = module.globals().iter().chain([reserved]).collect();
        let types: Vec<Type> =
            globals.iter().flat_map(|&g| module.globals().as_type(g.into())).collect();
        let function = module.view(func);
        let insts: Vec<_> = function.blocks().flat_map(|block| function.insts(block)).collect();
        let mut values: Vec<Value> = globals.iter().map(|&global| global.into()).collect();
        let is_global = rng.u8(..3) == 0;
        if !is_global {
            values.extend(
                function.params().repeat(5).into_iter().chain(insts.clone()).map(Value::from),
            );
        }

        let op = *rng.choice(&pools[usize::from(seed % 4 != 0)]).unwrap();
        let (operands, literals) = needs(op);
        let operands: Vec<Value> =
            (0..operands + rng.usize(..5) / 3).map(|_| values[rng.usize(..values.len())]).collect();
        let literal = |_| [rng.u32(..8), rng.u32(..256), 7, 32, u32::MAX][rng.usize(..5)];
        let literals: Vec<u32> = (0..literals + seed as usize % 5 / 4).map(literal).collect();
        let ty = if rng.u8(..4) == 0 { Type::VOID } else { types[rng.usize(..types.len())] };
        let def = Def::new(op, ty, &operands).with_literals(&literals);
        let (global, inst) = (*rng.choice(&globals).unwrap(), *rng.choice(&insts).unwrap());
        match (is_global, rng.bool()) {
            (true, true) => module.globals_mut().define(reserved, def),
            (true, false) => module.globals_mut().define(global, def),
            (false, true) => _ = module.edit(func).insert(inst, def),
            (false, false) => module.edit(func).rewrite(inst, def),
        }
        accepted += usize::from(Verifier::new(Profile::Spirv).verify(&module).is_ok());
    }
    assert!((200..6000).contains(&accepted), "{accepted} were accepted");
}
