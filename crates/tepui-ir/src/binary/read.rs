//! Blobs to modules. No count is believed beyond the bytes that are left, and no handle beyond its table.

use super::format::{self, FORMS, KINDS, MAGIC, RELEASE};
use crate::function::{ConstructData, NONE};
use crate::spv::{
    AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, FunctionControl,
    MemoryModel,
};
use crate::{
    Annotation, AnnotationKind, Annotations, Block, Construct, ConstructKind, Def, EntryPoint,
    Error, Exit, Flags, Function, Global, Globals, Header, Inst, Labels, Line, Location, Module,
    Op, OpDecl, Props, Short, Source, Type, Value,
};

/// Whether `bytes` start as the blobs of any release do.
pub fn is_blob(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

/// The module that `blob` was [written](super::write) from.
///
/// The checksum stands in for the verifier. Run that too if someone may have forged the blob.
///
/// # Errors
/// If it is no blob, is damaged, or comes from another release.
pub fn read(blob: &[u8]) -> Result<Module, Error> {
    let damaged = || Error::new("the blob is damaged");
    let rest =
        blob.strip_prefix(MAGIC).ok_or_else(|| Error::new("this is not tepui's binary form"))?;
    let end = rest.iter().take(64).position(|&byte| byte == b'\n').ok_or_else(damaged)?;
    if &rest[..end] != RELEASE.as_bytes() {
        let theirs = rest[..end].escape_ascii();
        return Err(Error::new(format!(
            "the blob is from release {theirs}, and this is {RELEASE}"
        )));
    }
    let (checksum, bytes) = rest[end + 1..].split_first_chunk().ok_or_else(damaged)?;
    if crc32fast::hash(bytes) != u32::from_le_bytes(*checksum) {
        return Err(damaged());
    }
    let mut reader = Reader {
        bytes,
        lists: vec![Annotations::NONE],
        locations: vec![Location::NONE],
        ..Reader::default()
    };
    if reader.index(usize::MAX) != Some(Op::all().count()) {
        return Err(Error::new("the blob is from a build with other ops"));
    }
    reader.module().filter(|_| reader.bytes.is_empty()).ok_or_else(damaged)
}

#[derive(Default)]
struct Reader<'a> {
    bytes: &'a [u8],
    /// How many there are.
    globals: usize,
    ops: usize,
    /// The fields that were read last.
    operands: Vec<Value>,
    literals: Vec<u32>,
    /// The number of the next instruction, which is also its handle.
    here: u32,
    /// The operands that are yet to be made: their user, their index and their number.
    later: Vec<(Inst, usize, u64)>,
    lists: Vec<Annotations>,
    locations: Vec<Location>,
    location: Location,
}

impl<'a> Reader<'a> {
    #[inline(always)]
    fn number(&mut self) -> Option<u64> {
        match *self.bytes.split_off_first()? {
            byte @ ..0x80 => Some(byte.into()),
            byte => self.long_number(byte),
        }
    }

    fn long_number(&mut self, first: u8) -> Option<u64> {
        let mut number = u64::from(first & 0x7f);
        for shift in (7..64).step_by(7) {
            let byte = *self.bytes.split_off_first()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    #[inline(always)]
    fn word(&mut self) -> Option<u32> {
        self.number()?.try_into().ok()
    }

    #[inline(always)]
    fn index(&mut self, bound: usize) -> Option<usize> {
        usize::try_from(self.number()?).ok().filter(|&index| index < bound)
    }

    /// Each item takes a byte at least.
    #[inline(always)]
    fn count(&mut self) -> Option<usize> {
        self.index(self.bytes.len())
    }

    fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.count()?).map(|_| read(self)).collect()
    }

