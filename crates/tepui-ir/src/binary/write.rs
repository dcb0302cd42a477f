//! Modules to blobs. What is left of globals, instructions and blocks is numbered anew, in its order.

use rustc_hash::FxHashMap;

use super::format::{self, FORMS, KINDS, MAGIC, RELEASE};
use crate::{
    Annotation, AnnotationKind, Annotations, Block, Construct, ConstructKind, Def, Exit, Func,
    Global, Globals, Inst, Location, Module, Op, Table, Type, Value, View,
};

/// The blob of `module`, which must be valid. Equal modules give equal bytes.
pub fn write(module: &Module) -> Vec<u8> {
    let globals = module.globals();
    let mut writer = Writer {
        bytes: [MAGIC, RELEASE.as_bytes(), b"\n", &[0; 4]].concat(),
        globals,
        numbers: globals.table(),
        insts: Table::new(),
        here: 0,
        lists: FxHashMap::default(),
        locations: FxHashMap::default(),
        location: Location::NONE,
    };
    globals.iter().zip(0..).for_each(|(global, number)| writer.numbers[global] = number);
    let start = writer.bytes.len();
    writer.module(module);
    let checksum = crc32fast::hash(&writer.bytes[start..]);
    writer.bytes[start - 4..start].copy_from_slice(&checksum.to_le_bytes());
    writer.bytes
}

struct Writer<'a> {
    bytes: Vec<u8>,
    globals: &'a Globals,
    numbers: Table<Global, u32>,
    /// The numbers of the present function's instructions, and that of the next to be written.
    insts: Table<Inst, u32>,
    here: u32,
    /// What instructions share is written at its first use, and has a number from 1 on after that.
    lists: FxHashMap<Annotations, u32>,
    locations: FxHashMap<Location, u32>,
    /// That of the last instruction.
    location: Location,
}

