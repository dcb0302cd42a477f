//! Functions: instructions, constructs and jumps.

use super::Printer;
use super::listing::Locals;
use super::names::spelled_name;
use crate::spv::{EnumKind, FunctionControl};
use crate::text::numbers;
use crate::text::syntax::{FORMS, named_edges};
use crate::{
    Annotations, Block, Construct, ConstructKind, Exit, Flags, Inst, Location, Op, Region, Scalar,
    Table, Type, View,
};

/// Indentation stops here, so that the text stays linear in the code.
const DEEPEST_INDENT: usize = 32;

/// What is known of the function being written, and where in it the printer is.
struct Body<'a> {
    view: View<'a>,
    /// The position of each block in the text.
    ranks: Table<Block, usize>,
    labels: Table<Block, Option<usize>>,
    /// The constructs that are open, outermost first.
    open: Vec<Construct>,
    /// For each construct, how many were open once it was.
    depths: Table<Construct, usize>,
    /// For each open construct, the innermost loop and the innermost loop or switch.
    targets: Vec<(Option<Construct>, Option<Construct>)>,
}

impl<'a> Body<'a> {
    fn new(view: View<'a>, locals: &mut Locals) -> Self {
        let (mut ranks, mut needs_label) = (Table::new(), Table::<Block, bool>::new());
        for (rank, block) in view.blocks().enumerate() {
            ranks[block] = rank;
            if view.phis(block).next().is_some() {
                for &pred in view.preds(block) {
                    needs_label[pred] |= edge_name(view, pred, block).is_none();
                }
            }
        }
        let mut labels = Table::new();
        for block in view.blocks().filter(|&block| needs_label[block]) {
            labels[block] = Some(locals.label(block));
        }
        Self { view, ranks, labels, open: Vec::new(), depths: Table::new(), targets: Vec::new() }
    }

    fn enter(&mut self, construct: Construct) {
        let (of_continue, of_break) = self.targets.last().copied().unwrap_or_default();
        self.targets.push(match self.view.kind(construct) {
            ConstructKind::If => (of_continue, of_break),
            ConstructKind::Loop => (Some(construct), Some(construct)),
            ConstructKind::Switch => (of_continue, Some(construct)),
        });
        self.open.push(construct);
        self.depths[construct] = self.open.len();
    }

    fn leave(&mut self) {
        self.open.pop();
        self.targets.pop();
    }

    /// How many constructs out `target` is, for a jump that the IR's rules do not allow.
    fn distance(&self, target: Construct) -> String {
        let depth = self.depths[target];
        match self.open.get(depth.wrapping_sub(1)) == Some(&target) {
            true => (self.open.len() - depth + 1).to_string(),
            false => "?".into(),
        }
    }

    fn has_attributes(&self, inst: Inst) -> bool {
        let view = self.view;
        (view.flags(inst), view.annotations(inst), view.location(inst))
            != (Flags::empty(), Annotations::NONE, Location::NONE)
    }

    /// Whether the closing brace says all about how `block` ends.
    fn ends_silently(&self, block: Block) -> bool {
        self.view.exit(block) == Exit::End
            && self.view.region_of(block) != self.view.body()
            && !self.has_attributes(self.view.terminator(block))
            && !self.view.is_used(self.view.terminator(block))
    }

    /// Whether `region` holds at most a jump, and so fits between braces on one line.
    fn is_short(&self, region: Region) -> bool {
        let block = self.view.first_block(region);
        let end = self.view.terminator(block);
        block == self.view.last_block(region)
            && self.view.insts_with_debug(block).next() == Some(end)
            && !self.has_attributes(end)
    }

    fn is_blank(&self, region: Region) -> bool {
        let block = self.view.first_block(region);
        self.is_short(region) && self.ends_silently(block) && self.labels[block].is_none()
    }
}

