//! Statements. Constructs are opened and closed as braces are, so a deep nest needs no recursion.

use tepui::ir::spv::{Decoration, ExecutionMode, ExecutionModel, LoopControl, StorageClass};
use tepui::ir::{
    Annotation, AnnotationKind, Builder, Construct, Def, EntryPoint, Exit, Global, Globals, Inst,
    Labels, Module, Op, Region, Scalar, Type, Value,
};

use crate::expr::{Expr, Var, less};

/// A module in the making, with one storage buffer of words at set 0, binding 0.
pub(crate) struct Program {
    pub(crate) module: Module,
    pub(crate) uint: Type,
    buffer: Var,
}

impl Program {
    pub(crate) fn new() -> Self {
        let mut module = Module::default();
        let globals = module.globals_mut();
        let uint = globals.scalar_type(Scalar::U32);
        let words = strided(globals, uint, None, 4);
        let buffer = block(globals, StorageClass::StorageBuffer, 0, &[(words, 0)]);
        Self { module, uint, buffer }
    }

    /// The type of a parameter that is a variable of the caller.
    pub(crate) fn inout(&mut self) -> Type {
        self.module.globals_mut().pointer_type(StorageClass::Function, self.uint)
    }

    pub(crate) fn private(&mut self) -> Var {
        Var(self.module.globals_mut().variable(StorageClass::Private, self.uint, None).into())
    }

