//! Liveness and register pressure against their definitions.

use std::collections::BTreeSet;

use tepui_dataflow::{Liveness, RegisterPressure};
use tepui_ir::{Block, Globals, Inst, Op, Table, Type, View};
use tepui_pass::Analyses;

use crate::{generate, parse};

type Live = Table<Block, BTreeSet<Inst>>;

/// What is live into and out of each block, by following every path back from every use.
fn by_paths(function: View<'_>) -> (Live, Live) {
    let (reachable, mut live_in, mut live_out) = (function.reachable(), Live::new(), Live::new());
    let insts = function.blocks().flat_map(|block| function.function().insts(block));
    for value in insts.chain(function.params().iter().copied()) {
        let place = |used| (function.use_block(used), function.op(used.user) == Op::Phi);
        let mut work: Vec<(Block, bool)> = function.uses(value).map(place).collect();
        while let Some((block, is_at_end)) = work.pop() {
            if reachable[block] && is_at_end {
                live_out[block].insert(value);
            }
            if reachable[block] && block != function.block_of(value) && live_in[block].insert(value)
            {
                work.extend(function.preds(block).iter().map(|&pred| (pred, true)));
            }
        }
    }
    (live_in, live_out)
}

fn size(globals: &Globals, ty: Type) -> u32 {
    match globals.shape(ty) {
        Some((scalar, count)) => scalar.bits().div_ceil(32) * count,
        None if globals.storage_class(ty).is_some() && globals.is_data(ty) => 2,
        None => (0..globals.member_count(ty).unwrap_or(0))
            .map(|index| size(globals, globals.member(ty, index).unwrap()))
            .sum(),
    }
}

fn registers(function: View<'_>, value: Inst) -> u32 {
    let (globals, ty) = (function.globals(), function.ty(value));
    let mut operands = function.operands(value).iter().filter_map(|operand| operand.as_inst());
    match ty == Type::VOID || globals.is_data(ty) {
        true => size(globals, ty),
        false => operands.any(|operand| registers(function, operand) > 0).into(),
    }
}

fn peak(function: View<'_>, block: Block, mut live: BTreeSet<Inst>) -> u32 {
    let total = |live: &BTreeSet<Inst>| -> u32 {
        live.iter().map(|&value| registers(function, value)).sum()
    };
    let insts: Vec<Inst> = function.insts(block).skip(function.phis(block).count()).collect();
    let mut peak = 0;
    for &inst in insts.iter().rev() {
        live.insert(inst);
        peak = peak.max(total(&live));
        live.remove(&inst);
        live.extend(function.operands(inst).iter().filter_map(|value| value.as_inst()));
    }
    live.extend(function.phis(block));
    live.extend(function.params().iter().filter(|_| block == function.entry()));
    peak.max(total(&live))
}

fn check(function: View<'_>) {
    let (mut analyses, reachable) = (Analyses::new(), function.reachable());
    let (found, (live_in, live_out)) = (analyses.get(Liveness, function), by_paths(function));
    let pressure = analyses.get(RegisterPressure, function);
    for block in function.blocks().filter(|&block| reachable[block]) {
        assert_eq!(BTreeSet::from_iter(found.live_in(block)), live_in[block]);
        assert_eq!(BTreeSet::from_iter(found.live_out(block)), live_out[block]);
        for &value in live_in[block].union(&live_out[block]) {
            assert_eq!(found.is_live_in(value, block), live_in[block].contains(&value));
            assert_eq!(found.is_live_out(value, block), live_out[block].contains(&value));
        }
        assert_eq!(pressure.peak_in(block), peak(function, block, live_out[block].clone()));
    }
}

#[test]
fn generated_programs_agree_with_the_definitions() {
    for module in (0..80).map(|seed| generate(seed).module) {
        module.funcs().for_each(|func| check(module.view(func)));
    }
}

#[test]
fn hundreds_of_values_live_through_nested_loops() {
    let lines = |line: &dyn Fn(usize) -> String| (0..300).map(line).collect::<String>();
    let defined = lines(&|i| format!("%v{i}: u32 = Not %x\n"));
    let used = |rest| lines(&|i| if i % 3 == rest { format!("keep %v{i}\n") } else { "".into() });
    let (outer, inner, last) = (used(0), used(1), used(2));
    let module = parse(&format!(
        "op keep
         fn @f(%x: u32, %c: bool) {{
           {defined}
           loop {{
             {outer}
             loop {{
               if %c {{ {last} return }}
               if %c {{ break }}
               {inner}
             }}
             if %c {{ loop {{ keep %x }} }}
           }}
         }}"
    ));
    check(module.view(module.funcs().next().unwrap()));
}

#[test]
fn pressure_is_in_32_bit_registers() {
    for (ty, expected) in [
        ("bool", 1),
        ("vec3<f16>", 3),
        ("vec2<f64>", 4),
        ("mat4<vec3<f32>>", 12),
        ("@Pair", 11),
        ("ptr<Function, f32>", 0),
        ("ptr<PhysicalStorageBuffer, f32>", 2),
        ("[[f32; 1000000]; 1000000]", u32::MAX),
    ] {
        let module = parse(&format!("@Pair = TypeStruct u32, [u64; 5]\nfn @f(%x: {ty}) {{}}"));
        let function = module.view(module.funcs().next().unwrap());
        assert_eq!(Analyses::new().get(RegisterPressure, function).peak(), expected, "{ty}");
    }
}
