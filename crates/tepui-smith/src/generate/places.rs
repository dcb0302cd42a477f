//! Reading and writing variables and their parts, and folding values into the hash.

use tepui_ir::spv::{MemoryAccess, StorageClass};
use tepui_ir::{Def, Op, Scalar, Type, TypeKind, Value};

use super::Smith;
use super::buffers::{INPUT_ROWS, ROW, Root};
use super::interface::TARGET;
use super::scope::{HASH, Home, Var};

/// A part of a variable.
pub(super) enum Place {
    Ssa(usize, Vec<u32>),
    Memory(Value),
}

impl Smith<'_, '_> {
    /// Brings the global variables into scope.
    pub(super) fn declare_globals(&mut self) {
        let (zero, one) = (self.b.u32(0), self.b.u32(1));
        let (id, index) = self.invocation();
        let outputs =
            [self.world.buffers.output].into_iter().chain(self.world.buffers.output_alias);
        for output in outputs.filter(|_| !self.world.is_fragment()) {
            self.declare_part(output, vec![one, id]);
        }
        let interface = self.world.interface.iter();
        for &input in interface.clone().flat_map(|it| &it.inputs) {
            self.declare_part(input, vec![]).is_writable = false;
        }
        if let Some(far) = self.world.buffers.far {
            let far = self.block_at(far);
            self.declare_part(far, vec![one, id]);
        }
        if let Some(input) = self.world.buffers.input {
            let row = self.b.u32(self.choices.below(INPUT_ROWS));
            self.declare_part(input, vec![zero, row]).is_writable = false;
        }
        let shared = self.world.shared.map(|shared| (shared, vec![index]));
        let privates = self
            .world
            .privates
            .iter()
            .chain(interface.flat_map(|it| &it.outputs))
            .map(|&private| (private, vec![]));
        for (root, path) in shared.into_iter().chain(privates) {
            let ty = self.declare_part(root, path).ty;
            if self.is_main && self.b.def(root).operands.is_empty() {
                let value = self.literal(ty);
                self.set(self.scope.vars.len() - 1, value);
            }
        }
    }

    /// A pointer to the block that `root` leads to.
    pub(super) fn block_at(&mut self, root: Root) -> Value {
        match root {
            Root::Variable(variable) => variable,
            Root::Address(holder) => {
                let zero = self.b.u32(0);
                let address = self.b.access(holder, &[zero]);
                self.b.load(address)
            }
        }
    }

    /// The number of this invocation in the dispatch, and in its workgroup.
    pub(super) fn invocation(&mut self) -> (Value, Value) {
        let zero = self.b.u32(0);
        if let Some(interface) = &self.world.interface {
            let mut id = self.b.load(interface.id);
            if self.world.is_fragment() {
                let [x, y] = [0, 1].map(|axis| {
                    let centre = self.b.extract(id, &[axis]);
                    self.b.emit(Op::ConvertFToU, self.world.word, &[centre])
                });
                let above = self.with_constant(Op::IMul, y, TARGET[0].into());
                id = self.b.binary(Op::IAdd, above, x);
            }
            return (id, id);
        }
        let Some((id, index)) = self.world.ids else { return (zero, zero) };
        let id = self.b.access(id, &[zero]);
        let (id, index) = (self.b.load(id), self.b.load(index));
        self.learn(index, 0, (self.world.local_size - 1).into());
        (id, index)
    }

    pub(super) fn declare_part(&mut self, root: Value, path: Vec<Value>) -> &mut Var {
        let globals = self.b.globals();
        let member =
            |ty, &index: &Value| globals.member(ty, globals.bits(index).unwrap_or(0) as u32);
        let ty = globals.pointee(self.b.ty(root)).and_then(|ty| path.iter().try_fold(ty, member));
        self.scope.vars.push_mut(Var::new(ty.expect("the path fits"), Home::Memory(root, path)))
    }

    /// Whether `ty` belongs in buffers or in the interface only.
    pub(super) fn is_laid_out(&self, ty: Type) -> bool {
        self.b.globals().is_decorated(self.b.globals().annotations(ty.global()))
    }

    pub(super) fn members(&self, ty: Type) -> Vec<Type> {
        let globals = self.b.globals();
        (0..globals.member_count(ty).unwrap_or(0)).filter_map(|at| globals.member(ty, at)).collect()
    }

    /// Whether `ty` is `wanted` or has a part that is.
    pub(super) fn holds(&self, ty: Type, wanted: Type) -> bool {
        let globals = self.b.globals();
        let distinct = if let TypeKind::Struct { count } = globals.kind(ty) { count } else { 1 };
        ty == wanted
            || (0..distinct).any(|at| globals.member(ty, at).is_some_and(|m| self.holds(m, wanted)))
    }

