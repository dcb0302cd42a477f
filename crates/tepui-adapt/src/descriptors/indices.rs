//! Picks from an array of descriptors with a switch, for devices that need a constant index.
//!
//! ```text
//! sample(maps[i])      =>      switch i { 0: sample(maps[0]), 1: sample(maps[1]), default: zero }
//! ```
//!
//! It assumes that calls are inlined. Arrays of no fixed length stay as they are.

use rustc_hash::FxHashMap;
use tepui_ir::{Block, Editor, Error, Inst, Labels, Op, Type, Value, View};
use tepui_pass::{Context, FunctionPass};

use super::variables::slot;
use crate::code;

/// How many instructions a function may gain.
const BUDGET: usize = 1 << 20;

/// How many instructions may lead from a descriptor to its use.
const LONGEST_WAY: usize = 64;

/// Replaces each variable index into an array of descriptors with a switch over the constant ones.
#[derive(Clone, Debug)]
pub struct ConstantDescriptorIndices;

impl FunctionPass for ConstantDescriptorIndices {
    fn name(&self) -> &str {
        "constant-descriptor-indices"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        let (limit, mut replaced) = (function.size() + BUDGET, Vec::new());
        // From the last to the first, since splitting a block costs the length of what follows.
        let mut open = code::insts(function);
        while let Some(user) = open.pop() {
            let way = way_to(function.view(), user);
            let Some((chain, length)) =
                way.iter().find_map(|&inst| Some((inst, open_length(function.view(), inst)?)))
            else {
                continue;
            };
            if function.size() + (way.len() + 2) * length as usize > limit
                || way.len() > LONGEST_WAY
            {
                return Err(function.view().error(
                    user,
                    format_args!("a switch over {length} descriptors would make the code too long"),
                ));
            }
            open.extend(branch(function, user, &way, chain, length));
            replaced.extend(way);
        }
        let mut is_replaced = function.inst_table();
        replaced.into_iter().for_each(|inst| is_replaced[inst] = true);
        for inst in code::insts(function).into_iter().rev() {
            if is_replaced[inst] && !function.is_used(inst) {
                function.remove(inst);
            }
        }
        Ok(())
    }
}

/// Whether `inst` only hands on a pointer or a handle, and so can be repeated for each index.
fn is_step(function: View<'_>, inst: Inst) -> bool {
    let (op, ty) = (function.op(inst), function.ty(inst));
    let hands_on = op.is_chain()
        || matches!(
            op,
            Op::Load | Op::CopyObject | Op::SampledImage | Op::Image | Op::ImageTexelPointer
        );
    hands_on && !function.globals().is_data(ty)
}

/// The steps that lead to `user`, each after those that it reads, unless that is a step itself.
fn way_to(function: View<'_>, user: Inst) -> Vec<Inst> {
    let ty = function.ty(user);
    let can_branch = (ty == Type::VOID || function.globals().is_data(ty))
        && function.op(user) != Op::Phi
        && function.next(user).is_some();
    let steps_of = |inst: Inst| {
        function
            .function()
            .operands(inst)
            .iter()
            .filter_map(|it| it.as_inst())
            .filter(|&it| is_step(function, it))
    };
    let mut way: Vec<Inst> = steps_of(user).filter(|_| can_branch).collect();
    let mut done = 0;
    while let Some(&step) = way.get(done).filter(|_| way.len() <= LONGEST_WAY) {
        way.extend(steps_of(step));
        done += 1;
    }
    way.reverse();
    way
}

/// The length of the array of descriptors that `inst` picks from, if its index is not constant.
fn open_length(function: View<'_>, inst: Inst) -> Option<u32> {
    let (globals, &[array, index, ..]) = (function.globals(), function.operands(inst)) else {
        return None;
    };
    slot(
        globals,
        array
            .as_global()
            .filter(|_| function.op(inst).is_chain() && globals.bits(index).is_none())?,
    )?;
    let ty = globals.pointee(function.ty(array))?;
    globals.element(ty).and(globals.member_count(ty))
}

/// Gives the copies of `user`, which may pick from another array too.
fn branch(
    function: &mut Editor<'_>,
    user: Inst,
    way: &[Inst],
    chain: Inst,
    length: u32,
) -> Vec<Inst> {
    let (index, ty) = (function.operands(chain)[1], function.ty(user));
    let (index_type, switch) = (function.ty(index), function.insert_switch(user, index));
    let mut results: FxHashMap<Block, Inst> = FxHashMap::default();
    let mut users = Vec::new();
    for element in 0..u64::from(length) {
        let case = function.add_case(switch, Labels { values: vec![element], is_default: false });
        let block = function.first_block(case);
        let mut copies: FxHashMap<Value, Inst> = FxHashMap::default();
        for &inst in way.iter().chain([&user]) {
            if copies.contains_key(&inst.into()) {
                continue;
            }
            let copy = function.duplicate(inst, function.terminator(block));
            for at in 0..function.operands(copy).len() {
                if let Some(&operand) = copies.get(&function.operands(copy)[at]) {
                    function.set_operand(copy, at, operand.into());
                }
            }
            copies.insert(inst.into(), copy);
        }
        let constant = function.globals_mut().constant(index_type, element);
        function.set_operand(copies[&chain.into()], 1, constant);
        results.insert(block, *users.push_mut(copies[&user.into()]));
    }
    if ty != Type::VOID {
        let zero = function.globals_mut().zero(ty);
        let phi = function.add_phi(function.merge(switch), ty, |pred| {
            results.get(&pred).map_or(zero, |&it| it.into())
        });
        function.replace_uses(user, phi.into());
    }
    function.remove(user);
    users
}
