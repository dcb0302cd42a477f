//! Gathers the variables that the application does not bind into arrays of words.

use rustc_hash::{FxHashMap, FxHashSet};
use tepui_ir::Role;
use tepui_ir::spv::{Decoration, StorageClass};
use tepui_ir::{
    Def, Editor, Error, Func, Global, Globals, Inst, Module, Op, Props, Scalar, Type, Value, View,
};
use tepui_semantics::layout::{Layouts, Room, is_block, scalar_size};

use super::{Space, is_chain};

/// The largest table that becomes constant data.
const MAX_TABLE_BYTES: u64 = 1 << 24;

/// For each variable that has moved, its pool and its offset there.
pub(super) type Homes = FxHashMap<Value, (Value, Value)>;

/// Variables that are to share an array.
struct Pool {
    room: Room,
    members: Vec<(Value, Value)>,
}

impl Pool {
    fn new(globals: &mut Globals) -> Self {
        Self { room: Room::new(globals, 0), members: Vec::new() }
    }

    fn add(&mut self, globals: &mut Globals, variable: Value, room: Room) -> Result<Value, Error> {
        let offset = self.room.add(globals, room).ok_or_else(too_large)?;
        self.members.push((variable, offset));
        Ok(offset)
    }

    fn ty(&self, globals: &mut Globals) -> Result<Type, Error> {
        let length = self.room.units(globals, 4).ok_or_else(too_large)?;
        let length = if globals.bits(length) == Some(0) { globals.u32(1) } else { length };
        let operands = [globals.scalar_type(Scalar::U32).into(), length];
        let ty = globals.intern(Def::new(Op::TypeArray, Type::VOID, &operands));
        Ok(globals.as_type(ty.into()).expect("an array is a type"))
    }

    fn variable(&self, globals: &mut Globals, class: StorageClass) -> Result<Global, Error> {
        let (ty, members) =
            (self.ty(globals)?, self.members.iter().filter_map(|m| m.0.as_global()));
        // Shared memory can only start as zeros.
        let has_init = members.clone().any(|member| !globals.def(member).operands.is_empty());
        let init = (has_init && class == StorageClass::Workgroup).then(|| globals.zero(ty));
        let variable = globals.variable(class, ty, init);
        Ok(variable)
    }

    fn homes(&self, pool: Value) -> impl Iterator<Item = (Value, (Value, Value))> + '_ {
        self.members.iter().map(move |&(variable, offset)| (variable, (pool, offset)))
    }
}

fn too_large() -> Error {
    Error::new("the variables take more than 4 GiB")
}

/// The variables that code mentions, in that order, and those that it may write.
fn survey(function: View<'_>, used: &mut Vec<Value>, written: &mut FxHashSet<Value>) {
    for inst in function.all_insts() {
        let op = function.op(inst);
        let is_chain = is_chain(op) || function.stated_props(inst).contains(Props::ADDRESS);
        for (at, &operand) in function.operands(inst).iter().enumerate() {
            let Some(class) = function.globals().storage_class(function.ty(operand)) else {
                continue;
            };
            used.extend(Some(operand).filter(|&v| function.def(v).op == Op::Variable));
            // Only tables are asked about, and their pointers have no arithmetic to make the way long.
            let may_be_table = Space::of(class) == Some(Space::Scratch);
            if may_be_table && !is_chain && function.globals().info(op).role(at) != Role::Read {
                written.insert(function.root(operand));
            }
        }
    }
}

/// The pools that are global, while they fill.
pub(super) struct Pools<'a> {
    layouts: &'a Layouts,
    shared: Pool,
    private: Pool,
    constants: Pool,
    data: Vec<u8>,
}

