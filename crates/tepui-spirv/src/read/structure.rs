//! Turns SPIR-V's blocks and merge instructions into the tree.
//!
//! A branch is a *jump* if it breaks, continues or repeats a construct that is open. Otherwise, a
//! block with one way in is read on the spot. Any other target is left *pending* in the innermost
//! if, and control falls off the arm. After that if, a pending block is read as soon as all
//! branches to it are accounted for; the rest are handed to the if around it.
//!
//! Usually all arms agree on where to go. Where they do not, each records its target, and the
//! pending blocks are guarded by tests:
//!
//! ```text
//! A: branch a ? B : C        if a { B; next = b ? C : M } else { next = C }
//! B: branch b ? C : M   =>   if next == C { C }
//! C: branch M                M
//! ```

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tepui_dominance::{SsaUpdater, repair_ssa};
use tepui_ir::{Block, Construct, Error, Exit, Inst, Labels, Op, Region, Scalar, Value};

use super::blocks::switch_cases;
use super::body::Body;
use super::stream::Instruction;
use crate::encoding::opcode;

/// An index into the function's SPIR-V blocks.
type Raw = usize;
/// An index into `Builder::groups`.
type GroupId = usize;

/// What a branch to a block means while a construct is open.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Plain,
    Break(Construct),
    Continue(Construct),
    BackEdge(Construct),
    /// The merge of an open selection, or a case of an open switch: read when its turn comes.
    Held,
    Done,
}

/// The targets pending in an if, or in a whole case, body or continuing region.
struct Group {
    parent: Option<GroupId>,
    /// Each with how many branches to it have been met, by postorder: the last is read first.
    pending: BTreeMap<u32, (Raw, u32)>,
}

struct Switch {
    construct: Construct,
    head: Raw,
    /// The cases yet to be read, by target, and those targets in the order that they are listed.
    cases: FxHashMap<Raw, Labels>,
    order: std::vec::IntoIter<Raw>,
    /// The case that is being read.
    current: Option<(Region, GroupId)>,
}

/// Each task goes on at the end of a region.
enum Task {
    Branch {
        from: Raw,
        to: Raw,
        region: Region,
        group: GroupId,
    },
    Read {
        raw: Raw,
        region: Region,
        group: GroupId,
    },
    /// Goes on after an if, whose merge block is `merge` if it had one.
    Drain {
        group: GroupId,
        merge: Option<Raw>,
        region: Region,
    },
    /// Checks that nothing is pending at the end of a loop's region or of the function.
    Close(GroupId),
    Continuing {
        construct: Construct,
        header: Raw,
        target: Raw,
    },
    NextCase(Box<Switch>),
    /// Goes on after a loop or a switch.
    After {
        merge: Raw,
        region: Region,
        group: GroupId,
    },
}

struct Builder<'b, 'r, 'a> {
    body: &'b mut Body<'r, 'a>,
    roles: Vec<Role>,
    groups: Vec<Group>,
    tasks: Vec<Task>,
    /// The blocks that fall off an arm, with their targets, and the tests of those.
    departures: Vec<(Block, Raw)>,
    guards: Vec<Inst>,
}

pub(super) fn is_branch(terminator: Instruction<'_>) -> bool {
    matches!(terminator.opcode, opcode::BRANCH | opcode::BRANCH_CONDITIONAL | opcode::SWITCH)
}

/// Reads all blocks of `body` that a path reaches.
pub(super) fn build(body: &mut Body<'_, '_>) -> Result<(), Error> {
    let (roles, region) = (vec![Role::Plain; body.blocks.len()], body.function.body());
    let (groups, tasks, departures, guards) = Default::default();
    let mut builder = Builder { body, roles, groups, tasks, departures, guards };
    let group = builder.group(None);
    builder.tasks.extend([Task::Close(group), Task::Read { raw: 0, region, group }]);
    while let Some(task) = builder.tasks.pop() {
        builder.run(task)?;
    }
    builder.body.phis.close(&mut builder.body.function, builder.body.ids)?;
    builder.close_guards();
    Ok(())
}

