//! One walk over a function's instructions: their places, their operands, dominance and calls.

use smallvec::SmallVec;
use tepui_dominance::DominatorTree;
use tepui_ir::spv::StorageClass;
use tepui_ir::{
    Block, Def, Error, Inst, Location, Module, Op, OpInfo, Props, ResultKind, Table, Type, Value,
    View,
};

use crate::describe::{type_list, type_name};
use crate::globals::value_type;
use crate::operands::{check_result, is_defined_global, is_type, may_be_no_value};
use crate::rules::Rules;
use crate::{Check, annotations, cycles, ensure, structure};

pub(crate) fn check(
    module: &Module,
    function: View<'_>,
    max_nesting: usize,
    rules: &mut Rules<'_>,
) -> Result<(), Error> {
    let (globals, name) = (function.globals(), function.global());
    if !globals.contains(name) || globals.as_func(name.into()) != Some(function.func()) {
        return Err(Error::new(format!("function `{}`: its global is gone", function.name())));
    }
    let mut walk = Walk {
        module,
        function,
        dominators: None,
        seen: function.inst_table(),
        looking_ahead: Vec::new(),
        location: Location::NONE,
        types: SmallVec::new(),
    };
    for &param in function.params() {
        walk.check_param(param).map_err(|cause| function.error(param, cause))?;
    }
    structure::check_exits(function, max_nesting)?;
    if function.construct_after(function.entry()).is_some() {
        walk.dominators = Some(DominatorTree::new(function.function()));
    }
    function.blocks().try_for_each(|block| walk.check_block(block, rules))?;
    match cycles::find(walk.looking_ahead, |inst| function.base(inst).and_then(Value::as_inst)) {
        Some(inst) => Err(function.error(inst, "the pointer is derived from itself")),
        None => tepui_lcssa::check(function, function.form()),
    }
}

const USUAL_OPERANDS: usize = 6;

struct Walk<'a> {
    module: &'a Module,
    function: View<'a>,
    /// None if there is only one block.
    dominators: Option<DominatorTree<Block>>,
    /// The instructions passed, with their types and blocks. Dominators come first, so all that a use may read is among them.
    seen: Table<Inst, Option<(Type, Block)>>,
    /// The instructions of unreachable blocks that read a later one.
    looking_ahead: Vec<Inst>,
    /// The last location that was found good.
    location: Location,
    /// The types of the current instruction's operands.
    types: SmallVec<[Type; 8]>,
}