impl<'a> Pools<'a> {
    /// Gives a home to the variables in `spaces`: the global ones, and those of each function.
    /// Stores take the place of initializers.
    pub(super) fn gather(
        module: &mut Module,
        layouts: &'a Layouts,
        spaces: &[Space],
    ) -> Result<(Homes, Vec<(Func, Homes)>), Error> {
        let [shared, private, constants] = [(); 3].map(|()| Pool::new(module.globals_mut()));
        let mut pools = Self { layouts, shared, private, constants, data: Vec::new() };
        let (mut globals_used, mut globals_written) = (Vec::new(), FxHashSet::default());
        let mut functions = Vec::new();
        module.edit_each(|function| {
            let (mut used, mut written) = (Vec::new(), FxHashSet::default());
            survey(function.view(), &mut used, &mut written);
            globals_used.extend(used.iter().filter_map(|value| value.as_global()));
            globals_written.extend(written.iter().filter_map(|value| value.as_global()));
            let first = pools.constants.members.len();
            let homes = match spaces.contains(&Space::Scratch) {
                true => pools.add_locals(function, &written)?,
                false => Homes::default(),
            };
            functions.push((function.func(), homes, pools.constants.members.split_off(first)));
            Ok::<(), Error>(())
        })?;
        globals_used.sort_unstable();
        globals_used.dedup();
        for variable in globals_used {
            let class = module.globals().storage_class(module.globals().ty(variable));
            match class.and_then(Space::of).filter(|space| spaces.contains(space)) {
                Some(Space::Shared) => pools.add_shared(module.globals_mut(), variable)?,
                Some(Space::Scratch) => {
                    pools.add_private(module, variable, globals_written.contains(&variable))?
                }
                _ => {}
            }
        }

        let mut global = Homes::default();
        for (pool, class, name) in [
            (&pools.shared, StorageClass::Workgroup, "shared"),
            (&pools.private, StorageClass::Private, "private"),
        ] {
            if !pool.members.is_empty() {
                let variable = pool.variable(module.globals_mut(), class)?;
                install(module, variable, name, pool, &mut global);
            }
        }
        if !pools.data.is_empty() {
            let variable = pools.constant_data(module.globals_mut())?;
            install(module, variable, "constants", &pools.constants, &mut global);
            for (_, homes, tables) in &mut functions {
                homes.extend(tables.iter().map(|&(table, at)| (table, (variable.into(), at))));
            }
        }
        Ok((global, functions.into_iter().map(|(func, homes, _)| (func, homes)).collect()))
    }

    fn add_locals(
        &mut self,
        function: &mut Editor<'_>,
        written: &FxHashSet<Value>,
    ) -> Result<Homes, Error> {
        let entry = function.entry();
        let is_variable = |&inst: &Inst| function.op(inst) == Op::Variable;
        let variables: Vec<Inst> = function.insts(entry).filter(is_variable).collect();
        let mut scratch = Pool::new(function.globals_mut());
        for variable in variables {
            let (ty, init) = (function.ty(variable), function.operands(variable).first().copied());
            let Some(room) = self.room(function.globals(), ty) else { continue };
            let table = init.filter(|_| !written.contains(&variable.into()));
            if !self.add_table(function.globals_mut(), variable.into(), room, table)? {
                scratch.add(function.globals_mut(), variable.into(), room)?;
                if let Some((init, after)) = init.zip(function.next(variable)) {
                    function.before(after).store(variable.into(), init);
                }
            }
        }
        let Some(first) = scratch.members.first().and_then(|member| member.0.as_inst()) else {
            return Ok(Homes::default());
        };
        let ty = scratch.ty(function.globals_mut())?;
        let pool = function.before(first).variable(ty);
        Ok(scratch.homes(pool).collect())
    }

    fn add_shared(&mut self, globals: &mut Globals, variable: Global) -> Result<(), Error> {
        let ty = globals.ty(variable);
        let Some(block) = globals.pointee(ty).filter(|&ty| is_block(globals, ty)) else {
            let Some(room) = self.room(globals, ty) else { return Ok(()) };
            return self.shared.add(globals, variable.into(), room).map(drop);
        };
        // Blocks all start at one place.
        let extent = self.layouts.extent(block);
        let extent = extent
            .ok_or_else(|| Error::new("a shared block has no size until it is specialized"))?;
        let size = globals.bits(self.shared.room.size).unwrap_or(0) as u32;
        self.shared.room = Room::new(globals, size.max(extent));
        self.shared.members.push((variable.into(), globals.u32(0)));
        Ok(())
    }

