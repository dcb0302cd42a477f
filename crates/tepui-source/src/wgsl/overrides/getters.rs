//! Replaces the overrides in naga's IR with calls of functions that give their defaults.

use std::collections::{HashMap, HashSet};

use naga::proc::ExpressionKindTracker;
use naga::valid::ModuleInfo;
use naga::{
    Arena, Block, Expression, Function, FunctionResult, Handle, Literal, Range, Scalar,
    ShaderStage, Span, Statement, Type, TypeInner,
};
use tepui_ir::Error;

use super::plan::{Axis, Getter, Initializer, LENGTH_MARK, Override, Plan, Workgroup};
use crate::wgsl::errors;
use crate::wgsl::statements::{functions, inner_blocks, visit};

const NOWHERE: Span = Span::UNDEFINED;

/// Leaves no use of an override in `source`, but as the length of an array. `info` is outdated then.
pub(in crate::wgsl) fn insert(
    text: &str,
    source: &mut naga::Module,
    info: &ModuleInfo,
) -> Result<Plan, Error> {
    // A workgroup's size may be of a type that the source never names.
    for scalar in [Scalar::U32, Scalar::I32] {
        source.types.insert(Type { name: None, inner: TypeInner::Scalar(scalar) }, NOWHERE);
    }
    let kinds = ExpressionKindTracker::from_arena(&source.global_expressions);
    let overrides = describe(source, &kinds);
    let mut getters = Getters { source, all: Arena::new(), of_overrides: Vec::new() };
    for (_, declared) in source.overrides.iter() {
        let getter = getters.add(declared.ty, declared.init);
        getters.of_overrides.push(getter);
    }
    let workgroups = getters.add_workgroups(text, info)?;
    let mut initializers = Vec::new();
    for (variable, declared) in source.global_variables.iter() {
        if declared.init.is_some_and(|init| !kinds.is_const(init)) {
            initializers.push((variable, getters.add(declared.ty, declared.init)));
        }
    }
    let Getters { all, of_overrides, .. } = getters;
    put_first(source, all);
    functions(source).for_each(|function| call_getters(function, &of_overrides));

    for &(variable, getter) in &initializers {
        source.global_variables[variable].init = None;
        for (index, entry) in source.entry_points.iter_mut().enumerate() {
            if !info.get_entry_point(index)[variable].is_empty() {
                let Function { expressions, body, .. } = &mut entry.function;
                let pointer = expressions.append(Expression::GlobalVariable(variable), NOWHERE);
                let value = expressions.append(Expression::CallResult(getter), NOWHERE);
                let start = vec![call(getter, value), Statement::Store { pointer, value }];
                body.splice(0..0, Block::from_vec(start));
            }
        }
    }
    // naga writes every global expression, used or not.
    for (handle, expression) in source.global_expressions.iter_mut() {
        if !kinds.is_const(handle) {
            *expression = Expression::Literal(Literal::U32(0));
        }
    }
    source.overrides.iter_mut().for_each(|(_, declared)| declared.init = None);
    source.entry_points.iter_mut().for_each(|entry| entry.workgroup_size_overrides = None);
    Ok(Plan { overrides, workgroups })
}

/// Gives naga lengths to write, which its validator would refuse.
pub(in crate::wgsl) fn mark_lengths(source: &mut naga::Module) {
    for (mark, (_, declared)) in (LENGTH_MARK..).zip(source.overrides.iter_mut()) {
        let mark = Expression::Literal(Literal::U32(mark));
        declared.init = Some(source.global_expressions.append(mark, NOWHERE));
    }
}

/// An override without `@id` that follows no others gets the lowest id that is free, in the order
/// of the text.
fn describe(source: &naga::Module, kinds: &ExpressionKindTracker) -> Vec<Override> {
    let describe = |(handle, declared): (_, &naga::Override)| Override {
        name: declared.name.clone(),
        id: declared.id.map(u32::from),
        initializer: match declared.init {
            None => Initializer::Missing,
            Some(init) if kinds.is_const(init) => Initializer::Constant,
            Some(_) => Initializer::Derived,
        },
        span: source.overrides.get_span(handle),
    };
    let mut all: Vec<Override> = source.overrides.iter().map(describe).collect();
    let taken: HashSet<u32> = all.iter().filter_map(|it| it.id).collect();
    let lacks_id = |it: &&mut Override| {
        it.id.is_none() && it.name.is_some() && it.initializer != Initializer::Derived
    };
    let mut lacking: Vec<_> = all.iter_mut().filter(lacks_id).collect();
    lacking.sort_by_key(|it| it.span.to_range().map(|range| range.start));
    for (lacking, id) in lacking.into_iter().zip((0..).filter(|id| !taken.contains(id))) {
        lacking.id = Some(id);
    }
    all
}

struct Getters<'a> {
    source: &'a naga::Module,
    all: Arena<Function>,
    of_overrides: Vec<Handle<Function>>,
}

