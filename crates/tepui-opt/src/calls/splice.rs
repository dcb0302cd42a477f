//! Puts a copy of a function's code in the place of a call.

use tepui_ir::spv::Decoration;
use tepui_ir::{
    Annotation, AnnotationKind, Annotations, Def, Editor, Exit, Flags, Function, Inst, Location,
    Op, Renames, Snippet, Value,
};

use super::inlined_at::InlinedAt;
use super::single_exit::make_single_exit;

/// A function's code, ready to be copied into others.
#[derive(Debug)]
pub(super) struct Body {
    snippet: Snippet,
    params: Vec<(Inst, Flags, Annotations)>,
    result: Option<Value>,
    /// The instructions that have a source location, and those that declare something.
    located: Vec<Inst>,
    declarations: Vec<Inst>,
    /// Its calls in order, each with the number of constructs around it.
    pub(super) calls: Vec<(Inst, usize)>,
    /// The most constructs around any of its code.
    pub(super) depth: usize,
    /// Whether a block terminates or is unreachable, which a continuing region does not allow.
    pub(super) has_dead_end: bool,
}

impl Body {
    /// Takes the code of `function`, which is left with a single return.
    pub(super) fn new(function: &mut Editor<'_>) -> Self {
        make_single_exit(function);
        let end = function.terminator(function.last_block(function.body()));
        let params = function.params().iter();
        let mut body = Self {
            snippet: function.copy(function.start(function.entry()), end),
            params: params.map(|&p| (p, function.flags(p), function.annotations(p))).collect(),
            result: function.operands(end).first().copied(),
            located: Vec::new(),
            declarations: Vec::new(),
            calls: Vec::new(),
            depth: 0,
            has_dead_end: false,
        };
        let mut depth = 0;
        for block in function.blocks() {
            depth -= usize::from(function.construct_before(block).is_some());
            for inst in function.insts_with_debug(block) {
                match function.op(inst) {
                    Op::FunctionCall => body.calls.push((inst, depth)),
                    Op::DebugFunctionDefinition | Op::DebugDeclare => body.declarations.push(inst),
                    op if op.is_variable() => body.declarations.push(inst),
                    _ => {}
                }
                if function.location(inst) != Location::NONE && inst != end {
                    body.located.push(inst);
                }
            }
            body.depth = body.depth.max(depth);
            match function.exit(block) {
                Exit::Construct(_) => depth += 1,
                Exit::Terminate | Exit::Unreachable => body.has_dead_end = true,
                _ => {}
            }
        }
        body
    }

    pub(super) fn size(&self) -> usize {
        self.snippet.size()
    }

    /// Replaces `call` with a copy of the code, and has `renames` say what its parts are called.
    pub(super) fn splice(&self, host: &mut Editor<'_>, call: Inst, renames: &mut Renames) {
        for (index, &(param, flags, annotations)) in self.params.iter().enumerate() {
            let argument = host.operands(call)[index + 1];
            keep_memory_qualifiers(host, argument, annotations);
            renames.bind(param, keep_non_uniform(host, call, argument, flags));
        }
        host.paste(&self.snippet, call, renames);

        let copy_of = |&inst: &Inst| renames.value(inst.into()).as_inst();
        let location = host.location(call);
        if let Some(mut inlined_at) = InlinedAt::new(host.globals_mut(), location) {
            for copy in self.located.iter().filter_map(copy_of) {
                let location = host.location(copy);
                let location = inlined_at.locate(host.globals_mut(), location);
                host.set_location(copy, location);
            }
        }
        for copy in self.declarations.iter().filter_map(copy_of) {
            match host.op(copy) {
                op if op.is_variable() => hoist_variable(host, copy),
                Op::DebugFunctionDefinition => host.remove(copy),
                Op::DebugDeclare if !declares_whole_object(host, copy) => host.remove(copy),
                _ => {}
            }
        }
        if let Some(result) = self.result {
            let flags = host.flags(call);
            let result = keep_non_uniform(host, call, renames.value(result), flags);
            host.replace_uses(call, result);
        }
        host.remove(call);
    }
}

/// What must stay in the entry block of `function` when its code moves into a construct.
pub(super) fn prologue(function: &Function) -> Vec<Inst> {
    let stays = |op: Op| op.is_variable() || op == Op::DebugFunctionDefinition;
    function.insts_with_debug(function.entry()).filter(|&inst| stays(function.op(inst))).collect()
}

/// Moves `variable` to the entry block, and leaves its initializer behind as a store.
fn hoist_variable(host: &mut Editor<'_>, variable: Inst) {
    let def = host.def(variable);
    let type_operands = usize::from(def.op == Op::UntypedVariableKHR);
    if let Some(&initializer) = def.operands.get(type_operands) {
        let (op, ty, literals) = (def.op, def.ty, def.literals.to_vec());
        let operands = def.operands[..type_operands].to_vec();
        host.rewrite(variable, Def::new(op, ty, &operands).with_literals(&literals));
        host.before(variable).store(variable.into(), initializer);
    }
    host.move_before(variable, host.start(host.entry()));
}

fn declares_whole_object(host: &Editor<'_>, declare: Inst) -> bool {
    let op = host.operands(declare).get(1).map(|&object| host.def(object).op);
    op.is_some_and(|op| op.is_variable() || op == Op::FunctionParameter)
}

/// `value`, marked as non-uniform if it takes the place of something with such `flags`. The other
/// flags only grant freedoms, which need not be passed on.
fn keep_non_uniform(host: &mut Editor<'_>, position: Inst, value: Value, flags: Flags) -> Value {
    let is_marked = |inst: Inst| host.flags(inst).contains(Flags::NON_UNIFORM);
    if !flags.contains(Flags::NON_UNIFORM) || value.as_inst().is_none_or(is_marked) {
        return value;
    }
    host.before(position).with_flags(Flags::NON_UNIFORM).unary(Op::CopyObject, value)
}

/// Makes the object behind `argument` volatile or coherent, if its parameter's `annotations` say
/// that the callee's accesses are.
fn keep_memory_qualifiers(host: &mut Editor<'_>, argument: Value, annotations: Annotations) {
    if !host.globals().is_decorated(annotations) {
        return;
    }
    let root = host.view().root(argument);
    let op = host.def(root).op;
    for decoration in [Decoration::Volatile, Decoration::Coherent] {
        let kind = AnnotationKind::Decoration(decoration);
        let has = |list| host.globals().find_in(list, kind, None).is_some();
        if !has(annotations) || !op.is_variable() && op != Op::FunctionParameter {
            continue;
        }
        match (root.as_global(), root.as_inst()) {
            (Some(global), _) if !has(host.globals().annotations(global)) => {
                host.globals_mut().decorate(global, decoration, &[]);
            }
            (_, Some(inst)) if !has(host.annotations(inst)) => {
                host.annotate(inst, Annotation::decoration(decoration, &[]));
            }
            _ => {}
        }
    }
}
