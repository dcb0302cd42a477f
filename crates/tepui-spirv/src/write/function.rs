//! Functions, block by block as `plan` has laid them out.

use std::cell::OnceCell;

use smallvec::SmallVec;
use tepui_dominance::DominatorTree;
use tepui_ir::{
    Block, Construct, ConstructKind, Def, Error, Exit, Flags, Global, Inst, Location, Op, OpSet,
    Props, ResultKind, Scalar, Source, Table, Type, Value, View,
};

use super::plan::{Plan, Shape, loop_headed_by, plan, successor};
use super::{Ids, Writer, limits, row, write_def};
use crate::encoding::opcode;

pub(super) fn write(writer: &mut Writer<'_>, function: View<'_>) -> Result<(), Error> {
    let located = |error: Error| error.context(format_args!("function `{}`", function.name()));
    limits::PARAMETERS.check(function.params().len()).map_err(located)?;
    let id = writer.ids.global(function.global());
    writer.written[function.global()] = id;
    let (returns, ty) = (writer.ids.ty(function.returns()), writer.function_type(function));
    writer.code.emit(opcode::FUNCTION, &[returns, id, function.control().0, ty]);
    writer.annotate(id, function.globals().annotations(function.global()), Flags::empty())?;
    let mut locals: Table<Inst, Local> = function.inst_table();
    if writer.ids.canonical.is_some() {
        let code = function.blocks().flat_map(|block| function.insts_with_debug(block));
        for inst in function.params().iter().copied().chain(code) {
            if function.globals().info(function.op(inst)).result() == ResultKind::Typed {
                let picked =
                    writer.ids.canonical.as_mut().and_then(|it| it.of_inst(function, inst));
                locals[inst].id = picked.unwrap_or_else(|| writer.ids.fresh());
            }
        }
    }
    let (plan, label, source, location, dominators) = Default::default();
    let mut body =
        BodyWriter { writer, function, locals, plan, label, source, location, dominators };
    function.params().iter().try_for_each(|&param| body.inst(param))?;
    if !function.is_import() {
        body.plan = self::plan(function, &mut body.writer.ids)?;
        function.blocks().try_for_each(|block| body.block(block))?;
    }
    writer.code.emit(opcode::FUNCTION_END, &[]);
    Ok(())
}

#[derive(Clone, Copy, Default)]
struct Local {
    id: u32,
    /// The id, once a use needs nothing else to be written.
    usable: u32,
    /// The label of the SPIR-V block that it has been written in.
    written_in: Option<u32>,
}

struct BodyWriter<'w, 'm, 'f> {
    writer: &'w mut Writer<'m>,
    function: View<'f>,
    locals: Table<Inst, Local>,
    plan: Plan,
    label: u32,
    /// What the markers in the current SPIR-V block have said so far.
    source: Source,
    /// The location that says just that, if it is known.
    location: Option<Location>,
    dominators: OnceCell<DominatorTree<Block>>,
}

#[inline]
fn value_id(locals: &mut Table<Inst, Local>, ids: &mut Ids, value: Value) -> u32 {
    let Some(inst) = value.as_inst() else { return ids.operand(value) };
    let local = &mut locals[inst];
    if local.id == 0 {
        local.id = ids.fresh();
    }
    local.id
}