fn edge_name(view: View<'_>, from: Block, to: Block) -> Option<&'static str> {
    named_edges(&view, to).into_iter().flatten().find(|edge| edge.1 == from).map(|edge| edge.0)
}

impl Printer<'_> {
    pub(super) fn function(&mut self, view: View<'_>) {
        self.name_locals(view);
        self.out += if view.is_import() { "import fn " } else { "fn " };
        self.value(view.global());
        self.out.push('(');
        self.list("", view.params(), |p, &param| {
            p.result(view, param, "");
            p.inst_attributes(view, param);
        });
        self.out.push(')');
        if view.returns() != Type::VOID {
            put!(self, " -> ");
            self.value(view.returns());
        }
        let mut list = self.open_attributes();
        if view.control() != FunctionControl::None {
            self.attribute(&mut list);
            put!(self, "control(");
            self.enumerant(EnumKind::FunctionControl, view.control().0);
            self.out.push(')');
        }
        if let Some((name, _)) = FORMS.iter().find(|form| form.1 == view.form()) {
            self.attribute(&mut list);
            self.out += name;
        }
        self.annotations(&mut list, self.globals.annotations(view.global()));
        self.close_attributes(list);
        if !view.is_import() {
            let mut body = Body::new(view, &mut self.listing.functions[view.func()]);
            self.body(&mut body);
        }
        self.out.push('\n');
    }

    fn name_locals(&mut self, view: View<'_>) {
        let locals = &mut self.listing.functions[view.func()];
        locals.spans = view.block_table();
        self.local_names = view.inst_table();
        let code = view.blocks().flat_map(|block| view.function().insts_with_debug(block));
        for inst in view.params().iter().copied().chain(code) {
            let name = spelled_name(self.globals, view.annotations(inst));
            if view.ty(inst) != Type::VOID
                || matches!(view.op(inst), Op::FunctionParameter | Op::Phi)
                || view.is_used(inst)
                || view.debug_users(inst).next().is_some()
                || name.is_some()
            {
                self.local_names[inst] = Some(locals.values.identifier('%', inst, name));
            }
        }
    }

    fn new_line(&mut self, depth: usize) {
        self.out.push('\n');
        self.out.extend(std::iter::repeat_n("  ", depth.min(DEEPEST_INDENT)));
    }

    fn body(&mut self, body: &mut Body<'_>) {
        let view = body.view;
        // Cases are indented once more than their switch, so this is not the number open.
        let mut depth = 0;
        for block in view.blocks() {
            let region = view.region_of(block);
            let owner = view.owner(region);
            let is_case = owner.is_some_and(|owner| view.kind(owner) == ConstructKind::Switch);
            let is_left_out = !is_case && view.region_index(region) == 1 && body.is_blank(region);
            if !is_left_out {
                if block == view.first_block(region) {
                    depth += usize::from(is_case && view.region_index(region) == 0);
                    self.open_region(view, region, depth);
                    depth += 1;
                }
                let is_short = owner.is_some() && body.is_short(region);
                let start = self.out.len();
                self.block(body, block, (!is_short).then_some(depth));
                self.listing.functions[view.func()].spans[block] = start..self.out.len();
                if let Some(construct) = view.construct_after(block) {
                    body.enter(construct);
                    continue;
                }
                depth -= 1;
                match is_short {
                    true if body.is_blank(region) => {}
                    true => self.out.push(' '),
                    false => self.new_line(depth),
                }
                self.out.push('}');
            }
            if owner.is_some_and(|owner| view.regions(owner).last() == Some(&region)) {
                body.leave();
                if is_case {
                    depth -= 1;
                    self.new_line(depth);
                    self.out.push('}');
                }
            }
        }
    }

    fn open_region(&mut self, view: View<'_>, region: Region, depth: usize) {
        match view.owner(region).map(|owner| (view.kind(owner), view.region_index(region), owner)) {
            Some((ConstructKind::If, 1, _)) => put!(self, " else"),
            Some((ConstructKind::Loop, 1, _)) => put!(self, " continuing"),
            Some((ConstructKind::Switch, index, switch)) => {
                if index == 0 {
                    put!(self, " {{");
                }
                self.new_line(depth);
                self.case_labels(view, switch, region);
            }
            _ => {}
        }
        put!(self, " {{");
    }

    fn case_labels(&mut self, view: View<'_>, switch: Construct, case: Region) {
        let labels = view.labels(case);
        if labels.values.is_empty() {
            return self.out += if labels.is_default { "default" } else { "case" };
        }
        let selector = view.operands(view.terminator(view.head(switch))).first();
        let shape = selector.and_then(|&selector| self.globals.shape(view.ty(selector)));
        self.list("case ", &labels.values, |p, &value| match shape {
            Some((scalar @ Scalar::Int { signed: true, .. }, _))
                if value <= scalar.mask() && scalar.sign_extend(value) < 0 =>
            {
                p.out += &numbers::format_typed(scalar, value);
            }
            _ => put!(p, "{value}"),
        });
        if labels.is_default {
            put!(self, ", default");
        }
    }

    /// The statements of `block`, each on a new line at `depth`, or on this line without one.
    fn block(&mut self, body: &Body<'_>, block: Block, depth: Option<usize>) {
        let view = body.view;
        let start_statement = |p: &mut Self| match depth {
            Some(depth) => p.new_line(depth),
            None => p.out.push(' '),
        };
        let terminator = view.terminator(block);
        let mut edges = Vec::new();
        if view.phis(block).next().is_some() {
            edges.extend(view.preds(block).iter().copied().enumerate());
            edges.sort_by_key(|&(_, pred)| body.ranks[pred]);
        }
        for inst in view.insts_with_debug(block).filter(|&inst| inst != terminator) {
            start_statement(self);
            self.result(view, inst, " = ");
            match view.op(inst) {
                Op::Phi if view.operands(inst).len() == edges.len() => self.phi(body, inst, &edges),
                _ => self.def(view.def(inst)),
            }
            self.inst_attributes(view, inst);
        }
        let is_silent = body.ends_silently(block);
        if body.labels[block].is_some() || !is_silent {
            start_statement(self);
        }
        if let Some(label) = body.labels[block] {
            put!(self, "^{label}:{}", if is_silent { "" } else { " " });
        }
        if !is_silent {
            self.result(view, terminator, " = ");
            self.exit(body, block);
            self.inst_attributes(view, terminator);
        }
    }

    fn result(&mut self, view: View<'_>, inst: Inst, then: &str) {
        if let Some(name) = &self.local_names[inst] {
            put!(self, "{name}: ");
            self.value(view.ty(inst));
            self.out += then;
        }
    }

    fn phi(&mut self, body: &Body<'_>, phi: Inst, edges: &[(usize, Block)]) {
        let view = body.view;
        put!(self, "Phi");
        self.list(" ", edges, |p, &(index, pred)| {
            match (edge_name(view, pred, view.block_of(phi)), body.labels[pred]) {
                (Some(name), _) => put!(p, "{name}: "),
                (None, Some(label)) => put!(p, "^{label}: "),
                (None, None) => put!(p, "^?: "),
            }
            p.value(view.operands(phi)[index]);
        });
    }

    fn exit(&mut self, body: &Body<'_>, block: Block) {
        let (view, terminator) = (body.view, body.view.terminator(block));
        let (of_continue, of_break) = body.targets.last().copied().unwrap_or_default();
        match view.exit(block) {
            Exit::Terminate => return self.def(view.def(terminator)),
            Exit::End => put!(self, "end"),
            Exit::Break(target) => match (Some(target) == of_break, Some(target) == of_continue) {
                (true, true) => put!(self, "break"),
                (true, false) => put!(self, "break switch"),
                (false, true) => put!(self, "break loop"),
                (false, false) => put!(self, "break {}", body.distance(target)),
            },
            Exit::Continue(target) if Some(target) != of_continue => {
                put!(self, "continue {}", body.distance(target));
            }
            Exit::RepeatIf(true) => put!(self, "repeat if"),
            Exit::RepeatIf(false) => put!(self, "repeat unless"),
            _ => self.out += view.exit_name(block),
        }
        self.list(" ", view.operands(terminator), |p, &operand| p.value(operand));
    }
}