impl Walk<'_> {
    fn check_param(&mut self, param: Inst) -> Check {
        let (globals, def) = (self.function.globals(), self.function.def(param));
        ensure(def == Def::new(Op::FunctionParameter, def.ty, &[]), "it must be a parameter")?;
        let gives_value = def.ty != Type::VOID && is_type(globals, def.ty.into());
        ensure(gives_value, "a parameter must have a type other than void")?;
        self.seen[param] = Some((def.ty, self.function.entry()));
        self.check_metadata(param)
    }

    fn check_block(&mut self, block: Block, rules: &mut Rules<'_>) -> Result<(), Error> {
        let function = self.function;
        let (terminator, mut phis_may_follow) = (function.terminator(block), true);
        for inst in function.insts_with_debug(block) {
            let def = function.def(inst);
            phis_may_follow &= def.op == Op::Phi;
            let mut types = [Type::VOID; USUAL_OPERANDS];
            match self.usual(def, block, &mut types, rules).filter(|_| inst != terminator) {
                Some((info, types)) => {
                    self.check_metadata(inst).and_then(|()| rules.check(info, def, types))
                }
                None => self.check_inst(inst, block, phis_may_follow, rules),
            }
            .map_err(|cause| function.error(inst, cause))?;
            self.seen[inst] = Some((def.ty, block));
        }
        Ok(())
    }

    /// The row of `def` and the types of its operands, if it is plain to see that it may stand
    /// within `block` and read them. Only its metadata and its type rule are then left to check.
    #[inline(always)]
    fn usual<'t>(
        &self,
        def: Def<'_>,
        block: Block,
        types: &'t mut [Type],
        rules: &Rules<'_>,
    ) -> Option<(&'static OpInfo<'static>, &'t [Type])> {
        let info = def.op.builtin()?;
        let has_result = def.ty == Type::VOID
            || info.result() == ResultKind::Typed && rules.facts[def.ty.global()].is_type;
        let is_special = info.props().intersects(Props::TERMINATOR | Props::DEBUG)
            || matches!(def.op, Op::Phi | Op::FunctionCall);
        if !has_result || is_special || place_fault(self.function, def, info, block).is_some() {
            return None;
        }
        let types = types.get_mut(..def.operands.len())?;
        for (ty, operand) in types.iter_mut().zip(def.operands) {
            *ty = match operand.as_inst() {
                None => rules.facts[operand.as_global()?].value?,
                Some(inst) => {
                    let (ty, home) = self.seen[inst]?;
                    let is_there =
                        home == block || self.dominators.as_ref()?.dominates(home, block);
                    (is_there && ty != Type::VOID).then_some(ty)?
                }
            };
        }
        Some((info, types))
    }

    #[inline(never)]
    fn check_inst(
        &mut self,
        inst: Inst,
        block: Block,
        is_top: bool,
        rules: &mut Rules<'_>,
    ) -> Check {
        let function = self.function;
        let (globals, def) = (function.globals(), function.def(inst));
        let info = globals.info(def.op);
        check_result(globals, info, def)?;
        self.check_metadata(inst)?;
        place_fault(function, def, &info, block).map_or(Ok(()), Err)?;
        if def.op == Op::Phi {
            ensure(is_top, "phis must stand first in their block")?;
            let (operands, edges) = (def.operands.len(), function.preds(block).len());
            if operands != edges {
                return Err(format!("it has {operands} operands for {edges} edges").into());
            }
        }
        self.types.clear();
        for (index, &operand) in def.operands.iter().enumerate() {
            let ty = self
                .check_operand(inst, block, index, operand)
                .map_err(|cause| format!("operand {} {cause}", index + 1))?;
            self.types.push(ty);
        }
        match (info.props().contains(Props::TERMINATOR), inst == function.terminator(block)) {
            (true, true) => structure::check_terminator(function, block, &self.types),
            (true, false) => Err("a terminator must stand last in its block".into()),
            (false, true) => Err("a block must end in a terminator".into()),
            (false, false) if def.op == Op::FunctionCall => self.check_call(def),
            (false, false) => rules.check(&info, def, &self.types),
        }
    }

    #[inline(always)]
    fn check_metadata(&mut self, inst: Inst) -> Check {
        let (function, globals) = (self.function, self.function.globals());
        if function.location(inst) != self.location {
            self.location = function.location(inst);
            annotations::check_location(globals, self.location)?;
        }
        annotations::check(globals, function.annotations(inst), None)
    }

    /// Gives the type of the operand's value, or void if it rightly has none.
    #[inline]
    fn check_operand(
        &mut self,
        user: Inst,
        block: Block,
        index: usize,
        operand: Value,
    ) -> Result<Type, &'static str> {
        let (function, globals) = (self.function, self.function.globals());
        let op = function.op(user);
        let ty = match operand.as_inst() {
            Some(inst) if function.contains(inst) => function.ty(inst),
            None if is_defined_global(globals, operand) => value_type(globals, operand),
            _ => return Err("is not defined"),
        };
        if ty == Type::VOID {
            // Non-semantic instructions may refer to each other, though they give no value.
            let is_record = op == Op::ExtInst || globals.info(op).props().contains(Props::DEBUG);
            let may_be_named = operand.as_global().is_some() || is_record;
            if !(may_be_named && may_be_no_value(globals, op, index)) {
                return Err("gives no value");
            }
        }
        let Some(inst) = operand.as_inst() else { return Ok(ty) };
        let (at, is_in_order) = match op {
            Op::Phi => (function.preds(block)[index], true),
            _ => (block, self.seen[inst].is_some()),
        };
        let (home, tree) = (function.block_of(inst), self.dominators.as_ref());
        if is_in_order && (home == at || tree.is_some_and(|tree| tree.dominates(home, at))) {
            return Ok(ty);
        }
        if tree.is_some_and(|tree| !tree.contains(at)) {
            self.looking_ahead.extend((!is_in_order).then_some(user));
        } else if globals.info(op).props().contains(Props::DEBUG) {
            self.looking_ahead.extend(function.base(user).map(|_| user));
        } else {
            return Err("has a definition that does not dominate this use");
        }
        Ok(ty)
    }

    fn check_call(&self, def: Def<'_>) -> Check {
        let globals = self.function.globals();
        let callee = globals.as_func(def.operands[0]).ok_or("operand 1 is not a function")?;
        let (callee, arguments) = (self.module.view(callee), &self.types[1..]);
        let params = || callee.params().iter().map(|&param| callee.ty(param));
        if def.ty == callee.returns() && params().eq(arguments.iter().copied()) {
            return Ok(());
        }
        let (ours, theirs) = (type_name(globals, def.ty), type_name(globals, callee.returns()));
        let cause = match (def.ty, callee.returns()) {
            (result, returned) if result == returned => {
                let params = type_list(globals, &params().collect::<Vec<Type>>());
                format!("takes ({params}), but is given ({})", type_list(globals, arguments))
            }
            (_, Type::VOID) => "returns nothing, but the call has a result".to_owned(),
            (Type::VOID, _) => format!("returns {theirs}, but the call has no result"),
            _ => format!("returns {theirs}, but the call gives {ours}"),
        };
        Err(format!("`{}` {cause}", callee.name()).into())
    }
}

/// Why `def` cannot stand in `block`, if it cannot.
#[inline(always)]
fn place_fault(
    function: View<'_>,
    def: Def<'_>,
    info: &OpInfo<'_>,
    block: Block,
) -> Option<&'static str> {
    const GLOBAL_ONLY: &str = "the op cannot stand in a block";
    match def.op {
        Op::Phi => (block == function.entry()).then_some("the entry block cannot have phis"),
        op if op.is_variable() && block != function.entry() => {
            Some("a variable must stand in the entry block")
        }
        op if op.is_variable() => (def.literals != [StorageClass::Function.0])
            .then_some("a local variable must have the Function storage class"),
        Op::Function
        | Op::FunctionParameter
        | Op::Source
        | Op::SourceContinued
        | Op::SourceExtension => Some(GLOBAL_ONLY),
        op => {
            let defines =
                op.is_spec_constant() || info.props().intersects(Props::TYPE | Props::CONSTANT);
            (defines || info.result() == ResultKind::Untyped).then_some(GLOBAL_ONLY)
        }
    }
}