    /// The indices of some part of `ty` whose type is `wanted`.
    pub(super) fn path_to(&mut self, mut ty: Type, wanted: Type) -> Vec<u32> {
        let mut path = Vec::new();
        while ty != wanted {
            let members = self.members(ty);
            let fitting: Vec<usize> =
                (0..members.len()).filter(|&at| self.holds(members[at], wanted)).collect();
            let index = self.choices.pick(&fitting);
            path.push(index as u32);
            ty = members[index];
        }
        path
    }

    /// The type of some part of `ty`, or of the whole.
    pub(super) fn some_part(&mut self, mut ty: Type) -> Type {
        loop {
            let members = self.members(ty);
            if members.is_empty() || !self.is_laid_out(ty) && self.choices.one_in(3) {
                return ty;
            }
            ty = self.choices.pick(&members);
        }
    }

    /// Some part of the variable `var` whose type is `wanted`.
    pub(super) fn place_in(&mut self, var: usize, wanted: Type) -> Place {
        let Var { mut ty, home, is_writable, .. } = self.scope.vars[var].clone();
        let path = self.path_to(ty, wanted);
        let Home::Memory(mut pointer, mut indices) = home else { return Place::Ssa(var, path) };
        let needs_uniform_indices = self.world.local_size > 1
            && self.b.globals().storage_class(self.b.ty(pointer))
                == Some(StorageClass::PushConstant);
        for index in path {
            let members = self.members(ty);
            let is_struct = matches!(self.b.globals().kind(ty), TypeKind::Struct { .. });
            ty = members[index as usize];
            if !indices.is_empty() && self.choices.one_in(6) {
                pointer = self.b.access(pointer, &std::mem::take(&mut indices));
            }
            indices.push(match self.choices.below(8) {
                5.. if !is_struct && !needs_uniform_indices => {
                    self.index_below(members.len() as u32)
                }
                4 => self.b.i32(index.cast_signed()),
                _ => self.b.u32(index),
            });
        }
        if !indices.is_empty() {
            pointer = self.b.access(pointer, &indices);
            if is_writable && !self.is_laid_out(wanted) {
                self.remember(pointer);
            }
        }
        Place::Memory(pointer)
    }

    /// An integer below `bound`: by preference a loop counter, or a value that a test has bounded.
    pub(super) fn index_below(&mut self, bound: u32) -> Value {
        let (bound, word) = (u64::from(bound), self.world.word);
        let is_small = |var: &Var| {
            var.max < bound
                && matches!(self.b.globals().shape(var.ty), Some((s, 1)) if s.bits() == 32)
        };
        let counters = (0..self.scope.vars.len()).filter(|&var| is_small(&self.scope.vars[var]));
        if let Some(counter) = self.choices.recent(counters)
            && !self.choices.one_in(4)
        {
            return self.get(counter);
        }
        if let Some(value) = self.recall(|ty, known| ty == word && known.max < bound)
            && !self.choices.one_in(4)
        {
            return value;
        }
        let value = self.nearby_word();
        let index = match self.choices.below(3) {
            0 | 1 if bound.is_power_of_two() => {
                self.with_constant(Op::BitwiseAnd, value, bound - 1)
            }
            2 => self.with_constant(Op::UMin, value, bound - 1),
            _ => self.with_constant(Op::UMod, value, bound),
        };
        self.learn(index, 0, bound - 1);
        index
    }

    /// A word that takes no indexing to get at: mostly a counter, or else the hash.
    pub(super) fn nearby_word(&mut self) -> Value {
        let word = self.world.word;
        let counters = (0..self.scope.vars.len()).filter(|&var| self.scope.vars[var].is_counter);
        if let Some(counter) = self.choices.recent(counters)
            && !self.choices.one_in(3)
        {
            let value = self.get(counter);
            return self.digest(value);
        }
        let known = self.recall(|ty, _| ty == word).filter(|_| !self.choices.one_in(3));
        known.unwrap_or_else(|| self.get(HASH))
    }

    /// Some part of a variable whose type is `wanted`, if there is one.
    pub(super) fn find_place(&mut self, wanted: Type, to_write: bool) -> Option<Place> {
        if self.choices.one_in(5) {
            let points_there =
                |value: &Value| self.b.globals().pointee(self.b.ty(*value)) == Some(wanted);
            let pointers = self.scope.known.iter().map(|known| known.value).filter(points_there);
            if let Some(pointer) = self.choices.recent(pointers) {
                return Some(Place::Memory(pointer));
            }
        }
        let fits = |&var: &usize| {
            let Var { ty, is_writable, is_counter, .. } = self.scope.vars[var];
            // A float counter is not tame, and overwriting the hash would lose results.
            let is_wild = is_counter && self.shape(ty) == Some((Scalar::F32, 1));
            !is_wild && self.holds(ty, wanted) && (!to_write || is_writable && var != HASH)
        };
        let vars: Vec<usize> = (0..self.scope.vars.len()).filter(fits).collect();
        let var = self.choices.recent(vars.into_iter())?;
        Some(self.place_in(var, wanted))
    }