/// Instructions.
impl BodyWriter<'_, '_, '_> {
    fn block(&mut self, block: Block) -> Result<(), Error> {
        let (function, plan) = (self.function, self.plan[block]);
        match plan.shape {
            Shape::Absent | Shape::Skipped => return Ok(()),
            Shape::Stub => {
                self.stub(block);
                return Ok(());
            }
            Shape::Labelled => self.start(plan.label),
            Shape::Joined => {}
        }
        let is_variable =
            |&inst: &Inst| matches!(function.op(inst), Op::Variable | Op::UntypedVariableKHR);
        if block == function.entry() {
            for (count, variable) in (1..).zip(function.insts(block).filter(is_variable)) {
                limits::LOCAL_VARIABLES
                    .check(count)
                    .map_err(|error| function.error(variable, error))?;
                self.mark_line(variable);
                if !self.plain_inst(variable)? {
                    self.inst(variable)?;
                }
            }
        }
        for inst in function.insts_with_debug(block) {
            match function.op(inst) {
                Op::Exit | Op::Variable | Op::UntypedVariableKHR => {}
                _ if self.location == Some(function.location(inst)) && self.plain_inst(inst)? => {}
                Op::Phi => self.phi(inst, block)?,
                _ if function.exit(block) == Exit::Terminate
                    && inst == function.terminator(block) => {}
                _ if self.is_left_out(inst, block) => {}
                // It says all that its location does, and more.
                Op::DebugLine => {
                    self.location = None;
                    self.source.debug_line =
                        function.globals().source(function.location(inst)).debug_line;
                    self.mark(inst)?;
                    self.inst(inst)?;
                }
                _ => {
                    self.mark(inst)?;
                    self.inst(inst)?;
                }
            }
        }
        self.exit(block)
    }

    #[inline]
    fn is_left_out(&self, inst: Inst, block: Block) -> bool {
        let function = self.function;
        // Each block that uses one gets its own.
        if function.op(inst) == Op::SampledImage {
            let is_elsewhere = |used: tepui_ir::Use| function.block_of(used.user) != block;
            return function.is_used(inst) && function.uses(inst).all(is_elsewhere);
        }
        // Passes move code without regard to the debug instructions that mention it.
        let is_available = |operand: Inst| {
            let dominators =
                || self.dominators.get_or_init(|| DominatorTree::new(function.function()));
            let home = function.block_of(operand);
            self.locals[operand].written_in.is_some()
                && (home == block || dominators().dominates(home, block))
        };
        function.globals().info(function.op(inst)).props().contains(Props::DEBUG)
            && !function.operands(inst).iter().filter_map(|value| value.as_inst()).all(is_available)
    }

    /// Writes `inst` if it needs nothing but its own words, as nearly all do. Says whether it did.
    #[inline(always)]
    fn plain_inst(&mut self, inst: Inst) -> Result<bool, Error> {
        let (function, def) = (self.function, self.function.def(inst));
        let Some(info) = def.op.builtin() else { return Ok(false) };
        let (Some((set, code)), Some((before, after))) =
            (info.encoding(), info.counts().arrange(def))
        else {
            return Ok(false);
        };
        let is_special = info.props().intersects(Props::DEBUG | Props::TERMINATOR)
            || matches!(def.op, Op::SampledImage | Op::CopyLogical);
        if is_special
            || def.operands.len() + def.literals.len() > limits::SHORT
            || self.locals[inst].id != 0
        {
            return Ok(false);
        }
        let Writer { code: out, ids, written, .. } = &mut *self.writer;
        let (start, has_result) = (out.words.len(), info.result() == ResultKind::Typed);
        let id = if has_result { ids.next } else { 0 };
        let mut is_ready = true;
        let mut ready = |id: u32| {
            is_ready &= id != 0;
            id
        };
        match set {
            OpSet::Core if has_result => {
                out.words.extend_from_slice(&[code.into(), ready(written[def.ty.global()]), id])
            }
            OpSet::Core => out.words.push(code.into()),
            _ => {
                let (ty, set) =
                    (ready(written[def.ty.global()]), ready(ids.known_set(set).unwrap_or(0)));
                out.words.extend_from_slice(&[opcode::EXT_INST.into(), ty, id, set, code.into()]);
            }
        }
        out.push_all(before);
        for &operand in def.operands {
            out.words.push(ready(match (operand.as_inst(), operand.as_global()) {
                (Some(local), _) => self.locals[local].usable,
                (_, global) => global.map_or(0, |global| written[global]),
            }));
        }
        out.push_all(after);
        if !is_ready {
            out.words.truncate(start);
            return Ok(false);
        }
        out.end(start);
        ids.next += u32::from(has_result);
        self.locals[inst] = Local { id, usable: id, written_in: Some(self.label) };
        if has_result {
            self.writer.annotate(id, function.annotations(inst), function.flags(inst))?;
        }
        Ok(true)
    }

    fn inst(&mut self, inst: Inst) -> Result<(), Error> {
        let (function, mut def) = (self.function, self.function.def(inst));
        // Interning may have made one type of two equal arrays.
        if def.op == Op::CopyLogical && function.ty(def.operands[0]) == def.ty {
            def.op = Op::CopyObject;
        }
        def.operands.iter().try_for_each(|&operand| self.provide(operand))?;
        let has_result = function.globals().info(def.op).result() != ResultKind::None;
        let id = if has_result { self.id(inst.into()) } else { 0 };
        let Writer { code, ids, .. } = &mut *self.writer;
        let info = row(def.op).map_err(|error| function.error(inst, error))?;
        write_def((code, ids), info, def, id, |ids, value| value_id(&mut self.locals, ids, value))
            .map_err(|error| function.error(inst, error))?;
        self.locals[inst].written_in = Some(self.label);
        self.locals[inst].usable = if def.op == Op::SampledImage { 0 } else { id };
        if has_result {
            self.writer.annotate(id, function.annotations(inst), function.flags(inst))?;
        }
        Ok(())
    }

    /// Writes `operand` if it is one of the values that are only written where they are needed.
    #[inline]
    fn provide(&mut self, operand: Value) -> Result<(), Error> {
        match (operand.as_inst(), operand.as_global()) {
            (Some(inst), _) if self.function.op(inst) == Op::SampledImage => {
                self.provide_sampled_image(inst)
            }
            (_, Some(global))
                if self.writer.written[global] == 0
                    && self.function.globals().op(global) == Op::Undef =>
            {
                self.writer.global(global, false)
            }
            _ => Ok(()),
        }
    }

    #[cold]
    fn provide_sampled_image(&mut self, inst: Inst) -> Result<(), Error> {
        let Local { written_in, .. } = self.locals[inst];
        if written_in == Some(self.label) {
            return Ok(());
        }
        self.locals[inst] = Local { id: 0, usable: 0, written_in: Some(self.label) };
        self.inst(inst)
    }

    fn phi(&mut self, phi: Inst, block: Block) -> Result<(), Error> {
        let function = self.function;
        self.mark_line(phi);
        let id = self.id(phi.into());
        let mut words: SmallVec<[u32; 16]> =
            SmallVec::from_slice(&[self.writer.ids.ty(function.ty(phi)), id]);
        for (&pred, &value) in function.preds(block).iter().zip(function.operands(phi)) {
            let is_entry =
                loop_headed_by(function, block).is_some_and(|l| function.head(l) == pred);
            let is_preheader = is_entry && self.plan[pred].shape == Shape::Skipped;
            let parents =
                if is_preheader { function.preds(pred) } else { std::slice::from_ref(&pred) };
            for &parent in parents {
                match self.plan[parent].shape {
                    Shape::Absent | Shape::Stub => {
                        words.extend(
                            self.stub_for(parent, block).into_iter().flat_map(|label| [id, label]),
                        );
                    }
                    _ => {
                        self.provide(value)?;
                        words.extend([self.id(value), self.plan[parent].exit_label]);
                    }
                }
            }
        }
        self.writer.code.emit(opcode::PHI, &words);
        self.locals[phi] = Local { id, usable: id, written_in: Some(self.label) };
        self.writer.annotate(id, function.annotations(phi), function.flags(phi))
    }

    #[inline(always)]
    fn id(&mut self, value: Value) -> u32 {
        value_id(&mut self.locals, &mut self.writer.ids, value)
    }

    /// Writes the markers that give `inst` its location.
    #[inline(always)]
    fn mark(&mut self, inst: Inst) -> Result<(), Error> {
        if self.location == Some(self.function.location(inst)) {
            Ok(())
        } else {
            self.mark_change(inst)
        }
    }

    fn mark_change(&mut self, inst: Inst) -> Result<(), Error> {
        self.mark_line(inst);
        let location = self.function.location(inst);
        let source = self.function.globals().source(location);
        self.location = Some(location);
        let old = std::mem::replace(&mut self.source, source);
        self.mark_debug(old.debug_scope, source.debug_scope)?;
        self.mark_debug(old.debug_line, source.debug_line)
    }

    /// Only this marker may stand among variables and phis.
    fn mark_line(&mut self, inst: Inst) {
        let line = self.function.globals().source(self.function.location(inst)).line;
        if std::mem::replace(&mut self.source.line, line) != line {
            self.location = None;
            let Writer { code, ids, .. } = &mut *self.writer;
            match line {
                Some(at) => code.emit(opcode::LINE, &[ids.global(at.file), at.line, at.column]),
                None => code.emit(opcode::NO_LINE, &[]),
            }
        }
    }

    fn mark_debug(&mut self, old: Option<Global>, new: Option<Global>) -> Result<(), Error> {
        let globals = self.function.globals();
        let reset = |op: Op| Def::new(op, Type::VOID, &[]);
        let def = match (old.map(|old| globals.op(old)), new) {
            _ if old == new => return Ok(()),
            (_, Some(new)) => globals.def(new),
            (Some(Op::DebugLine), None) => reset(Op::DebugNoLine),
            (Some(Op::OpenClDebugScope), None) => reset(Op::OpenClDebugNoScope),
            (Some(Op::LegacyDebugScope), None) => reset(Op::LegacyDebugNoScope),
            (_, None) => reset(Op::DebugNoScope),
        };
        let Writer { code, ids, .. } = &mut *self.writer;
        let id = ids.fresh();
        write_def((code, ids), row(def.op)?, def, id, Ids::operand)
    }
}

