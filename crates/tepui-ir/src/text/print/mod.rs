//! From a module to text.

/// Appends to a printer's text.
macro_rules! put {
    ($printer:expr, $($format:tt)*) => {{
        use std::fmt::Write as _;
        _ = write!($printer.out, $($format)*);
    }};
}

mod attributes;
mod body;
mod listing;
mod names;
mod plan;
mod values;

pub use listing::Listing;
use plan::Plan;

use super::syntax::{PROPS, VERSION};
use crate::spv::EnumKind;
use crate::{
    EntryPoint, Func, Global, Globals, Header, Inst, Module, Props, ResultKind, Table, Type,
};

/// The text of `module`, which [`parse`](super::parse()) reads back.
///
/// Any module can be printed. What the text form cannot say, such as a use of something that has
/// been removed, shows as a `?`.
pub fn print(module: &Module) -> String {
    Listing::new().print(module)
}

/// The text of `func`, as it stands in what [`print()`] gives.
pub fn print_function(module: &Module, func: Func) -> String {
    let mut listing = Listing::new();
    let mut printer = Printer::new(module, &mut listing);
    printer.function(module.view(func));
    printer.out
}

struct Printer<'a> {
    module: &'a Module,
    globals: &'a Globals,
    listing: &'a mut Listing,
    plan: Plan,
    global_names: Table<Global, Option<Box<str>>>,
    local_names: Table<Inst, Option<Box<str>>>,
    out: String,
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module, listing: &'a mut Listing) -> Self {
        let globals = module.globals();
        let plan = Plan::new(globals);
        let mut global_names = globals.table();
        let functions = module.funcs().map(|func| module.view(func).global());
        for global in plan.declared.iter().copied().chain(functions) {
            let name = names::spelled_name(globals, globals.annotations(global));
            global_names[global] = Some(listing.globals.identifier('@', global, name));
        }
        let (local_names, out) = (Table::new(), String::new());
        Self { module, globals, listing, plan, global_names, local_names, out }
    }

    fn whole_module(mut self) -> String {
        let module = self.module;
        self.header(module.header());
        self.section(module.globals().declared_ops(), Self::declared_op);
        let declared = std::mem::take(&mut self.plan.declared);
        self.section(declared, Self::declaration);
        self.section(module.entry_points(), Self::entry_point);
        for func in module.funcs() {
            self.out.push('\n');
            self.function(module.view(func));
        }
        self.out
    }

    /// A blank line, and a line for each item, if there are any.
    fn section<T>(&mut self, items: impl IntoIterator<Item = T>, line: impl Fn(&mut Self, T)) {
        for (index, item) in items.into_iter().enumerate() {
            if index == 0 {
                self.out.push('\n');
            }
            line(self, item);
            self.out.push('\n');
        }
    }

    /// Items with commas between them, and `lead` before the first.
    fn list<T>(
        &mut self,
        lead: &str,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) {
        for (index, item) in items.into_iter().enumerate() {
            self.out += if index == 0 { lead } else { ", " };
            write(self, item);
        }
    }

    fn header(&mut self, header: &Header) {
        let usual = Header::default();
        // The oldest version that can say it all.
        let is_newer = |op| {
            self.globals.field_names(op).iter().any(|names| !names.is_empty())
                || self.globals.info(op).props().contains(Props::SHARED_READ)
        };
        let version = if self.globals.declared_ops().any(is_newer) { VERSION } else { 1 };
        put!(self, "tir {version}\n");
        if header.version != usual.version {
            put!(self, "spirv {}.{}\n", header.version.0, header.version.1);
        }
        if header.generator != usual.generator {
            put!(self, "generator {:#x}\n", header.generator);
        }
        if header.capabilities != usual.capabilities {
            put!(self, "capabilities");
            self.list(" ", &header.capabilities, |p, capability| put!(p, "{capability:?}"));
            self.out.push('\n');
        }
        for extension in &header.extensions {
            put!(self, "extension {}\n", names::quoted(extension.as_bytes()));
        }
        if header.addressing != usual.addressing {
            put!(self, "addressing {:?}\n", header.addressing);
        }
        if header.memory_model != usual.memory_model {
            put!(self, "memory_model {:?}\n", header.memory_model);
        }
    }

    fn declared_op(&mut self, op: crate::Op) {
        put!(self, "op ");
        self.op(op);
        let props = self.globals.info(op).props();
        if props != Props::UNKNOWN {
            self.out.push('(');
            let held = PROPS.iter().filter(|(_, prop)| props.contains(*prop));
            self.list("", held, |p, (name, _)| p.out += name);
            self.out.push(')');
        }
        for (word, names) in ["operands", "literals"].into_iter().zip(self.globals.field_names(op))
        {
            if !names.is_empty() {
                put!(self, " {word}({})", names.join(", "));
            }
        }
    }

    fn declaration(&mut self, global: Global) {
        let globals = self.globals;
        let (def, annotations) = (globals.def(global), globals.annotations(global));
        self.value(global);
        let is_typed = globals.info(def.op).result() == ResultKind::Typed;
        if def.ty != Type::VOID || (is_typed && !super::syntax::is_record(globals, def.op)) {
            put!(self, ": ");
            self.value(def.ty);
        }
        let would_be_interned = globals.is_internable(def.op) && !globals.is_decorated(annotations);
        self.out += match (globals.is_interned(global), would_be_interned) {
            (false, true) => " = distinct ",
            (true, false) => " = interned ",
            _ => " = ",
        };
        self.def(def);
        let mut list = self.open_attributes();
        self.annotations(&mut list, annotations);
        self.close_attributes(list);
    }

    fn entry_point(&mut self, entry: &EntryPoint) {
        put!(self, "entry ");
        self.enumerant(EnumKind::ExecutionModel, entry.model.0);
        put!(self, " {} ", names::quoted(entry.name.as_bytes()));
        match self.module.contains(entry.func) {
            true => self.value(self.module.view(entry.func).global()),
            false => put!(self, "@?"),
        }
        if !entry.interface.is_empty() {
            self.list("(", &entry.interface, |p, &variable| p.value(variable));
            self.out.push(')');
        }
    }
}
