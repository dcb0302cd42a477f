//! Everything that a module defines outside its functions, in one table.

mod annotations;
mod constants;
mod locations;
mod order;
mod qualifiers;
mod summary;
mod types;
mod workgroup;

use std::hash::{Hash, Hasher};

use annotations::AnnotationData;
pub use annotations::{Annotation, AnnotationKind, Annotations};
use cranelift_entity::PrimaryMap;
use hashbrown::HashTable;
use locations::Locations;
pub use locations::{Line, Location, Source};
pub use qualifiers::Qualifiers;
use rustc_hash::{FxHashMap, FxHasher};
pub use summary::Summary;
pub use types::{Scalar, TypeKind};

use crate::handles::{Span, sized_table};
use crate::{Def, Error, Func, Global, Handle, Op, OpDecl, OpInfo, Props, Table, Type, Value};

const MAX_FIELDS: usize = 64;

#[derive(Clone, Debug)]
struct GlobalData {
    op: Op,
    ty: Type,
    operands: Span,
    literals: Span,
    annotations: Annotations,
    kind: TypeKind,
    is_data: bool,
    func: Option<Func>,
    state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Interned,
    Distinct,
    /// Reserved and not yet defined, or removed.
    Absent,
}

/// A module's types, constants, variables, strings and debug records, each a [`Def`] whose
/// operands are other globals.
///
/// A global is either *interned*, so that equal definitions give one handle, or *distinct*.
/// Structs, variables, specialization constants and whatever is decorated are distinct.
#[derive(Clone, Debug)]
pub struct Globals {
    table: PrimaryMap<Global, GlobalData>,
    interned: HashTable<(Global, u64)>,
    operands: Vec<Value>,
    literals: Vec<u32>,
    annotations: Vec<AnnotationData>,
    locations: Locations,
    declared_ops: Vec<OpDecl>,
    function_names: Vec<Global>,
    /// The constants that have been made built-ins, which only the size of a workgroup can be.
    built_in_constants: Vec<Global>,
    summaries: Table<Func, Option<Summary>>,
    /// The [memory qualifiers](Qualifiers::OF_MEMORY) of each member of a struct that has any.
    member_qualifiers: FxHashMap<(Global, u32), Qualifiers>,
    /// Set once the module has such a decoration or type, so that most never look for one.
    used_qualifiers: Qualifiers,
    used_member_qualifiers: Qualifiers,
    has_cooperative: bool,
    has_decoration_operands: bool,
    /// Set once a global is redefined, and so may refer to a later one.
    may_look_ahead: bool,
    revision: u64,
    /// How many distinct globals have been added, and how many globals removed.
    turnover: u64,
}

impl Globals {
    pub(crate) fn new() -> Self {
        let mut globals = Self {
            table: PrimaryMap::with_capacity(128),
            interned: HashTable::with_capacity(100),
            operands: Vec::with_capacity(256),
            literals: Vec::with_capacity(512),
            annotations: Vec::with_capacity(96),
            locations: Locations::default(),
            declared_ops: Vec::new(),
            function_names: Vec::new(),
            built_in_constants: Vec::new(),
            summaries: Table::new(),
            member_qualifiers: FxHashMap::default(),
            used_qualifiers: Qualifiers::empty(),
            used_member_qualifiers: Qualifiers::empty(),
            has_cooperative: false,

            has_decoration_operands: false,
            may_look_ahead: false,
            revision: 0,
            turnover: 0,
        };
        globals.intern(Def::new(Op::TypeVoid, Type::VOID, &[]));
        globals
    }

