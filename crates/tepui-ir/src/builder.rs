//! Writing new code as one would read it.

use std::ops::{Deref, DerefMut};

use crate::function::Short;
use crate::spv::StorageClass;
use crate::{
    Block, Construct, Def, Editor, Exit, Flags, Global, Inst, Op, Region, Scalar, Type, TypeRule,
    Value,
};

/// Adds code at a position in a function, working out types where they follow from operands. It
/// dereferences to the [`Editor`].
///
/// Operands of the wrong kind, such as a load from something that is no pointer, cause a panic.
///
/// ```
/// use tepui_ir::{Module, Op, Scalar};
///
/// let mut module = Module::default();
/// let u32 = module.globals_mut().scalar_type(Scalar::U32);
/// let triangle = module.add_function(&[u32], u32);
///
/// let mut b = module.edit(triangle).into_builder();
/// let (n, zero, one) = (b.param(0), b.u32(0), b.u32(1));
/// let [_, sum] = b.while_loop(
///     [n, zero],
///     |b, [left, _]| b.binary(Op::INotEqual, left, zero),
///     |b, [left, sum]| [b.binary(Op::ISub, left, one), b.binary(Op::IAdd, sum, left)],
/// );
/// b.ret(Some(sum));
/// assert_eq!(b.constructs().count(), 2);
/// ```
#[derive(Debug)]
pub struct Builder<'a> {
    editor: Editor<'a>,
    position: Inst,
    flags: Flags,
}

impl<'a> Deref for Builder<'a> {
    type Target = Editor<'a>;

    fn deref(&self) -> &Editor<'a> {
        &self.editor
    }
}

impl DerefMut for Builder<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.editor
    }
}

/// Values and memory.
impl<'a> Builder<'a> {
    pub(crate) fn new(editor: Editor<'a>, position: Inst) -> Self {
        Self { editor, position, flags: Flags::empty() }
    }

    /// This builder, giving `flags` to each instruction that it [emits](Self::emit).
    #[must_use]
    pub fn with_flags(self, flags: Flags) -> Self {
        Self { flags, ..self }
    }

    /// The instruction that new code goes before.
    pub fn position(&self) -> Inst {
        self.position
    }

    /// Makes new code go before `position`.
    pub fn go_to(&mut self, position: Inst) {
        self.position = position;
    }

    /// The block that new code goes into.
    pub fn block(&self) -> Block {
        self.block_of(self.position)
    }

    /// The parameter at `index`.
    pub fn param(&self, index: usize) -> Value {
        self.params()[index].into()
    }

    /// A Boolean constant.
    pub fn bool(&mut self, value: bool) -> Value {
        self.globals_mut().bool(value)
    }

    /// A 32-bit unsigned constant.
    pub fn u32(&mut self, value: u32) -> Value {
        self.globals_mut().u32(value)
    }

    /// A 32-bit signed constant.
    pub fn i32(&mut self, value: i32) -> Value {
        self.globals_mut().i32(value)
    }

    /// A 32-bit float constant.
    pub fn f32(&mut self, value: f32) -> Value {
        self.globals_mut().f32(value)
    }

    /// Any instruction.
    pub fn emit_def(&mut self, def: Def<'_>) -> Value {
        let inst = self.editor.insert(self.position, def);
        if def.ty != Type::VOID {
            self.editor.set_flags(inst, self.flags);
        }
        inst.into()
    }

    /// Any instruction without literals.
    pub fn emit(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.emit_def(Def::new(op, ty, operands))
    }

    /// An op whose result has the type of its first operand or, for a test, as many Booleans.
    pub fn apply(&mut self, op: Op, operands: &[Value]) -> Value {
        let mut ty = self.ty(operands[0]);
        if let TypeRule::Test(_) = self.globals().info(op).rule() {
            let globals = self.globals_mut();
            let bool = globals.scalar_type(Scalar::Bool);
            ty = globals.vector_type(bool, globals.member_count(ty).unwrap_or(1));
        }
        self.emit(op, ty, operands)
    }

    /// [`Self::apply`] for one operand.
    pub fn unary(&mut self, op: Op, operand: Value) -> Value {
        self.apply(op, &[operand])
    }

    /// [`Self::apply`] for two operands.
    pub fn binary(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.apply(op, &[left, right])
    }