/// Labels and branches.
impl BodyWriter<'_, '_, '_> {
    fn start(&mut self, label: u32) {
        self.writer.code.emit(opcode::LABEL, &[label]);
        (self.label, self.source, self.location) = (label, Source::default(), Some(Location::NONE));
    }

    /// The label that a branch to `block` names.
    fn target(&self, block: Block) -> u32 {
        let plan = self.plan[block];
        match plan.label {
            0 => self.plan[successor(self.function, block)].label,
            label => label,
        }
    }

    fn stub(&mut self, block: Block) {
        self.start(self.plan[block].label);
        match self.stub_target(block) {
            Some(target) => self.writer.code.emit(opcode::BRANCH, &[self.target(target)]),
            None => self.writer.code.emit(opcode::UNREACHABLE, &[]),
        }
    }

    /// Where the stub of `block`'s region leads. Every path through a continuing region has to
    /// reach the back edge, even one that nothing takes.
    fn stub_target(&self, block: Block) -> Option<Block> {
        let end = self.function.last_block(self.function.region_of(block));
        self.function.succs(end).next().filter(|_| self.function.is_in_continuing(block))
    }

    /// The label of the stub that takes the edge from `pred`, which no path reaches, to `block`.
    fn stub_for(&self, pred: Block, block: Block) -> Option<u32> {
        let function = self.function;
        self.stub_target(pred).filter(|&target| target == block)?;
        let before = |&block: &Block| function.construct_before(block).map(|c| function.head(c));
        let mut plans = std::iter::successors(Some(pred), before).map(|block| self.plan[block]);
        plans.find(|plan| plan.shape == Shape::Stub).map(|stub| stub.label)
    }

    fn exit(&mut self, block: Block) -> Result<(), Error> {
        let (function, plan) = (self.function, self.plan[block]);
        let terminator = function.terminator(block);
        let is_one_successor = matches!(function.exit(block), Exit::End | Exit::Continue(_));
        if is_one_successor && self.plan[successor(function, block)].shape == Shape::Joined {
            return Ok(());
        }
        self.mark(terminator)?;
        if let Some(construct) = self.loop_to_declare(block) {
            let continuing = self.target(function.first_block(function.regions(construct)[1]));
            let labels = [self.target(function.merge(construct)), continuing];
            self.writer
                .code
                .emit(opcode::LOOP_MERGE, &[&labels, function.hints(construct)].concat());
            if plan.exit_label != plan.label {
                self.writer.code.emit(opcode::BRANCH, &[plan.exit_label]);
                self.start(plan.exit_label);
                self.mark(terminator)?;
            }
        }
        if function.exit(block) == Exit::Terminate {
            return self.inst(terminator);
        }
        let mut words: SmallVec<[u32; 4]> = SmallVec::new();
        for &operand in function.operands(terminator) {
            self.provide(operand)?;
            words.push(self.id(operand));
        }
        words.extend(function.succs(block).map(|succ| self.target(succ)));
        let opcode = match function.exit(block) {
            Exit::Return if words.is_empty() => opcode::RETURN,
            Exit::Return => opcode::RETURN_VALUE,
            Exit::RepeatIf(when) => {
                words[1..].rotate_left(usize::from(!when));
                opcode::BRANCH_CONDITIONAL
            }
            Exit::Construct(construct) if function.kind(construct) != ConstructKind::Loop => {
                if plan.has_merge {
                    let merge =
                        [self.target(function.merge(construct)), function.hints(construct)[0]];
                    self.writer.code.emit(opcode::SELECTION_MERGE, &merge);
                }
                if function.kind(construct) == ConstructKind::Switch {
                    let written = self.switch(construct, words[0], &words[1..]);
                    return written.map_err(|error| function.error(terminator, error));
                }
                opcode::BRANCH_CONDITIONAL
            }
            _ if words.is_empty() => opcode::UNREACHABLE,
            _ => opcode::BRANCH,
        };
        self.writer.code.emit(opcode, &words);
        Ok(())
    }

    /// The loop whose header is the SPIR-V block that `block` ends.
    fn loop_to_declare(&self, block: Block) -> Option<Construct> {
        let function = self.function;
        let is_joined = self.plan[block].shape == Shape::Joined;
        loop_headed_by(function, if is_joined { function.preds(block)[0] } else { block })
    }

    fn switch(
        &mut self,
        construct: Construct,
        selector: u32,
        targets: &[u32],
    ) -> Result<(), Error> {
        let function = self.function;
        let cases = function.regions(construct).iter();
        limits::CASES.check(cases.map(|&case| function.labels(case).values.len()).sum())?;
        let scalar = function.globals().shape(function.ty(function.condition(construct)));
        let scalar = scalar.map_or(Scalar::U32, |(scalar, _)| scalar);
        let mut words = vec![selector, 0];
        for (&case, &target) in function.regions(construct).iter().zip(targets) {
            if function.labels(case).is_default {
                words[1] = target;
            }
            for &value in &function.labels(case).values {
                let value = match scalar {
                    Scalar::Int { signed: true, .. } => scalar.sign_extend(value).cast_unsigned(),
                    _ => value,
                };
                words.push(value as u32);
                words.extend((scalar.bits() > 32).then_some((value >> 32) as u32));
                words.push(target);
            }
        }
        self.writer.code.emit(opcode::SWITCH, &words);
        Ok(())
    }
}
