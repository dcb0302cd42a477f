//! The writer. Each section of the module has a buffer of its own, and ids are numbered as they
//! are first mentioned, so the output has no gaps and depends on nothing but the IR's order.

mod annotations;
mod canonical;
mod function;
mod globals;
mod late;
mod limits;
mod plan;

use tepui_ir::{
    Annotation, Def, Error, Field, Global, Module, Op, OpInfo, OpSet, ResultKind, Table, Type,
    Value, View, spv,
};

use crate::encoding::{HEADER_WORDS, MAGIC, name_of_set, opcode, set_named};
use canonical::Canonical;

/// Writes `module`, which should pass the verifier, as SPIR-V of the version in
/// its header.
///
/// Nothing is cleaned up, except that blocks which no path reaches are left out.
///
/// # Errors
/// If the module holds what SPIR-V cannot express, such as a declared op, or is beyond SPIR-V's
/// universal limits: on the id bound, nesting, the length of an instruction, and so on.
pub fn write(module: &Module) -> Result<Vec<u32>, Error> {
    write_with(Writer::new(module))
}

/// As [`write()`], with ids that follow from what they stand for. They have gaps, but many modules
/// so written compress better together.
///
/// # Errors
/// As [`write()`].
pub fn write_canonical(module: &Module) -> Result<Vec<u32>, Error> {
    let (mut writer, mut canonical) = (Writer::new(module), Box::new(Canonical::new(module)));
    for global in module.globals().iter() {
        writer.ids.globals[global] = canonical.of_global(global).unwrap_or(0);
    }
    writer.ids.canonical = Some(canonical);
    write_with(writer)
}

fn write_with(mut writer: Writer<'_>) -> Result<Vec<u32>, Error> {
    let module = writer.module;
    let is_import = |function: &View<'_>| function.is_import();
    let all = || module.funcs().map(|func| module.view(func));
    let functions = || all().filter(is_import).chain(all().filter(|function| !is_import(function)));
    let mut late = late::Late::new(module, functions());
    writer.globals(&mut late)?;
    for function in functions() {
        function::write(&mut writer, function)?;
        late.after(function).try_for_each(|global| writer.late_global(global))?;
    }
    late.rest().try_for_each(|global| writer.late_global(global))?;
    writer.finish()
}

fn may_look_ahead(module: &Module) -> bool {
    module.header().extensions.iter().any(|name| name == "SPV_KHR_relaxed_extended_instruction")
}

/// Instructions of one kind.
#[derive(Default)]
struct Section {
    words: Vec<u32>,
    is_too_long: bool,
}

impl Section {
    fn with_capacity(words: usize) -> Self {
        Self { words: Vec::with_capacity(words), is_too_long: false }
    }

    /// Starts an instruction, and returns what [`Self::end`] needs.
    #[inline]
    fn begin(&mut self, opcode: u16) -> usize {
        self.words.push(opcode.into());
        self.words.len() - 1
    }

    #[inline]
    fn end(&mut self, start: usize) {
        let length = self.words.len() - start;
        self.is_too_long |= length > usize::from(u16::MAX);
        self.words[start] |= (length as u32) << 16;
    }

    #[inline]
    fn emit(&mut self, opcode: u16, words: &[u32]) {
        self.is_too_long |= words.len() >= usize::from(u16::MAX);
        self.words.push((words.len() as u32 + 1) << 16 | u32::from(opcode));
        self.words.extend_from_slice(words);
    }

    /// Adds words that are too few to be worth a call to `memcpy`.
    #[inline(always)]
    fn push_all(&mut self, words: &[u32]) {
        for &word in words {
            self.words.push(word);
        }
    }

    /// Adds a field, with `id` for numbering it if it is an operand.
    #[inline]
    fn field(&mut self, field: Field<'_>, id: impl FnOnce(Value) -> u32) {
        match field {
            Field::Id(value) => self.words.push(id(value)),
            Field::Text(words) => self.words.extend_from_slice(words),
            Field::Word(word) | Field::Enum(_, word) | Field::Opcode(_, word) => {
                self.words.push(word)
            }
            _ => {}
        }
    }
}

/// The ids given out so far.
struct Ids {
    next: u32,
    /// Absent if ids are simply counted.
    canonical: Option<Box<Canonical>>,
    globals: Table<Global, u32>,
    /// The imports of the sets that the op table knows, each with its global if it has one.
    sets: Vec<(OpSet, u32, Option<Global>)>,
}

impl Ids {
    #[inline]
    fn fresh(&mut self) -> u32 {
        if let Some(canonical) = &mut self.canonical {
            while !canonical.take(self.next) {
                self.next += 1;
            }
        }
        self.next += 1;
        self.next - 1
    }

    #[inline]
    fn global(&mut self, global: Global) -> u32 {
        if self.globals[global] == 0 {
            self.globals[global] = self.fresh();
        }
        self.globals[global]
    }

    #[inline]
    fn ty(&mut self, ty: Type) -> u32 {
        self.global(ty.global())
    }

    /// For an operand of a global or an annotation, which cannot be local.
    #[inline]
    fn operand(&mut self, value: Value) -> u32 {
        value.as_global().map_or(0, |global| self.global(global))
    }

    #[inline]
    fn known_set(&self, set: OpSet) -> Option<u32> {
        self.sets.iter().find(|entry| entry.0 == set).map(|entry| entry.1)
    }

    fn set(&mut self, set: OpSet) -> u32 {
        self.known_set(set).unwrap_or_else(|| {
            let id = self.fresh();
            self.sets.push((set, id, None));
            id
        })
    }
}