impl Writer<'_> {
    fn number(&mut self, number: impl Into<u64>) {
        let mut rest = number.into();
        while rest >= 0x80 {
            self.bytes.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        self.bytes.push(rest as u8);
    }

    fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        mut write: impl FnMut(&mut Self, T),
    ) {
        let items = items.into_iter();
        self.number(items.len() as u64);
        items.for_each(|item| write(self, item));
    }

    fn text(&mut self, text: &str) {
        self.number(text.len() as u64);
        self.bytes.extend(text.as_bytes());
    }

    /// Text and floats are shorter as they are.
    fn words(&mut self, words: &[u32]) {
        let is_raw = words.iter().map(|word| (word | 1).ilog2() as usize / 7 + 1).sum::<usize>()
            >= 3 * words.len();
        self.number((words.len() as u64) << 1 | u64::from(is_raw));
        match is_raw {
            true => self.bytes.extend(words.iter().flat_map(|word| word.to_le_bytes())),
            false => words.iter().for_each(|&word| self.number(word)),
        }
    }

    fn global(&mut self, global: Global) {
        self.number(self.numbers[global]);
    }

    fn ty(&mut self, ty: Type) {
        self.global(ty.global());
    }

    fn value(&mut self, value: Value) {
        self.number(match value.as_inst().map(|inst| self.insts[inst]) {
            None => u64::from(self.numbers[value.global()]) << 1 | format::GLOBAL,
            Some(at) if at < self.here => u64::from(self.here - at) << 2 | format::EARLIER,
            Some(at) => u64::from(at - self.here) << 2 | format::LATER,
        });
    }

    fn def(&mut self, def: Def<'_>, has_metadata: bool) {
        let bits = (u32::from(!def.literals.is_empty()) * format::HAS_LITERALS)
            | (u32::from(has_metadata) * format::HAS_METADATA);
        self.number((def.op.index() as u32) << format::OP_SHIFT | bits);
        self.ty(def.ty);
        self.list(def.operands, |writer, &value| writer.value(value));
        if !def.literals.is_empty() {
            self.words(def.literals);
        }
    }

    fn annotations(&mut self, list: Annotations) {
        let entries: Vec<Annotation<'_>> = self.globals.entries(list).collect();
        self.list(entries.into_iter().rev(), |writer, entry| {
            let kind = match entry.kind {
                AnnotationKind::Name => 0,
                AnnotationKind::Decoration(decoration) => u64::from(decoration.0) << 2 | 1,
                AnnotationKind::Mode(mode) => u64::from(mode.0) << 2 | 2,
            };
            writer.number(kind);
            writer.number(entry.member.map_or(0, |member| u64::from(member) + 1));
            writer.list(entry.operands, |writer, &value| writer.value(value));
            writer.words(entry.literals);
        });
    }

    fn module(&mut self, module: &Module) {
        let (header, globals) = (module.header(), self.globals);
        let (major, minor) = header.version;
        for word in [
            Op::all().count() as u32,
            major.into(),
            minor.into(),
            header.addressing.0,
            header.memory_model.0,
            header.generator,
        ] {
            self.number(word);
        }
        self.list(&header.capabilities, |writer, capability| writer.number(capability.0));
        self.list(&header.extensions, |writer, extension| writer.text(extension));
        self.list(globals.declared_ops().collect::<Vec<Op>>(), |writer, op| {
            writer.text(globals.info(op).name());
            writer.number(globals.info(op).props().bits());
            globals
                .field_names(op)
                .into_iter()
                .for_each(|names| writer.list(names, |writer, name| writer.text(name)));
        });
        // The reader has the void type already.
        self.number(globals.iter().count() as u64);
        self.annotations(globals.annotations(Type::VOID.global()));
        let mut funcs: Vec<Func> = Vec::new();
        for global in globals.iter().skip(1) {
            let (func, list) = (globals.as_func(global.into()), globals.annotations(global));
            let bits = [
                (globals.is_interned(global), format::IS_INTERNED),
                (globals.is_data(Type(global.0)), format::IS_DATA),
                (func.is_some(), format::IS_FUNCTION),
            ];
            self.number(bits.iter().filter(|bit| bit.0).map(|bit| bit.1).sum::<u32>());
            self.def(globals.def(global), list != Annotations::NONE);
            if let Some(function) = func.map(|func| module.view(func)) {
                self.list(function.params(), |writer, &param| writer.ty(function.ty(param)));
                funcs.push(function.func());
            }
            if list != Annotations::NONE {
                self.annotations(list);
            }
        }
        funcs.into_iter().for_each(|func| self.function(module.view(func)));
        self.list(module.entry_points(), |writer, entry| {
            writer.number(entry.model.0);
            writer.text(&entry.name);
            writer.global(globals.name_of(entry.func));
            writer.list(&entry.interface, |writer, &variable| writer.global(variable));
        });
    }

    fn function(&mut self, function: View<'_>) {
        let code = function.function();
        let insts = code
            .params()
            .iter()
            .copied()
            .chain(code.blocks().flat_map(|block| code.insts_with_debug(block)));
        let (mut blocks, mut constructs): (Table<Block, u32>, Table<Construct, u32>) =
            Default::default();
        self.insts = code.inst_table();
        let count = insts.zip(0..).map(|(inst, number)| self.insts[inst] = number).count();
        let block_count =
            code.blocks().zip(0..).map(|(block, number)| blocks[block] = number).count();
        code.constructs().zip(0..).for_each(|(construct, number)| constructs[construct] = number);
        let form = FORMS.iter().position(|&form| form == code.form()).unwrap_or(0);
        for number in [
            count as u32,
            block_count as u32,
            code.control().0,
            code.is_import().into(),
            form as u32,
        ] {
            self.number(number);
        }
        self.here = code.params().len() as u32;
        code.params().iter().for_each(|&param| self.metadata(function, param));
        for block in code.blocks() {
            self.number(code.insts_with_debug(block).count() as u64);
            for inst in code.insts_with_debug(block) {
                let has_metadata = !code.flags(inst).is_empty()
                    || code.annotations(inst) != Annotations::NONE
                    || code.location(inst) != self.location;
                self.def(function.def(inst), has_metadata);
                if has_metadata {
                    self.metadata(function, inst);
                }
                self.here += 1;
            }
            self.exit(function, code.exit(block), &constructs);
        }
        // Their order is that of the phis' operands.
        for block in code.blocks() {
            self.list(code.preds(block), |writer, &pred| writer.number(blocks[pred]));
        }
    }

    fn metadata(&mut self, function: View<'_>, inst: Inst) {
        let (list, location) = (function.annotations(inst), function.location(inst));
        self.number(function.flags(inst).bits());
        let (number, is_new) = numbered(&mut self.lists, list, Annotations::NONE);
        self.number(number);
        if is_new {
            self.annotations(list);
        }
        let (number, is_new) = numbered(&mut self.locations, location, Location::NONE);
        self.number(number);
        self.location = location;
        if is_new {
            let source = self.globals.source(location);
            // Void, which is number 0, stands for none.
            for global in [source.line.map(|line| line.file), source.debug_line, source.debug_scope]
            {
                self.global(global.unwrap_or(Type::VOID.global()));
            }
            source
                .line
                .into_iter()
                .flat_map(|line| [line.line, line.column])
                .for_each(|number| self.number(number));
        }
    }

    fn exit(&mut self, function: View<'_>, exit: Exit, constructs: &Table<Construct, u32>) {
        self.number(match exit {
            Exit::End => format::END,
            Exit::Break(_) => format::BREAK,
            Exit::Continue(_) => format::CONTINUE,
            Exit::Fallthrough => format::FALLTHROUGH,
            Exit::RepeatIf(false) => format::REPEAT_UNLESS,
            Exit::RepeatIf(true) => format::REPEAT_IF,
            Exit::Return => format::RETURN,
            Exit::Terminate => format::TERMINATE,
            Exit::Unreachable => format::UNREACHABLE,
            Exit::Construct(construct) => {
                format::CONSTRUCT
                    + KINDS.iter().position(|&kind| kind == function.kind(construct)).unwrap_or(0)
                        as u32
            }
        });
        match exit {
            Exit::Break(target) | Exit::Continue(target) => self.number(constructs[target]),
            Exit::Construct(construct) => {
                self.words(function.hints(construct));
                if function.kind(construct) == ConstructKind::Switch {
                    self.list(function.regions(construct), |writer, &case| {
                        writer.number(function.labels(case).is_default);
                        writer.list(&function.labels(case).values, |writer, &value| {
                            writer.number(value)
                        });
                    });
                }
            }
            _ => {}
        }
    }
}

/// The number of `key`, and whether it has only just got one.
fn numbered<K: Copy + Eq + std::hash::Hash>(
    numbers: &mut FxHashMap<K, u32>,
    key: K,
    none: K,
) -> (u32, bool) {
    let next = numbers.len() as u32 + 1;
    let number = if key == none { 0 } else { *numbers.entry(key).or_insert(next) };
    (number, number == next)
}
