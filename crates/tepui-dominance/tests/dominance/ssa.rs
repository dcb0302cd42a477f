//! SSA construction and repair, judged by following random paths through the result.

use std::collections::BTreeMap;

use fastrand::Rng;
use tepui_dominance::{SsaUpdater, repair_ssa};
use tepui_ir::{Block, Function, Inst, Module, Op, Scalar, Type, Value};
use tepui_verify::{Profile, Verifier, verify};

use crate::functions::random;

/// Follows a random path, and shows `visit` each block with what each phi then stands for.
fn walk(function: &Function, rng: &mut Rng, mut visit: impl FnMut(Block, &dyn Fn(Value) -> Value)) {
    let mut phis: BTreeMap<Value, Value> = BTreeMap::new();
    let mut block = function.entry();
    for _ in 0..60 {
        let resolve = |value: Value| phis.get(&value).copied().unwrap_or(value);
        visit(block, &resolve);
        let Some(next) = rng.choice(function.succs(block).collect::<Vec<Block>>()) else { return };
        let take = |phi: Inst| (phi.into(), resolve(function.phi_operand(phi, block)));
        let taken: Vec<(Value, Value)> = function.phis(next).map(take).collect();
        phis.extend(taken);
        block = next;
    }
}

#[test]
fn the_updater_gives_the_last_definition_on_every_path() {
    let mut phis = 0;
    for seed in 0..200 {
        let mut rng = Rng::with_seed(seed);
        let (mut module, func) = random(&mut rng);
        let ty = module.globals_mut().scalar_type(Scalar::U32);
        let (mut function, mut variable) = (module.edit(func), SsaUpdater::new(ty));
        let mut blocks: Vec<Block> = function.blocks().collect();
        rng.shuffle(&mut blocks);
        let mut definitions: BTreeMap<Block, Value> = BTreeMap::new();
        for &block in &blocks[..blocks.len() / 5] {
            definitions.insert(block, function.globals_mut().u32(rng.u32(..4)));
            variable.define(block, definitions[&block]);
        }
        let ask = |&block: &Block| {
            (
                block,
                [variable.at_end(&mut function, block), variable.at_start(&mut function, block)],
            )
        };
        let answers: BTreeMap<Block, [Value; 2]> = blocks.iter().map(ask).collect();

        for phi in blocks.iter().flat_map(|&block| function.phis(block)) {
            let mut others = function.operands(phi).iter().filter(|&&value| value != phi.into());
            let first = others.next();
            assert!(others.any(|other| Some(other) != first), "seed {seed}: a needless phi");
            phis += 1;
        }
        for _ in 0..10 {
            let mut held = function.globals_mut().undef(ty);
            walk(&function, &mut rng, |block, resolve| {
                let [at_end, at_start] = answers[&block];
                assert_eq!(resolve(at_start), held, "seed {seed}");
                held = definitions.get(&block).copied().unwrap_or(held);
                assert_eq!(resolve(at_end), held, "seed {seed}");
            });
        }
        assert_eq!(verify(&module), Ok(()), "seed {seed}");
    }
    assert!(phis > 500, "only {phis} phis");
}

#[test]
fn repaired_uses_read_their_definition_whenever_it_has_run() {
    let mut broken = 0;
    for seed in 0..200 {
        let mut rng = Rng::with_seed(seed);
        let (mut module, func) = random(&mut rng);
        let mut b = module.edit(func).into_builder();
        let blocks: Vec<Block> = b.blocks().collect();
        let mut negate = |operand: Option<Value>| {
            b.go_to(b.terminator(blocks[rng.usize(..blocks.len())]));
            let operand = operand.unwrap_or(b.u32(0));
            b.unary(Op::Not, operand)
        };
        let values = [(); 3].map(|()| negate(None));
        let uses: BTreeMap<Value, Value> =
            values.repeat(3).into_iter().map(|value| (negate(Some(value)), value)).collect();
        broken += usize::from(verify(&module).is_err());

        repair_ssa(&mut module.edit(func));
        assert_eq!(verify(&module), Ok(()), "seed {seed}");
        let function = module.view(func);
        for _ in 0..10 {
            let mut have_run: Vec<Value> = Vec::new();
            walk(&function, &mut rng, |block, resolve| {
                for inst in function.insts(block) {
                    if let Some(value) = uses.get(&inst.into()).filter(|v| have_run.contains(v)) {
                        assert_eq!(resolve(function.operands(inst)[0]), *value, "seed {seed}");
                    }
                    have_run.push(inst.into());
                }
            });
        }
        let revision = module.revision();
        repair_ssa(&mut module.edit(func));
        assert_eq!(module.revision(), revision, "seed {seed}");
    }
    assert!(broken > 100, "only {broken} needed repair");
}

#[test]
fn a_pointer_is_computed_again_from_an_index_that_gets_the_phi() {
    let mut module = Module::default();
    let func = module.add_function(&[], Type::VOID);
    let mut b = module.edit(func).into_builder();
    let (condition, one) = (b.bool(true), b.u32(1));
    let u32 = b.ty(one);
    let row = b.globals_mut().array_type(u32, 4);
    let table = b.globals_mut().array_type(row, 4);
    let mut pointer = b.variable(table);
    b.if_then(condition, |b| {
        let index = b.unary(Op::Not, one);
        let row = b.access(pointer, &[index]);
        pointer = b.access(row, &[one]);
    });
    let user = b.if_then(condition, |b| b.store(pointer, one));

    repair_ssa(&mut b);
    let ops = |block: Block| b.insts(block).map(|inst| b.op(inst)).collect::<Vec<Op>>();
    assert_eq!(ops(b.head(user)), [Op::Phi, Op::Exit]);
    let arm = b.first_block(b.regions(user)[0]);
    assert_eq!(ops(arm), [Op::AccessChain, Op::AccessChain, Op::Store, Op::Exit]);
    assert_eq!(Verifier::new(Profile::Spirv).verify(&module), Ok(()));
}

#[test]
fn a_number_that_may_only_be_stored_goes_through_the_phi_widened() {
    let mut module = Module::default();
    let half = module.globals_mut().scalar_type(Scalar::Float { bits: 16 });
    let func = module.add_function(&[], Type::VOID);
    let mut b = module.edit(func).into_builder();
    let (condition, mut narrow) = (b.bool(true), b.f32(1.0));
    let wide = b.ty(narrow);
    b.if_then(condition, |b| narrow = b.emit(Op::FConvert, half, &[narrow]));
    let user = b.if_then(condition, |b| _ = b.emit(Op::FConvert, wide, &[narrow]));

    repair_ssa(&mut b);
    let phis: Vec<Type> = b.phis(b.head(user)).map(|phi| b.ty(phi)).collect();
    assert_eq!(phis, [wide]);
    assert_eq!(verify(&module), Ok(()));
}