struct Writer<'m> {
    module: &'m Module,
    ids: Ids,
    /// The ids of the globals that have been defined or declared so far; 0 for the others.
    written: Table<Global, u32>,
    /// Whether non-semantic records may refer ahead.
    may_look_ahead: bool,
    /// The function types that the module has no global for, as their words after the result.
    function_types: rustc_hash::FxHashMap<Vec<u32>, u32>,
    /// The annotations that are being written, oldest last.
    entries: Vec<Annotation<'m>>,
    imports: Section,
    /// What stands between the memory model and the entry points.
    models: Section,
    modes: Section,
    sources: Section,
    names: Section,
    processes: Section,
    decorations: Section,
    types: Section,
    code: Section,
}

impl<'m> Writer<'m> {
    fn new(module: &'m Module) -> Self {
        let globals = module.globals().bound();
        Self {
            module,
            ids: Ids {
                next: 1,
                canonical: None,
                globals: module.globals().table(),
                sets: Vec::new(),
            },
            written: module.globals().table(),
            may_look_ahead: may_look_ahead(module),
            function_types: Default::default(),
            entries: Vec::with_capacity(32),
            imports: Section::with_capacity(16),
            models: Section::default(),
            modes: Section::default(),
            sources: Section::default(),
            names: Section::with_capacity(globals * 4),
            processes: Section::default(),
            decorations: Section::with_capacity(globals * 4),
            types: Section::with_capacity(globals * 5),
            code: Section::with_capacity(module.size() * 6),
        }
    }

    /// A later version of a set has all that an earlier one has, so the latest serves for all.
    fn note_import(&mut self, global: Global) {
        let name = |global: Global| self.module.globals().def(global).literals;
        let Some(set) = set_named(name(global)) else { return };
        let import = (set, self.ids.global(global), Some(global));
        let is_older = |other| spv::text_bytes(name(other)).lt(spv::text_bytes(name(global)));
        match self.ids.sets.iter_mut().find(|known| known.0 == set) {
            Some(known) if known.2.is_some_and(is_older) => *known = import,
            Some(_) => {}
            None => self.ids.sets.push(import),
        }
    }

    fn finish(mut self) -> Result<Vec<u32>, Error> {
        let (header, mut entries) = (self.module.header(), Section::with_capacity(32));
        let text = |text: &str| spv::pack_text(text.as_bytes());
        for entry in self.module.entry_points() {
            let start = entries.begin(opcode::ENTRY_POINT);
            let function = self.ids.global(self.module.view(entry.func).global());
            entries.words.extend([entry.model.0, function]);
            entries.words.extend(text(&entry.name));
            entries.words.extend(entry.interface.iter().map(|&variable| self.ids.global(variable)));
            entries.end(start);
        }
        for &(set, id, _) in self.ids.sets.iter().filter(|(.., global)| global.is_none()) {
            self.imports
                .emit(opcode::EXT_INST_IMPORT, &[vec![id], text(name_of_set(set))].concat());
        }
        self.imports.emit(opcode::MEMORY_MODEL, &[header.addressing.0, header.memory_model.0]);

        let Self {
            imports,
            models,
            modes,
            sources,
            names,
            processes,
            decorations,
            types,
            code,
            ..
        } = &self;
        let sections =
            [imports, models, &entries, modes, sources, names, processes, decorations, types, code];
        let length: usize = sections.iter().map(|section| section.words.len()).sum();
        let mut out = Section::with_capacity(HEADER_WORDS + 32 + length);
        let bound =
            self.ids.canonical.as_ref().map_or(self.ids.next, |canonical| canonical.bound());
        limits::ID_BOUND.check(bound as usize)?;
        let version = u32::from_be_bytes([0, header.version.0, header.version.1, 0]);
        out.words.extend([MAGIC, version, header.generator, bound, 0]);
        header
            .capabilities
            .iter()
            .for_each(|capability| out.emit(opcode::CAPABILITY, &[capability.0]));
        header.extensions.iter().for_each(|name| out.emit(opcode::EXTENSION, &text(name)));
        sections.iter().for_each(|section| out.words.extend_from_slice(&section.words));
        if out.is_too_long || sections.iter().any(|section| section.is_too_long) {
            return Err(Error::new("an instruction is longer than SPIR-V's limit of 65535 words"));
        }
        Ok(out.words)
    }
}

/// Writes `def` to `section`. `result` and `operand` number the values involved.
#[inline(always)]
fn write_def(
    (section, ids): (&mut Section, &mut Ids),
    info: &OpInfo<'_>,
    def: Def<'_>,
    result: u32,
    mut operand: impl FnMut(&mut Ids, Value) -> u32,
) -> Result<(), Error> {
    limits::check_def(def)?;
    let (set, code) = info.encoding().ok_or_else(|| Error::new("SPIR-V has no such op"))?;
    let start = section.begin(if set == OpSet::Core { code } else { opcode::EXT_INST });
    match info.result() {
        ResultKind::None => {}
        ResultKind::Untyped => section.words.push(result),
        ResultKind::Typed => section.push_all(&[ids.ty(def.ty), result]),
    }
    if set != OpSet::Core {
        section.words.extend([ids.set(set), code.into()]);
    }
    if let Some((before, after)) = info.counts().arrange(def) {
        section.push_all(before);
        for &value in def.operands {
            section.words.push(operand(ids, value));
        }
        section.push_all(after);
    } else if def.operands.is_empty() {
        section.words.extend_from_slice(def.literals);
    } else {
        info.fields(def.operands, def.literals, |field| section.field(field, |v| operand(ids, v)))?;
    }
    section.end(start);
    Ok(())
}

/// The row of `op`, unless SPIR-V cannot have it.
#[inline(always)]
fn row(op: Op) -> Result<&'static OpInfo<'static>, Error> {
    op.builtin().ok_or_else(|| Error::new("SPIR-V has no such op"))
}