    /// `yes` if `condition` holds, else `no`.
    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.emit(Op::Select, self.ty(yes), &[condition, yes, no])
    }

    /// A composite of `members`.
    pub fn construct(&mut self, ty: Type, members: &[Value]) -> Value {
        self.emit(Op::CompositeConstruct, ty, members)
    }

    /// The part of `composite` at `path`.
    pub fn extract(&mut self, composite: Value, path: &[u32]) -> Value {
        let member = |ty: Type, &index: &u32| self.globals().member(ty, index);
        let ty = path.iter().try_fold(self.ty(composite), member).expect("the path fits the type");
        self.emit_def(Def::new(Op::CompositeExtract, ty, &[composite]).with_literals(path))
    }

    /// `composite` with `part` at `path`.
    pub fn insert_part(&mut self, composite: Value, path: &[u32], part: Value) -> Value {
        let ty = self.ty(composite);
        self.emit_def(Def::new(Op::CompositeInsert, ty, &[part, composite]).with_literals(path))
    }

    /// A pointer to a new local variable that holds a `pointee`.
    pub fn variable(&mut self, pointee: Type) -> Value {
        let ty = self.globals_mut().pointer_type(StorageClass::Function, pointee);
        let def = Def::new(Op::Variable, ty, &[]).with_literals(&[StorageClass::Function.0]);
        let start = self.start(self.entry());
        let variable = self.editor.insert(start, def);
        self.editor.set_flags(variable, self.flags & Flags::RELAXED_PRECISION);
        variable.into()
    }

    /// A pointer to the part of `*base` at `indices`.
    pub fn access(&mut self, base: Value, indices: &[Value]) -> Value {
        let (globals, ty) = (self.globals(), self.ty(base));
        let member = |ty: Type, &index: &Value| {
            globals.member(ty, globals.bits(index).map_or(0, |index| index as u32))
        };
        let pointee = globals.pointee(ty).and_then(|ty| indices.iter().try_fold(ty, member));
        let (class, pointee) = globals.storage_class(ty).zip(pointee).expect("the indices fit");
        let ty = self.globals_mut().pointer_type(class, pointee);
        let operands: Short<Value> = [base].iter().chain(indices).copied().collect();
        self.emit(Op::AccessChain, ty, &operands)
    }

    /// The value at `pointer`.
    pub fn load(&mut self, pointer: Value) -> Value {
        let ty = self.globals().pointee(self.ty(pointer)).expect("a typed pointer");
        self.emit(Op::Load, ty, &[pointer])
    }

    /// Writes `value` to `pointer`.
    pub fn store(&mut self, pointer: Value, value: Value) {
        self.emit(Op::Store, Type::VOID, &[pointer, value]);
    }

    /// Calls the function that `callee` [stands for](crate::Function::global).
    pub fn call(&mut self, callee: Global, arguments: &[Value]) -> Value {
        let operands: Short<Value> = [callee.into()].iter().chain(arguments).copied().collect();
        self.emit(Op::FunctionCall, self.ty(callee), &operands)
    }
}

/// Control flow. Each of these leaves the builder after what it built.
impl Builder<'_> {
    /// Runs `build` at the end of `region`, then comes back.
    pub fn in_region<T>(&mut self, region: Region, build: impl FnOnce(&mut Self) -> T) -> T {
        let end = self.terminator(self.last_block(region));
        let outside = std::mem::replace(&mut self.position, end);
        let result = build(self);
        self.position = outside;
        result
    }

    /// `if condition { then }`
    pub fn if_then(&mut self, condition: Value, then: impl FnOnce(&mut Self)) -> Construct {
        let construct = self.editor.insert_if(self.position, condition);
        self.in_region(self.regions(construct)[0], then);
        construct
    }

    /// `if condition { then } else { otherwise }`, giving the values of the arm that ran.
    pub fn if_else<const N: usize>(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> [Value; N],
        otherwise: impl FnOnce(&mut Self) -> [Value; N],
    ) -> [Value; N] {
        let construct = self.editor.insert_if(self.position, condition);
        let yes = self.in_region(self.regions(construct)[0], then);
        let no = self.in_region(self.regions(construct)[1], otherwise);
        let (from_then, merge) = (self.last_block(self.regions(construct)[0]), self.block());
        std::array::from_fn(|at| {
            let ty = self.ty(yes[at]);
            self.add_phi(merge, ty, |pred| if pred == from_then { yes[at] } else { no[at] }).into()
        })
    }

    /// A loop that runs `body` and then `continuing` until one of its blocks [jumps](Self::jump)
    /// out.
    pub fn repeat(
        &mut self,
        body: impl FnOnce(&mut Self, Construct),
        continuing: impl FnOnce(&mut Self),
    ) -> Construct {
        let construct = self.editor.insert_loop(self.position);
        self.in_region(self.regions(construct)[0], |b| body(b, construct));
        self.in_region(self.regions(construct)[1], continuing);
        construct
    }

    /// `state = initial; while test(state) { state = step(state) }`, giving the last state.
    pub fn while_loop<const N: usize>(
        &mut self,
        initial: [Value; N],
        test: impl FnOnce(&mut Self, [Value; N]) -> Value,
        step: impl FnOnce(&mut Self, [Value; N]) -> [Value; N],
    ) -> [Value; N] {
        let construct = self.editor.insert_loop(self.position);
        let (body, continuing) = (self.regions(construct)[0], self.regions(construct)[1]);
        let header = self.first_block(body);
        let phis = initial.map(|value| {
            let ty = self.ty(value);
            self.add_phi(header, ty, |_| value)
        });
        let state = phis.map(Value::from);
        let next = self.in_region(body, |b| {
            let goes_on = test(b, state);
            let guard = b.if_then(goes_on, |_| {});
            b.in_region(b.regions(guard)[1], |b| b.jump(Exit::Break(construct)));
            step(b, state)
        });
        let latch = self.last_block(continuing);
        phis.into_iter().zip(next).for_each(|(phi, next)| self.set_phi_operand(phi, latch, next));
        state
    }

    /// Ends the current region with `exit`. Phis that it leads to are undefined on the new edge.
    ///
    /// # Panics
    /// If a construct follows in the region.
    pub fn jump(&mut self, exit: Exit) {
        let block = self.block();
        self.set_exit(block, exit, None, |_| None);
    }

    /// Ends the current region by returning `value`.
    ///
    /// # Panics
    /// If a construct follows in the region.
    pub fn ret(&mut self, value: Option<Value>) {
        let block = self.block();
        self.set_exit(block, Exit::Return, value, |_| None);
    }
}