impl Getters<'_> {
    /// A getter for the global expression `value`, or for zero.
    fn add(&mut self, ty: Handle<Type>, value: Option<Handle<Expression>>) -> Handle<Function> {
        let mut getter = Function {
            name: Some(Getter(self.all.len()).name()),
            result: Some(FunctionResult { ty, binding: None }),
            ..Function::default()
        };
        let value = match value {
            Some(value) => self.copy(value, &mut getter),
            None => getter.expressions.append(Expression::ZeroValue(ty), NOWHERE),
        };
        getter.body.push(Statement::Return { value: Some(value) }, NOWHERE);
        self.all.append(getter, NOWHERE)
    }

    /// Computes the global expression `value` at the end of `getter`.
    fn copy(&self, value: Handle<Expression>, getter: &mut Function) -> Handle<Expression> {
        let mut expression = self.source.global_expressions[value].clone();
        for operand in operands(&mut expression) {
            *operand = self.copy(*operand, getter);
        }
        let needs_emit = !expression.needs_pre_emit();
        let span = self.source.global_expressions.get_span(value);
        let copy = getter.expressions.append(expression, span);
        if needs_emit {
            getter.body.push(Statement::Emit(Range::new_from_bounds(copy, copy)), span);
        }
        copy
    }

    fn add_workgroups(&mut self, text: &str, info: &ModuleInfo) -> Result<Vec<Workgroup>, Error> {
        let (source, mut workgroups) = (self.source, Vec::new());
        for (index, entry) in source.entry_points.iter().enumerate() {
            let sizes = entry.workgroup_size_overrides.unwrap_or_default();
            let limits = entry.mesh_info.iter();
            let limits =
                limits.flat_map(|it| [it.max_vertices_override, it.max_primitives_override]);
            let first_open = sizes.into_iter().chain(limits).flatten().next();
            let span = first_open.map_or(NOWHERE, |it| source.global_expressions.get_span(it));
            if first_open.is_some() && entry.stage == ShaderStage::Mesh {
                let cause = "the sizes of a mesh shader cannot be overrides; make this a `const`";
                return Err(errors::within(text, Some(span), cause.into()));
            }
            if entry.stage.compute_like() {
                let axes = std::array::from_fn(|axis| match sizes[axis] {
                    Some(size) => Axis::Open(self.of_size(size, info)),
                    None => Axis::Fixed(entry.workgroup_size[axis]),
                });
                workgroups.push(Workgroup { entry: index, axes, span });
            }
        }
        Ok(workgroups)
    }

    fn of_size(&mut self, size: Handle<Expression>, info: &ModuleInfo) -> Getter {
        if let Expression::Override(plain) = self.source.global_expressions[size] {
            return Getter(plain.index());
        }
        let inner: &TypeInner = info[size].inner_with(&self.source.types);
        let ty = self.source.types.get(&Type { name: None, inner: inner.clone() });
        Getter(self.add(ty.expect("both integer types were added"), Some(size)).index())
    }
}

/// The operands of what may stand in an override-expression.
fn operands(expression: &mut Expression) -> Vec<&mut Handle<Expression>> {
    use Expression as E;
    match expression {
        E::Compose { components, .. } => components.iter_mut().collect(),
        E::AccessIndex { base: one, .. }
        | E::Splat { value: one, .. }
        | E::Swizzle { vector: one, .. }
        | E::Unary { expr: one, .. }
        | E::Relational { argument: one, .. }
        | E::As { expr: one, .. }
        | E::Bitcast { expr: one, .. } => vec![one],
        E::Access { base: left, index: right } | E::Binary { left, right, .. } => vec![left, right],
        E::Select { condition, accept, reject } => vec![condition, accept, reject],
        E::Math { arg, arg1, arg2, arg3, .. } => {
            [Some(arg), arg1.as_mut(), arg2.as_mut(), arg3.as_mut()].into_iter().flatten().collect()
        }
        _ => Vec::new(),
    }
}

/// naga wants callees before their callers.
fn put_first(source: &mut naga::Module, mut getters: Arena<Function>) {
    let moved: Vec<_> = source
        .functions
        .drain()
        .map(|(_, function, span)| getters.append(function, span))
        .collect();
    source.functions = getters;
    for function in functions(source) {
        for (_, expression) in function.expressions.iter_mut() {
            if let Expression::CallResult(callee) = expression {
                *callee = moved[callee.index()];
            }
        }
        visit(&mut function.body, &mut |statement| {
            if let Statement::Call { function: callee, .. } = statement {
                *callee = moved[callee.index()];
            }
        });
    }
}

fn call(function: Handle<Function>, result: Handle<Expression>) -> Statement {
    Statement::Call { function, arguments: Vec::new(), result: Some(result) }
}

/// Makes `function` begin by getting its overrides. A local variable that starts as one of them, or
/// as what follows from them, is set as soon as that is known.
fn call_getters(function: &mut Function, getters: &[Handle<Function>]) {
    let Function { expressions, local_variables, body, .. } = function;
    let kinds = ExpressionKindTracker::from_arena(expressions);
    let mut stores: Stores = HashMap::new();
    for (local, declared) in local_variables.iter_mut() {
        if let Some(value) = declared.init.take_if(|init| !kinds.is_const(*init)) {
            let pointer = expressions.append(Expression::LocalVariable(local), NOWHERE);
            stores.entry(value).or_default().push(Statement::Store { pointer, value });
        }
    }
    if !stores.is_empty() {
        insert_stores(body, &mut stores);
    }
    let mut start = Vec::new();
    for (handle, expression) in expressions.iter_mut() {
        if let Expression::Override(wanted) = *expression {
            *expression = Expression::CallResult(getters[wanted.index()]);
            start.push(call(getters[wanted.index()], handle));
            start.extend(stores.remove(&handle).unwrap_or_default());
        }
    }
    body.splice(0..0, Block::from_vec(start));
}

/// The stores that wait for each value.
type Stores = HashMap<Handle<Expression>, Vec<Statement>>;

fn insert_stores(block: &mut Block, stores: &mut Stores) {
    for (mut statement, span) in std::mem::take(block).span_into_iter() {
        inner_blocks(&mut statement).into_iter().for_each(|inner| insert_stores(inner, stores));
        let emitted =
            if let Statement::Emit(range) = &statement { Some(range.clone()) } else { None };
        block.push(statement, span);
        let ready = emitted.into_iter().flatten().filter_map(|value| stores.remove(&value));
        ready.flatten().for_each(|store| block.push(store, span));
    }
}