    pub(super) fn read(&mut self, place: &Place) -> Value {
        match place {
            Place::Memory(pointer) => {
                let ty = self.b.globals().pointee(self.b.ty(*pointer)).expect("a typed pointer");
                let (operands, mask) = ([*pointer], self.memory_operands(*pointer, ty));
                self.b.emit_def(Def::new(Op::Load, ty, &operands).with_literals(&mask))
            }
            Place::Ssa(var, path) => {
                let whole = self.get(*var);
                if path.is_empty() { whole } else { self.b.extract(whole, path) }
            }
        }
    }

    pub(super) fn write(&mut self, place: &Place, value: Value) {
        match place {
            Place::Memory(pointer) => {
                let (operands, mask) =
                    ([*pointer, value], self.memory_operands(*pointer, self.b.ty(value)));
                self.b.emit_def(Def::new(Op::Store, Type::VOID, &operands).with_literals(&mask));
            }
            Place::Ssa(var, path) if path.is_empty() => self.set(*var, value),
            Place::Ssa(var, path) => {
                let whole = self.get(*var);
                let whole = self.b.insert_part(whole, path, value);
                self.set(*var, whole);
            }
        }
    }

    pub(super) fn is_address(&self, pointer: Value) -> bool {
        self.b.globals().is_data(self.b.ty(pointer))
    }

    /// Only words are volatile, so that no lowering changes how many scalars are accessed.
    fn memory_operands(&mut self, pointer: Value, ty: Type) -> Vec<u32> {
        let class = self.b.globals().storage_class(self.b.ty(pointer));
        let is_memory = !matches!(class, Some(StorageClass::Input | StorageClass::Output));
        let is_volatile =
            self.world.has_volatile && is_memory && ty == self.world.word && self.choices.one_in(4);
        let volatile = if is_volatile { MemoryAccess::Volatile.0 } else { 0 };
        match self.is_address(pointer) {
            true => vec![volatile | MemoryAccess::Aligned.0, 4],
            false => Vec::from_iter(is_volatile.then_some(volatile)),
        }
    }

    /// The whole of a variable.
    pub(super) fn get(&mut self, var: usize) -> Value {
        if let Home::Ssa(value) = self.scope.vars[var].home {
            return value;
        }
        let place = self.place_in(var, self.scope.vars[var].ty);
        self.read(&place)
    }

    pub(super) fn set(&mut self, var: usize, value: Value) {
        if let Home::Ssa(current) = &mut self.scope.vars[var].home {
            *current = value;
            return;
        }
        let place = self.place_in(var, self.scope.vars[var].ty);
        self.write(&place, value);
    }

    /// A word that depends on `value`, or on a few parts of it if it has many.
    pub(super) fn digest(&mut self, value: Value) -> Value {
        let (ty, word) = (self.b.ty(value), self.world.word);
        let count = self.members(ty).len() as u32;
        if count == 0 {
            return self.convert(value, word);
        }
        let first = self.choices.below(count);
        let mut sum = None;
        for offset in 0..count.min(self.choices.pick(&[1, 2, ROW])) {
            let part = self.b.extract(value, &[(first + offset) % count]);
            let part = self.digest(part);
            sum = Some(sum.map_or(part, |sum| self.mix(sum, part)));
        }
        sum.expect("a composite has a member")
    }

    /// Combines two words so that the result changes with either, and with their order.
    pub(super) fn mix(&mut self, old: Value, new: Value) -> Value {
        let (factor, op) = self.choices.pick(&[(31, Op::IAdd), (5, Op::BitwiseXor), (3, Op::ISub)]);
        let scaled = self.with_constant(Op::IMul, old, factor);
        self.b.binary(op, scaled, new)
    }

    /// Makes the result depend on `value`.
    pub(super) fn observe(&mut self, value: Value) {
        let (hash, digest) = (self.get(HASH), self.digest(value));
        let hash = self.mix(hash, digest);
        self.set(HASH, hash);
    }

    /// Observes most of the variables from number `first` on.
    pub(super) fn observe_vars(&mut self, first: usize) {
        for var in first..self.scope.vars.len() {
            if !self.choices.one_in(if self.scope.vars[var].is_counter { 2 } else { 8 }) {
                self.observe_var(var);
            }
        }
    }

    pub(super) fn observe_var(&mut self, var: usize) {
        let ty = self.scope.vars[var].ty;
        let part = if self.choices.one_in(2) { self.some_part(ty) } else { ty };
        let place = self.place_in(var, part);
        let value = self.read(&place);
        self.observe(value);
    }
}