    /// Every global, oldest first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Global> + '_ {
        self.table.iter().filter(|(_, data)| data.state != State::Absent).map(|(global, _)| global)
    }

    /// A bound on the indices of globals.
    pub fn bound(&self) -> usize {
        self.table.len()
    }

    /// A table with room for every global or type.
    pub fn table<K: Handle, V: Clone + Default>(&self) -> Table<K, V> {
        sized_table(self.bound())
    }

    /// Whether `global` is defined, and has not been removed.
    #[inline]
    pub fn contains(&self, global: Global) -> bool {
        self.table.get(global).is_some_and(|data| data.state != State::Absent)
    }

    /// Whether `global` is the one that [`Self::intern`] gives for its definition.
    pub fn is_interned(&self, global: Global) -> bool {
        self.table[global].state == State::Interned
    }

    /// The definition of `global`.
    #[inline(always)]
    pub fn def(&self, global: Global) -> Def<'_> {
        let data = &self.table[global];
        Def::new(data.op, data.ty, &self.operands[data.operands.range()])
            .with_literals(&self.literals[data.literals.range()])
    }

    /// The op of `global`.
    #[inline]
    pub fn op(&self, global: Global) -> Op {
        self.table[global].op
    }

    /// The type of `global`'s value.
    #[inline]
    pub fn ty(&self, global: Global) -> Type {
        self.table[global].ty
    }

    /// The type that `value` names, if it names one.
    #[inline]
    pub fn as_type(&self, value: Value) -> Option<Type> {
        let global = value.as_global()?;
        self.info(self.op(global)).props().contains(Props::TYPE).then_some(Type(global.0))
    }

    /// The function that `value` names, if it names one.
    #[inline]
    pub fn as_func(&self, value: Value) -> Option<Func> {
        self.table[value.as_global()?].func
    }

    /// The global that names `func`.
    #[inline]
    pub fn name_of(&self, func: Func) -> Global {
        self.function_names[func.index()]
    }

    /// Whether globals with `op` are the same whenever their definitions are, unless decorated.
    #[inline]
    pub fn is_internable(&self, op: Op) -> bool {
        let by_value = self.info(op).props().intersects(Props::TYPE | Props::CONSTANT);
        (by_value && op != Op::TypeStruct) || op == Op::Undef
    }

    /// The interned global with this definition, if there is one.
    pub fn find(&self, def: Def<'_>) -> Option<Global> {
        self.find_hashed(def, hash(def))
    }

    #[inline]
    fn find_hashed(&self, def: Def<'_>, hash: u64) -> Option<Global> {
        let is_it = |&(other, known): &(Global, u64)| known == hash && self.def(other) == def;
        self.interned.find(hash, is_it).map(|&(global, _)| global)
    }

    /// The one interned global with this definition.
    pub fn intern(&mut self, def: Def<'_>) -> Global {
        let hash = hash(def);
        self.find_hashed(def, hash).unwrap_or_else(|| {
            let global = self.push(def, State::Interned);
            self.interned.insert_unique(hash, (global, hash), |&(_, hash)| hash);
            global
        })
    }

    /// A new global, distinct from all others.
    pub fn add(&mut self, def: Def<'_>) -> Global {
        self.turnover += 1;
        self.push(def, State::Distinct)
    }

    /// A handle for a global that is referred to before [`Self::define`] defines it. Until then
    /// it passes for an opaque type.
    pub fn reserve(&mut self) -> Global {
        self.push(Def::new(Op::TypeOpaque, Type::VOID, &[]), State::Absent)
    }

    /// Gives a reserved or existing global a definition, as a distinct global.
    pub fn define(&mut self, global: Global, def: Def<'_>) {
        self.forget(global);
        let data = self.store(def, State::Distinct);
        self.table[global] = GlobalData { annotations: self.table[global].annotations, ..data };
        self.may_look_ahead = true;
        self.revision += 1;
    }

    /// Removes `global`, which nothing that stays may refer to. The void type always stays.
    pub fn remove(&mut self, global: Global) {
        if global != Type::VOID.global() && self.contains(global) {
            self.forget(global);
            self.table[global].state = State::Absent;
            self.turnover += 1;
        }
    }

    /// Grows with each change that code may depend on. Adding a global or removing an unused one
    /// is none.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The row of `op`, which is built in or declared in this module.
    #[inline]
    pub fn info(&self, op: Op) -> OpInfo<'_> {
        match op.builtin() {
            Some(info) => *info,
            None => self.declared_ops[op.declared_index()].info(),
        }
    }

    /// Adds an op to this module, or replaces the declaration of the one with the same name.
    ///
    /// # Errors
    /// If the name is taken by a built-in op or is not an identifier, or there are too many ops.
    pub fn declare_op(&mut self, decl: OpDecl) -> Result<Op, Error> {
        let name = decl.info().name();
        let is_identifier = |name: &str| {
            name.starts_with(|c: char| c.is_ascii_alphabetic())
                && name.bytes().all(|c| c.is_ascii_alphanumeric() || matches!(c, b'_' | b'.'))
        };
        let fields = || decl.fields.iter().flatten();
        let is_unfit = |&(at, field): &(usize, &String)| {
            at >= MAX_FIELDS
                || !is_identifier(field)
                || fields().take(at).any(|other| other == field)
        };
        if let Some((_, field)) = fields().enumerate().find(is_unfit) {
            return Err(Error::new(format!(
                "{field:?} cannot name a field of {name:?}: it takes up to {MAX_FIELDS} distinct identifiers"
            )));
        }
        if !is_identifier(name)
            || !name.contains('.') && Op::all().any(|op| self.info(op).name() == name)
        {
            return Err(Error::new(format!("{name:?} cannot be the name of a declared op")));
        }
        let known = self.declared_ops.iter().position(|other| other.info().name() == name);
        let index = known.unwrap_or(self.declared_ops.len());
        let op = Op::declared(index).ok_or_else(|| Error::new("too many declared ops"))?;
        match known {
            Some(_) => self.declared_ops[index] = decl,
            None => self.declared_ops.push(decl),
        }
        self.revision += 1;
        Ok(op)
    }

    /// The declared op called `name`.
    pub fn declared_op(&self, name: &str) -> Option<Op> {
        Op::declared(self.declared_ops.iter().position(|decl| decl.info().name() == name)?)
    }

    /// What `op` computes, if it is a declared op that has been [told](OpDecl::with_meaning).
    #[inline]
    pub fn meaning(&self, op: Op) -> Option<crate::eval::Meaning> {
        op.builtin().is_none().then(|| self.declared_ops[op.declared_index()].meaning)?
    }

    /// The names of the operands of `op` and those of its literals, if it is declared [with them](OpDecl::with_fields).
    pub fn field_names(&self, op: Op) -> [&[String]; 2] {
        match op.builtin() {
            Some(_) => [&[]; 2],
            None => self.declared_ops[op.declared_index()].fields.each_ref().map(Vec::as_slice),
        }
    }

    /// The ops declared in this module.
    pub fn declared_ops(&self) -> impl Iterator<Item = Op> {
        (0..self.declared_ops.len()).filter_map(Op::declared)
    }

    pub(crate) fn add_function_name(&mut self, func: Func, returns: Type) -> Global {
        let global = self.add(Def::new(Op::Function, returns, &[]));
        self.table[global].func = Some(func);
        self.function_names.push(global);
        global
    }

    /// Adds a global as another module had it, where it may have been defined after later ones.
    #[inline]
    pub(crate) fn restore(&mut self, def: Def<'_>, is_interned: bool, is_data: bool) {
        let global = self.push(def, if is_interned { State::Interned } else { State::Distinct });
        if is_interned {
            let hash = hash(def);
            self.interned.insert_unique(hash, (global, hash), |&(_, hash)| hash);
        }
        self.table[global].is_data = is_data;
        self.may_look_ahead |=
            def.ty.global() >= global || def.operands.iter().any(|it| it.global() >= global);
    }

    pub(crate) fn set_type(&mut self, global: Global, ty: Type) {
        self.table[global].ty = ty;
        self.may_look_ahead = true;
        self.revision += 1;
    }

    pub(crate) fn turnover(&self) -> u64 {
        self.turnover
    }

    pub(crate) fn touch(&mut self) {
        self.revision += 1;
    }

    #[inline]
    pub(crate) fn has_cooperative(&self) -> bool {
        self.has_cooperative
    }

    fn push(&mut self, def: Def<'_>, state: State) -> Global {
        let data = self.store(def, state);
        self.table.push(data)
    }

    #[inline(always)]
    fn store(&mut self, def: Def<'_>, state: State) -> GlobalData {
        let kind = TypeKind::of(def);
        self.has_cooperative |= matches!(kind, TypeKind::CooperativeMatrix { .. });
        GlobalData {
            op: def.op,
            ty: def.ty,
            operands: Span::push(&mut self.operands, def.operands),
            literals: Span::push(&mut self.literals, def.literals),
            annotations: Annotations::NONE,
            kind,
            is_data: self.holds_only_data(kind, def),
            func: None,
            state,
        }
    }

    fn forget(&mut self, global: Global) {
        if self.is_interned(global) {
            let hash = hash(self.def(global));
            if let Ok(entry) = self.interned.find_entry(hash, |&(other, _)| other == global) {
                entry.remove();
            }
        }
    }
}

/// The key of an interned global.
#[inline]
fn hash(def: Def<'_>) -> u64 {
    let mut hasher = FxHasher::default();
    def.hash(&mut hasher);
    hasher.finish()
}