    fn text(&mut self) -> Option<&'a str> {
        let length = self.count()?;
        str::from_utf8(self.bytes.split_off(..length)?).ok()
    }

    #[inline(always)]
    fn global(&mut self) -> Option<Global> {
        self.index(self.globals).map(|index| Global(index as u32))
    }

    #[inline(always)]
    fn ty(&mut self) -> Option<Type> {
        self.global().map(|global| Type(global.0))
    }

    #[inline(always)]
    fn literals(&mut self) -> Option<()> {
        self.literals.clear();
        let head = self.index(2 * self.bytes.len() + 2)?;
        if head & 1 == 1 {
            let words = self.bytes.split_off(..head / 2 * 4)?.as_chunks().0;
            self.literals.extend(words.iter().map(|&word| u32::from_le_bytes(word)));
        } else {
            for _ in 0..head / 2 {
                let word = self.word()?;
                self.literals.push(word);
            }
        }
        Some(())
    }

    /// Unless they `may_be_local`, they are globals.
    #[inline(always)]
    fn operands(&mut self, may_be_local: bool) -> Option<()> {
        self.operands.clear();
        for index in 0..self.count()? {
            let number = self.number()?;
            let value = match number & 3 {
                _ if number & 1 == format::GLOBAL => (number >> 1 < self.globals as u64)
                    .then_some(Global((number >> 1) as u32).into())?,
                _ if !may_be_local => return None,
                format::EARLIER if number >> 2 > 0 => {
                    Inst(self.here.checked_sub((number >> 2).try_into().ok()?)?).into()
                }
                _ => {
                    self.later.push((Inst(self.here), index, u64::from(self.here) + (number >> 2)));
                    Type::VOID.into()
                }
            };
            self.operands.push(value);
        }
        Some(())
    }

    /// Gives whether metadata follows, too.
    #[inline(always)]
    fn def(&mut self, may_be_local: bool) -> Option<(Def<'_>, bool)> {
        let (head, ty) = (self.word()?, self.ty()?);
        let op = Op::from_index((head >> format::OP_SHIFT) as usize)
            .filter(|op| op.index() < self.ops)?;
        self.operands(may_be_local)?;
        match head & format::HAS_LITERALS {
            0 => self.literals.clear(),
            _ => self.literals()?,
        }
        Some((
            Def::new(op, ty, &self.operands).with_literals(&self.literals),
            head & format::HAS_METADATA != 0,
        ))
    }

    fn annotations(&mut self, globals: &mut Globals) -> Option<Annotations> {
        let mut list = Annotations::NONE;
        for _ in 0..self.count()? {
            let (kind, member) = (self.number()?, self.number()?.checked_sub(1));
            let kind = match (kind & 3, (kind >> 2) as u32) {
                (0, _) => AnnotationKind::Name,
                (1, decoration) => AnnotationKind::Decoration(Decoration(decoration)),
                (_, mode) => AnnotationKind::Mode(ExecutionMode(mode)),
            };
            self.operands(false)?;
            self.literals()?;
            let annotation = Annotation::new(kind, &self.literals).with_operands(&self.operands);
            list = globals.extended(list, annotation.of_member(member.map(|member| member as u32)));
        }
        Some(list)
    }

    fn module(&mut self) -> Option<Module> {
        let mut module = Module::new(Header {
            version: (self.word()?.try_into().ok()?, self.word()?.try_into().ok()?),
            addressing: AddressingModel(self.word()?),
            memory_model: MemoryModel(self.word()?),
            generator: self.word()?,
            capabilities: self.list(|reader| reader.word().map(Capability))?,
            extensions: self.list(|reader| reader.text().map(String::from))?,
        });
        for _ in 0..self.count()? {
            let decl = OpDecl::new(self.text()?).with_props(Props::from_bits(self.word()?)?);
            let (operands, literals) = (self.list(Self::text)?, self.list(Self::text)?);
            module.globals_mut().declare_op(decl.with_fields(&operands, &literals)).ok()?;
        }
        self.ops = Op::all().count() + module.globals().declared_ops().count();
        self.globals = self.count().filter(|&count| count > 0)?;
        self.annotate(module.globals_mut(), Type::VOID.global())?;
        for number in 1..self.globals as u32 {
            let bits = self.word()?;
            let (def, is_annotated) = self.def(false)?;
            if bits & format::IS_FUNCTION != 0 {
                let (returns, params) = (def.ty, self.list(Self::ty)?);
                module.add_function(&params, returns);
            } else {
                module.globals_mut().restore(
                    def,
                    bits & format::IS_INTERNED != 0,
                    bits & format::IS_DATA != 0,
                );
            }
            if is_annotated {
                self.annotate(module.globals_mut(), Global(number))?;
            }
        }
        for func in module.funcs().collect::<Vec<_>>() {
            let (globals, function) = module.parts_mut(func);
            self.function(globals, function)?;
        }
        *module.entry_points_mut() = self.list(|reader| {
            let (model, name) = (ExecutionModel(reader.word()?), reader.text()?.to_owned());
            let func = module.globals().as_func(reader.global()?.into())?;
            Some(EntryPoint { model, name, func, interface: reader.list(Self::global)? })
        })?;
        Some(module)
    }

    fn annotate(&mut self, globals: &mut Globals, global: Global) -> Option<()> {
        let list = self.annotations(globals)?;
        (!globals.is_interned(global) || !globals.is_decorated(list))
            .then(|| globals.set_annotations(global, list))
    }

    fn function(&mut self, globals: &mut Globals, function: &mut Function) -> Option<()> {
        let (insts, blocks) = (self.count()?, self.count()?);
        let params: Vec<Type> =
            function.params.iter().map(|&param| function.insts[param].ty).collect();
        function.start_over(insts, blocks);
        (function.control, function.is_import) = (FunctionControl(self.word()?), self.word()? != 0);
        function.form = FORMS[self.index(FORMS.len())?];
        for ty in params {
            let param = function.new_param(ty);
            self.metadata(globals, function, param)?;
        }
        self.here = function.inst_bound() as u32;
        let (mut order, mut work) = (Vec::with_capacity(blocks), vec![function.entry()]);
        while let Some(block) = work.pop() {
            for left in (0..self.count().filter(|&count| count > 0)?).rev() {
                let (def, has_metadata) = self.def(true)?;
                let is_debug = globals.info(def.op).props().contains(Props::DEBUG);
                (!is_debug || left > 0).then_some(())?;
                let inst = function.new_inst(def, is_debug);
                function.place(inst, block, NONE);
                match has_metadata {
                    true => self.metadata(globals, function, inst)?,
                    false => function.insts[inst].location = self.location,
                }
                self.here += 1;
            }
            function.blocks[block].exit = self.exit(function, block, &mut work)?;
            function.blocks[block].next = work.last().map_or(NONE, |next| next.0);
            order.push(block);
        }
        for (user, index, number) in self.later.drain(..) {
            let value = (number < self.here.into()).then_some(Inst(number as u32))?;
            function.set_slot(function.insts[user].operands.start as usize + index, value.into());
        }
        for &block in &order {
            let count = self.count()?;
            for edge in 0..count as u32 {
                let pred = order[self.index(order.len())?];
                function.blocks[block].preds.push(pred);
                if count > 1 {
                    function.blocks[pred].edge_hint = edge;
                }
            }
        }
        Some(())
    }

    fn metadata(
        &mut self,
        globals: &mut Globals,
        function: &mut Function,
        inst: Inst,
    ) -> Option<()> {
        let flags = Flags::from_bits(self.word()?.try_into().ok()?)?;
        let list = self.index(self.lists.len() + 1)?;
        if list == self.lists.len() {
            let list = self.annotations(globals)?;
            self.lists.push(list);
        }
        let location = self.index(self.locations.len() + 1)?;
        if location == self.locations.len() {
            let [file, debug_line, debug_scope] = [self.global()?, self.global()?, self.global()?]
                .map(|it| (it.0 != 0).then_some(it));
            let line = match file {
                Some(file) => Some(Line { file, line: self.word()?, column: self.word()? }),
                None => None,
            };
            self.locations.push(globals.location(Source { line, debug_line, debug_scope }));
        }
        self.location = self.locations[location];
        let data = &mut function.insts[inst];
        (data.flags, data.annotations, data.location) = (flags, self.lists[list], self.location);
        Some(())
    }

    /// The blocks of a new construct go onto `work`, the first last.
    fn exit(
        &mut self,
        function: &mut Function,
        head: Block,
        work: &mut Vec<Block>,
    ) -> Option<Exit> {
        let tag = self.word()?;
        let mut target =
            || self.index(function.constructs.len()).map(|index| Construct(index as u32));
        let kind = match tag {
            format::END => return Some(Exit::End),
            format::BREAK => return target().map(Exit::Break),
            format::CONTINUE => return target().map(Exit::Continue),
            format::FALLTHROUGH => return Some(Exit::Fallthrough),
            format::REPEAT_UNLESS | format::REPEAT_IF => {
                return Some(Exit::RepeatIf(tag == format::REPEAT_IF));
            }
            format::RETURN => return Some(Exit::Return),
            format::TERMINATE => return Some(Exit::Terminate),
            format::UNREACHABLE => return Some(Exit::Unreachable),
            _ => *KINDS.get((tag - format::CONSTRUCT) as usize)?,
        };
        self.literals().filter(|()| !self.literals.is_empty())?;
        let (outer, hints) = (function.region_of(head), Short::from_slice(&self.literals));
        let merge = function.new_block(outer);
        let construct = function.constructs.push(ConstructData {
            kind,
            head,
            merge,
            regions: Short::new(),
            hints,
        });
        (function.blocks[merge].after, function.regions[outer].last) = (Some(construct), merge);
        let is_switch = kind == ConstructKind::Switch;
        for _ in 0..if is_switch { self.count().filter(|&cases| cases > 0)? } else { 2 } {
            let region = function.open_region(Some(construct));
            if is_switch {
                function.regions[region].labels =
                    Labels { is_default: self.word()? != 0, values: self.list(Self::number)? };
            }
        }
        work.push(merge);
        work.extend(
            function.regions(construct).iter().rev().map(|&region| function.first_block(region)),
        );
        Some(Exit::Construct(construct))
    }
}