impl Builder<'_, '_, '_> {
    fn run(&mut self, task: Task) -> Result<(), Error> {
        match task {
            Task::Branch { from, to, region, group } => self.branch(from, to, region, group),
            Task::Read { raw, region, group } => {
                let terminator = self.body.blocks[raw].terminator;
                self.read(raw, region, group).map_err(|error| terminator.locate(error))
            }
            Task::Drain { group, merge, region } => self.drain(group, merge, region),
            Task::Close(group) => self.expect_none_pending(group),
            Task::Continuing { construct, header, target } => {
                self.continuing(construct, header, target);
                Ok(())
            }
            Task::NextCase(switch) => self.next_case(switch),
            Task::After { merge, region, group } => {
                self.go_on_at(merge, region, group);
                Ok(())
            }
        }
    }

    fn read(&mut self, raw: Raw, mut region: Region, mut group: GroupId) -> Result<(), Error> {
        let (merge, terminator) = (self.body.blocks[raw].merge, self.body.blocks[raw].terminator);
        self.claim(raw, Role::Done)?;
        if let Some(at) = merge.filter(|at| at.opcode == opcode::LOOP_MERGE) {
            (region, group) = self.open_loop(raw, at, region, group)?;
        }
        let block = self.end_of(region);
        self.body.fill(raw, block)?;
        self.body.phis.end(raw, block);
        self.body.locate_exit(block);
        let selection = merge.filter(|at| at.opcode == opcode::SELECTION_MERGE);
        match (terminator.opcode, selection) {
            (opcode::BRANCH, None) => {
                let to = self.body.ids.label(terminator.split::<1>()?.0[0])?;
                self.branch(raw, to, region, group)
            }
            (opcode::BRANCH_CONDITIONAL, _) => self.open_if(raw, selection, region, group),
            (opcode::SWITCH, Some(selection)) => self.open_switch(raw, selection, region, group),
            (opcode::SWITCH, None) => Err(Error::new("a switch has no merge instruction")),
            _ if merge.is_some() => Err(Error::new("this cannot follow a merge instruction")),
            _ => self.body.leave_function(terminator, block),
        }
    }

    fn branch(&mut self, from: Raw, to: Raw, region: Region, group: GroupId) -> Result<(), Error> {
        let block = self.end_of(region);
        self.body.phis.origins[block] = Some(from as u32);
        let function = &self.body.function;
        let is_at =
            |construct: Construct, index: usize| function.regions(construct)[index] == region;
        let is_case_of = |construct: Construct| {
            function.owner(region) == Some(construct)
                && function.kind(construct) != tepui_ir::ConstructKind::Loop
        };
        match self.roles[to] {
            Role::Break(construct) if is_case_of(construct) => {
                self.set_exit(block, Exit::End, None)
            }
            Role::Break(construct) => self.set_exit(block, Exit::Break(construct), None),
            Role::Continue(construct) if is_at(construct, 0) => {
                self.set_exit(block, Exit::End, None)
            }
            Role::Continue(construct) => self.set_exit(block, Exit::Continue(construct), None),
            Role::BackEdge(construct) if is_at(construct, 1) => {}
            Role::BackEdge(_) | Role::Done => return Err(self.unstructured(from)),
            Role::Plain if self.body.blocks[to].entries == 1 => {
                self.tasks.push(Task::Read { raw: to, region, group });
            }
            Role::Plain | Role::Held => {
                self.add_pending(group, to, 1);
                self.departures.push((block, to));
            }
        }
        Ok(())
    }

    fn open_if(
        &mut self,
        from: Raw,
        selection: Option<Instruction<'_>>,
        region: Region,
        parent: GroupId,
    ) -> Result<(), Error> {
        let [condition, yes, no] = self.body.blocks[from].terminator.split()?.0;
        let condition = self.body.ids.value(condition)?;
        let targets = [self.body.ids.label(yes)?, self.body.ids.label(no)?];
        let roles = targets.map(|target| self.roles[target]);
        if let [other, Role::Break(left)] | [Role::Break(left), other] = roles
            && let Some(&continuing) = self.body.function.regions(left).get(1)
            && match other {
                Role::BackEdge(of) => of == left && continuing == region,
                // A loop of one block is its own continue target.
                Role::Continue(of) => of == left && targets.contains(&from),
                _ => false,
            }
        {
            let latch = self.end_of(continuing);
            self.body.locate_exit(latch);
            self.set_exit(latch, Exit::RepeatIf(roles[0] == other), Some(condition));
            return Ok(());
        }
        let (mut group, mut hints) = (parent, 0);
        // Beside a break, a continue from the body itself is only the body's end.
        let breaks = roles.iter().any(|role| matches!(role, Role::Break(_)));
        let stays = roles.map(|role| match role {
            Role::Continue(of) => breaks && self.body.function.regions(of)[0] == region,
            role => !matches!(role, Role::Break(_)),
        });
        if selection.is_some() || stays[0] == stays[1] && targets[0] != targets[1] {
            let merge = selection.map(|at| self.hold_merge(at, Role::Held)).transpose()?;
            (group, hints) = (self.group(Some(parent)), merge.map_or(0, |merge| merge.1));
            self.tasks.push(Task::Drain { group, merge: merge.map(|merge| merge.0), region });
        }
        if targets[0] == targets[1] {
            return self.branch(from, targets[0], region, group);
        }
        let position = self.body.function.terminator(self.end_of(region));
        let construct = self.body.function.insert_if(position, condition);
        self.body.function.set_hints(construct, &[hints]);
        for index in [1, 0] {
            // Without a merge, what does not jump away goes on after the if.
            let goes_on = group == parent && stays[index];
            let region =
                if goes_on { region } else { self.body.function.regions(construct)[index] };
            self.tasks.push(Task::Branch { from, to: targets[index], region, group });
        }
        Ok(())
    }

    fn drain(&mut self, group: GroupId, merge: Option<Raw>, region: Region) -> Result<(), Error> {
        let is_ready = |&(raw, met): &(Raw, u32)| {
            self.roles[raw] == Role::Plain && met == self.body.blocks[raw].entries
        };
        if let Some((raw, _)) = self.groups[group].pending.values().rev().copied().find(is_ready) {
            self.take_pending(group, raw);
            self.tasks.push(Task::Drain { group, merge, region });
            let is_sure = self.groups[group].pending.is_empty();
            let region = if is_sure { region } else { self.guard(raw, region) };
            self.tasks.push(Task::Read { raw, region, group });
            return Ok(());
        }
        let parent = self.groups[group].parent.unwrap_or(group);
        if let Some(merge) = merge {
            self.take_pending(group, merge);
            self.expect_none_pending(group)?;
            self.go_on_at(merge, region, parent);
        } else {
            for (raw, met) in std::mem::take(&mut self.groups[group].pending).into_values() {
                self.add_pending(parent, raw, met);
            }
            self.seal_if_unreached(region);
        }
        Ok(())
    }

    /// Adds an if that runs its region when control is bound for `raw`.
    fn guard(&mut self, raw: Raw, region: Region) -> Region {
        let position = self.body.function.terminator(self.end_of(region));
        let mut builder = self.body.function.before(position);
        let target = builder.u32(raw as u32);
        let test = builder.binary(Op::IEqual, target, target);
        let construct = builder.if_then(test, |_| {});
        self.guards.extend(test.as_inst());
        self.body.function.regions(construct)[0]
    }

    fn close_guards(&mut self) {
        if self.guards.is_empty() {
            return;
        }
        let function = &mut self.body.function;
        let mut next = SsaUpdater::new(function.globals_mut().scalar_type(Scalar::U32));
        for &(block, target) in &self.departures {
            next.define(block, function.globals_mut().u32(target as u32));
        }
        for &test in &self.guards {
            let target = next.at_start(function, function.block_of(test));
            function.set_operand(test, 0, target);
        }
        repair_ssa(function);
    }

    /// Returns the region and the group of the loop's body.
    fn open_loop(
        &mut self,
        header: Raw,
        at: Instruction<'_>,
        region: Region,
        group: GroupId,
    ) -> Result<(Region, GroupId), Error> {
        let ([merge, target], hints) = at.split()?;
        let (merge, target) = (self.body.ids.label(merge)?, self.body.ids.label(target)?);
        let position = self.body.function.terminator(self.end_of(region));
        let construct = self.body.function.insert_loop(position);
        self.body.function.set_hints(construct, hints);
        self.claim(merge, Role::Break(construct))?;
        // A header that is its own continue target makes a loop with an empty continuing region.
        if target == header {
            self.roles[header] = Role::Plain;
        }
        self.claim(target, Role::Continue(construct))?;
        let body = self.group(None);
        self.tasks.push(Task::After { merge, region, group });
        self.tasks.extend([Task::Continuing { construct, header, target }, Task::Close(body)]);
        Ok((self.body.function.regions(construct)[0], body))
    }

    fn continuing(&mut self, construct: Construct, header: Raw, target: Raw) {
        self.roles[target] = Role::Plain;
        self.roles[header] = Role::BackEdge(construct);
        if target != header && self.body.blocks[target].postorder != 0 {
            let (region, group) = (self.body.function.regions(construct)[1], self.group(None));
            self.tasks.extend([Task::Close(group), Task::Read { raw: target, region, group }]);
        }
    }

    fn open_switch(
        &mut self,
        head: Raw,
        selection: Instruction<'_>,
        region: Region,
        group: GroupId,
    ) -> Result<(), Error> {
        let (at, is_wide) =
            (self.body.blocks[head].terminator, self.body.blocks[head].has_wide_cases);
        let [selector, default] = at.split()?.0;
        let selector = self.body.ids.value(selector)?;
        let function = &mut self.body.function;
        let mask = function.globals().shape(function.ty(selector)).map_or(!0, |(s, _)| s.mask());
        let construct =
            function.insert_switch(function.terminator(function.last_block(region)), selector);
        let (merge, hints) = self.hold_merge(selection, Role::Break(construct))?;
        self.body.function.set_hints(construct, &[hints]);

        let (mut cases, mut order): (FxHashMap<Raw, Labels>, Vec<Raw>) = Default::default();
        let listed = switch_cases(at, is_wide)?.map(|(value, label)| (Some(value & mask), label));
        for (value, label) in listed.chain([(None, default)]) {
            let target = self.body.ids.label(label)?;
            let labels = cases.entry(target).or_default();
            labels.values.extend(value);
            labels.is_default |= value.is_none();
            // A case that another falls into is read after that one.
            if self.roles[target] != Role::Plain && self.roles[target] != Role::Held
                || self.body.blocks[target].entries == 1
            {
                order.push(target);
            } else {
                self.roles[target] = Role::Held;
            }
        }
        let switch = Switch { construct, head, cases, order: order.into_iter(), current: None };
        self.tasks.extend([Task::After { merge, region, group }, Task::NextCase(Box::new(switch))]);
        Ok(())
    }

    fn next_case(&mut self, mut switch: Box<Switch>) -> Result<(), Error> {
        let mut fallen_into = None;
        if let Some((_, group)) = switch.current {
            fallen_into = self.groups[group].pending.pop_last().map(|(_, (raw, _))| raw);
            self.expect_none_pending(group)?;
        }
        let next = fallen_into.or_else(|| switch.order.find(|raw| switch.cases.contains_key(raw)));
        let Some((target, labels)) = next.and_then(|raw| switch.cases.remove_entry(&raw)) else {
            let is_whole = next.is_none() && switch.cases.is_empty();
            return if is_whole { Ok(()) } else { Err(self.unstructured(switch.head)) };
        };
        let function = &mut self.body.function;
        let region = match switch.current {
            Some(_) => function.add_case(switch.construct, Labels::default()),
            None => function.regions(switch.construct)[0],
        };
        function.set_labels(region, labels);
        let (from, group) = (switch.head, self.group(None));
        let previous = switch.current.replace((region, group));
        self.tasks.push(Task::NextCase(switch));
        match previous.zip(fallen_into) {
            Some(((previous, _), _)) => {
                self.set_exit(self.end_of(previous), Exit::Fallthrough, None);
                self.roles[target] = Role::Plain;
                self.tasks.push(Task::Read { raw: target, region, group });
            }
            None if self.roles[target] == Role::Plain => {
                self.tasks.push(Task::Read { raw: target, region, group })
            }
            None => self.tasks.push(Task::Branch { from, to: target, region, group }),
        }
        Ok(())
    }

    /// Gives the merge block of a selection `role`, and returns it with the selection's hints.
    fn hold_merge(&mut self, selection: Instruction<'_>, role: Role) -> Result<(Raw, u32), Error> {
        let [merge, hints] = selection.split()?.0;
        let merge = self.body.ids.label(merge)?;
        self.claim(merge, role)?;
        Ok((merge, hints))
    }

    fn claim(&mut self, raw: Raw, role: Role) -> Result<(), Error> {
        match std::mem::replace(&mut self.roles[raw], role) {
            Role::Plain => Ok(()),
            _ => Err(Error::new("a block serves two constructs as merge block or continue target")),
        }
    }

    /// Goes on with the merge block of a construct that is complete.
    fn go_on_at(&mut self, merge: Raw, region: Region, group: GroupId) {
        self.roles[merge] = Role::Plain;
        match self.body.blocks[merge].postorder {
            0 => self.seal_if_unreached(region),
            _ => self.tasks.push(Task::Read { raw: merge, region, group }),
        }
    }

    fn seal_if_unreached(&mut self, region: Region) {
        let (function, block) = (&self.body.function, self.end_of(region));
        // Every path through a continuing region has to reach its end, if only on paper.
        if function.preds(block).is_empty() && !function.is_in_continuing(block) {
            self.set_exit(block, Exit::Unreachable, None);
        }
    }

    fn group(&mut self, parent: Option<GroupId>) -> GroupId {
        self.groups.push(Group { parent, pending: BTreeMap::new() });
        self.groups.len() - 1
    }

    fn add_pending(&mut self, group: GroupId, raw: Raw, met: u32) {
        self.groups[group].pending.entry(self.body.blocks[raw].postorder).or_insert((raw, 0)).1 +=
            met;
    }

    fn take_pending(&mut self, group: GroupId, raw: Raw) {
        self.groups[group].pending.remove(&self.body.blocks[raw].postorder);
    }

    fn expect_none_pending(&self, group: GroupId) -> Result<(), Error> {
        match self.groups[group].pending.values().next() {
            Some(&(raw, _)) => Err(self.unstructured(raw)),
            None => Ok(()),
        }
    }

    fn unstructured(&self, raw: Raw) -> Error {
        self.body.blocks[raw]
            .terminator
            .error("the control flow around this block is not structured")
    }

    fn end_of(&self, region: Region) -> Block {
        self.body.function.last_block(region)
    }

    fn set_exit(&mut self, block: Block, exit: Exit, operand: Option<Value>) {
        self.body.function.set_exit(block, exit, operand, |phi| Some(phi.into()));
    }
}