    /// Adds a function. `body` gets each parameter as a variable.
    pub(crate) fn function<const N: usize>(
        &mut self,
        params: [Type; N],
        returns: Type,
        body: impl FnOnce(&mut Code<'_>, [Var; N]),
    ) -> Global {
        let func = self.module.add_function(&params, returns);
        let builder = self.module.edit(func).into_builder();
        let mut code = Code { builder, buffer: self.buffer, open: Vec::new() };
        let params = std::array::from_fn(|at| {
            let param = code.builder.param(at);
            let is_pointer = code.builder.globals().pointee(params[at]).is_some();
            if is_pointer { Var(param) } else { code.local(Expr::Value(param)) }
        });
        body(&mut code, params);
        code.builder.global()
    }

    /// Adds a function from a word to a word. `body` gives what it returns at its end.
    pub(crate) fn mapping(&mut self, body: impl FnOnce(&mut Code<'_>, Var) -> Expr) -> Global {
        self.function([self.uint], self.uint, |f, [a]| {
            let result = body(f, a);
            f.ret(result);
        })
    }

    /// Makes this a compute shader that starts `x` at the first input, runs `body`, closes what
    /// that left open, and stores `x`.
    pub(crate) fn main(mut self, body: impl FnOnce(&mut Code<'_>, Var)) -> Module {
        let main = self.function([], Type::VOID, |f, []| {
            let x = f.local(f.input(0));
            body(f, x);
            f.close_all();
            f.set(f.output(), x);
        });
        self.entry_point(ExecutionModel::GLCompute, main, &[]);
        self.mode(main, ExecutionMode::LocalSize, &[1, 1, 1]);
        self.module
    }

    pub(crate) fn entry_point(&mut self, model: ExecutionModel, main: Global, interface: &[Var]) {
        let func = self.module.globals().as_func(main.into()).expect("a function");
        let mut entry = EntryPoint::new(model, "main", func);
        entry.interface = interface.iter().filter_map(|var| var.0.as_global()).collect();
        self.module.entry_points_mut().push(entry);
        self.module.globals_mut().set_name(main, "main");
    }

    pub(crate) fn mode(&mut self, main: Global, mode: ExecutionMode, literals: &[u32]) {
        let mode = Annotation::new(AnnotationKind::Mode(mode), literals);
        self.module.globals_mut().annotate(main, mode);
    }
}

/// A distinct array type with a stride, which has a `length` or else is a runtime array.
pub(crate) fn strided(globals: &mut Globals, of: Type, length: Option<u32>, stride: u32) -> Type {
    let op = if length.is_some() { Op::TypeArray } else { Op::TypeRuntimeArray };
    let operands: Vec<Value> =
        [of.into()].into_iter().chain(length.map(|n| globals.u32(n))).collect();
    let array = globals.add(Def::new(op, Type::VOID, &operands));
    globals.decorate(array, Decoration::ArrayStride, &[stride]);
    globals.as_type(array.into()).expect("a type")
}

/// A buffer in set 0 whose `members` are given with their offsets.
pub(crate) fn block(
    globals: &mut Globals,
    class: StorageClass,
    binding: u32,
    members: &[(Type, u32)],
) -> Var {
    let types: Vec<Type> = members.iter().map(|&(ty, _)| ty).collect();
    let ty = globals.struct_type(&types);
    globals.decorate(ty.global(), Decoration::Block, &[]);
    for (member, &(_, offset)) in (0..).zip(members) {
        let offset = [offset];
        let offset = Annotation::decoration(Decoration::Offset, &offset);
        globals.annotate(ty.global(), offset.of_member(Some(member)));
    }
    resource(globals, class, binding, ty)
}

pub(crate) fn resource(globals: &mut Globals, class: StorageClass, binding: u32, ty: Type) -> Var {
    let variable = globals.variable(class, ty, None);
    globals.decorate(variable, Decoration::DescriptorSet, &[0]);
    globals.decorate(variable, Decoration::Binding, &[binding]);
    Var(variable.into())
}

/// The body of a function in the making.
pub(crate) struct Code<'a> {
    pub(crate) builder: Builder<'a>,
    buffer: Var,
    /// The open constructs, each with the position after it.
    open: Vec<(Construct, Inst)>,
}

impl Code<'_> {
    /// A word of the buffer.
    pub(crate) fn word(&self, index: impl Into<Expr>) -> Expr {
        self.buffer.at(0).at(index)
    }

    /// One of the words that programs read, which come round again as `i` grows.
    pub(crate) fn input(&self, i: u32) -> Expr {
        self.word(i % 32)
    }

    /// The word for the result.
    pub(crate) fn output(&self) -> Expr {
        self.word(32)
    }

    pub(crate) fn eval(&mut self, expr: impl Into<Expr>) -> Value {
        expr.into().emit(&mut self.builder)
    }

    pub(crate) fn set(&mut self, place: impl Into<Expr>, value: impl Into<Expr>) {
        let value = self.eval(value);
        let pointer = place.into().emit_address(&mut self.builder);
        self.builder.store(pointer, value);
    }

    pub(crate) fn local(&mut self, value: impl Into<Expr>) -> Var {
        let value = self.eval(value);
        let ty = self.builder.ty(value);
        let variable = self.builder.variable(ty);
        self.builder.store(variable, value);
        Var(variable)
    }

    /// A local array of words, not yet filled.
    pub(crate) fn array(&mut self, length: u32) -> Var {
        let globals = self.builder.globals_mut();
        let uint = globals.scalar_type(Scalar::U32);
        let ty = globals.array_type(uint, length);
        Var(self.builder.variable(ty))
    }

    pub(crate) fn ret(&mut self, value: impl Into<Expr>) {
        let value = self.eval(value);
        self.builder.ret(Some(value));
    }

    /// `if condition {`
    pub(crate) fn open_if(&mut self, condition: Expr) {
        let (condition, position) = (self.eval(condition), self.builder.position());
        let construct = self.builder.insert_if(position, condition);
        self.enter(construct, position);
    }

    /// `} else {`, or in a loop `} continuing {`
    pub(crate) fn second_region(&mut self) {
        self.go_to_end(self.builder.regions(self.innermost())[1]);
    }

    /// `loop {`
    pub(crate) fn open_loop(&mut self) -> Construct {
        let position = self.builder.position();
        let construct = self.builder.insert_loop(position);
        self.enter(construct, position);
        construct
    }

    /// `for i in 0..trips {`, giving `i`.
    pub(crate) fn open_for(&mut self, trips: impl Into<Expr>, control: LoopControl) -> Var {
        let i = self.local(0);
        let construct = self.open_loop();
        self.builder.set_hints(construct, &[control.0]);
        self.second_region();
        self.set(i, i + 1);
        self.go_to_end(self.builder.regions(construct)[0]);
        self.open_if(less(i, trips));
        self.second_region();
        self.builder.jump(Exit::Break(construct));
        self.close();
        i
    }

    /// `if condition { exit }`
    pub(crate) fn jump_if(&mut self, condition: Expr, exit: Exit) {
        self.open_if(condition);
        self.builder.jump(exit);
        self.close();
    }

    /// `if condition { return value }`
    pub(crate) fn return_if(&mut self, condition: Expr, value: Expr) {
        self.open_if(condition);
        self.ret(value);
        self.close();
    }

    /// `switch selector { default:`
    pub(crate) fn open_switch(&mut self, selector: Expr) {
        let (selector, position) = (self.eval(selector), self.builder.position());
        let construct = self.builder.insert_switch(position, selector);
        self.enter(construct, position);
    }

    /// `case label:`, which the case before may fall into.
    pub(crate) fn case(&mut self, label: u32, is_fallen_into: bool) {
        let switch = self.innermost();
        let labels = Labels { values: vec![label.into()], is_default: false };
        let case = self.builder.add_case(switch, labels);
        if is_fallen_into {
            self.builder.jump(Exit::Fallthrough);
        }
        self.go_to_end(case);
    }

    /// `}`
    pub(crate) fn close(&mut self) {
        let (_, after) = self.open.pop().expect("an open construct");
        self.builder.go_to(after);
    }

    pub(crate) fn close_all(&mut self) {
        while !self.open.is_empty() {
            self.close();
        }
    }

    fn innermost(&self) -> Construct {
        self.open.last().expect("an open construct").0
    }

    fn enter(&mut self, construct: Construct, after: Inst) {
        self.open.push((construct, after));
        self.go_to_end(self.builder.regions(construct)[0]);
    }

    fn go_to_end(&mut self, region: Region) {
        let end = self.builder.terminator(self.builder.last_block(region));
        self.builder.go_to(end);
    }
}