    fn add_private(
        &mut self,
        module: &mut Module,
        variable: Global,
        is_written: bool,
    ) -> Result<(), Error> {
        let globals = module.globals_mut();
        let init = globals.def(variable).operands.first().copied();
        let Some(room) = self.room(globals, globals.ty(variable)) else { return Ok(()) };
        if self.add_table(globals, variable.into(), room, init.filter(|_| !is_written))? {
            return Ok(());
        }
        self.private.add(globals, variable.into(), room)?;
        let Some(init) = init else { return Ok(()) };
        let mut entries: Vec<_> = module.entry_points().iter().map(|entry| entry.func).collect();
        entries.sort_unstable();
        entries.dedup();
        if entries.is_empty() {
            return Err(Error::new(
                "a private variable has an initializer, but no entry point to run it",
            ));
        }
        for func in entries {
            let mut function = module.edit(func);
            let start = function.insts(function.entry()).find(|&i| function.op(i) != Op::Variable);
            function.before(start.expect("a block has a terminator")).store(variable.into(), init);
        }
        Ok(())
    }

    fn room(&self, globals: &Globals, pointer: Type) -> Option<Room> {
        self.layouts.natural(globals.pointee(pointer)?)
    }

    /// Makes `variable` constant data, if it only ever holds `table` and that is known.
    fn add_table(
        &mut self,
        globals: &mut Globals,
        variable: Value,
        room: Room,
        table: Option<Value>,
    ) -> Result<bool, Error> {
        let size = globals.bits(room.size).filter(|size| (1..=MAX_TABLE_BYTES).contains(size));
        let Some(bytes) =
            table.zip(size).and_then(|(table, size)| self.bytes(globals, table, size))
        else {
            return Ok(false);
        };
        let offset = self.constants.add(globals, variable, room)?;
        self.data.resize(globals.bits(offset).expect("all tables have known sizes") as usize, 0);
        self.data.extend(bytes);
        Ok(true)
    }

    /// The `size` bytes of `constant`, unless a part of it is not known.
    fn bytes(&self, globals: &mut Globals, constant: Value, size: u64) -> Option<Vec<u8>> {
        let (mut bytes, mut work) = (vec![0; size as usize], vec![(constant, 0)]);
        while let Some((value, at)) = work.pop() {
            let def = globals.def(value.as_global()?);
            let ty = def.ty;
            if matches!(def.op, Op::Undef | Op::ConstantNull) {
                continue;
            }
            if let Some(size) = scalar_size(globals, ty).map(|size| size as usize) {
                bytes[at..at + size].copy_from_slice(&globals.bits(value)?.to_le_bytes()[..size]);
                continue;
            }
            for index in 0..globals.member_count(ty)? {
                let (offset, times) = match globals.op(ty.global()) {
                    Op::TypeStruct => (self.layouts.offset(globals, ty, index, &mut None), 1),
                    _ => (self.layouts.stride(globals, ty, None), index as usize),
                };
                let at = at + globals.bits(offset.ok()?)? as usize * times;
                work.push((globals.constant_member(value, index)?, at));
            }
        }
        Some(bytes)
    }

    fn constant_data(&self, globals: &mut Globals) -> Result<Global, Error> {
        let word = |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte));
        let words: Vec<Value> = self.data.chunks(4).map(|bytes| globals.u32(word(bytes))).collect();
        let ty = self.constants.ty(globals)?;
        let init = globals.composite(ty, &words);
        let variable = globals.variable(StorageClass::Private, ty, Some(init));
        globals.decorate(variable, Decoration::NonWritable, &[]);
        Ok(variable)
    }
}

/// Names the `variable` of a `pool`, and has it stand in for the pool's members.
fn install(module: &mut Module, variable: Global, name: &str, pool: &Pool, homes: &mut Homes) {
    module.globals_mut().set_name(variable, name);
    homes.extend(pool.homes(variable.into()));
    let lists_all = module.header().version >= (1, 4);
    for entry in module.entry_points_mut() {
        entry.interface.retain(|&other| !homes.contains_key(&other.into()));
        entry.interface.extend(lists_all.then_some(variable));
    }
}
