//! Copies each class of globals, and each function, into the joined module.

use rustc_hash::{FxHashMap, FxHashSet};
use tepui_ir::spv::Decoration;
use tepui_ir::{
    Annotation, AnnotationKind, Annotations, Def, EntryPoint, Error, Func, Global, Globals, Inst,
    Location, Module, Op, OpDecl, Table, Type, Value, View,
};

use super::JoinOptions;
use super::classes::{Classes, Item};
use super::symbols::linkage;

/// The name of the unit that each global of the joined module came from.
pub(super) type Origins<'a> = Table<Global, &'a str>;

pub(super) fn copy_all<'a>(
    module: &mut Module,
    classes: Classes<'a>,
    superseded: &FxHashSet<Item>,
    options: &JoinOptions,
) -> Result<Origins<'a>, Error> {
    let (units, mut origins) = (classes.units, Origins::new());
    let mut copier = Copier {
        classes,
        copies: FxHashMap::default(),
        lists: FxHashMap::default(),
        unit: 0,
        ops: FxHashMap::default(),
        keeps_linkage: options.library,
    };
    // A function's handle cannot be reserved, so all are made before anything names one.
    let mut functions: Vec<Vec<(View<'_>, Func)>> = vec![Vec::new(); units.len()];
    for item in copier.classes.items().filter(|item| !superseded.contains(item)) {
        let source = &units[item.unit].module;
        if let Some(original) = source.globals().as_func(item.global.into()) {
            let func = module.add_function(&[], Type::VOID);
            copier.copies.insert(copier.classes.find(item), module.view(func).global());
            functions[item.unit].push((source.view(original), func));
        }
    }
    for (unit, functions) in functions.into_iter().enumerate() {
        copier.unit = unit;
        copier.declare_ops(module.globals_mut())?;
        for global in copier.source().definition_order() {
            if !superseded.contains(&Item { unit, global })
                && let Some(copy) = copier.define(module.globals_mut(), global)
            {
                origins[copy] = &units[unit].name;
            }
        }
        functions.into_iter().for_each(|(original, func)| copier.function(module, original, func));
        for entry in units[unit].module.entry_points() {
            copier.entry_point(module, entry);
        }
    }
    Ok(origins)
}

struct Copier<'a> {
    classes: Classes<'a>,
    /// The copy of each class, which may be only reserved so far.
    copies: FxHashMap<Item, Global>,
    lists: FxHashMap<(usize, Annotations), Annotations>,
    /// The unit that is being copied, and the copies of its declared ops.
    unit: usize,
    ops: FxHashMap<Op, Op>,
    keeps_linkage: bool,
}

impl<'a> Copier<'a> {
    fn source(&self) -> &'a Globals {
        self.classes.units[self.unit].module.globals()
    }

    fn declare_ops(&mut self, to: &mut Globals) -> Result<(), Error> {
        for op in self.source().declared_ops() {
            let (name, props) = (self.source().info(op).name(), self.source().info(op).props());
            let known = to.declared_op(name);
            if known.is_some_and(|known| to.info(known).props() != props) {
                let unit = &self.classes.units[self.unit].name;
                return Err(Error::new(format!("op `{name}` has other properties in {unit}")));
            }
            // A module that was parsed has no meanings, so one module may have to give it for all.
            let meaning = known.and_then(|known| to.meaning(known)).or(self.source().meaning(op));
            let decl = OpDecl::new(name).with_props(props);
            self.ops
                .insert(op, to.declare_op(meaning.into_iter().fold(decl, OpDecl::with_meaning))?);
        }
        Ok(())
    }

    /// Copies `global`, unless it is a function or its class has been copied.
    fn define(&mut self, to: &mut Globals, global: Global) -> Option<Global> {
        let class = self.classes.find(Item { unit: self.unit, global });
        if self.copies.get(&class).is_some_and(|&copy| to.contains(copy)) {
            return None;
        }
        let original = self.source().def(global);
        let (op, ty, operands) = self.parts(to, original);
        let def = Def::new(op, ty, &operands).with_literals(original.literals);
        let copy = match self.copies.get(&class) {
            Some(&reserved) => {
                to.define(reserved, def);
                reserved
            }
            None if self.source().is_interned(global) => to.intern(def),
            None => to.add(def),
        };
        self.copies.insert(class, copy);
        if to.annotations(copy) == Annotations::NONE {
            let list = self.annotations(to, self.source().annotations(global));
            to.set_annotations(copy, list);
        }
        Some(copy)
    }

    fn function(&mut self, module: &mut Module, original: View<'_>, func: Func) {
        let mut function = module.transplant(func, original.function());
        let (global, to) = (function.global(), function.globals_mut());
        let list = self.annotations(to, self.source().annotations(original.global()));
        to.set_annotations(global, list);
        // So that a message about recursion names the symbol.
        if to.name(global).is_none()
            && let Some((symbol, _)) = linkage(self.source(), original.global())
        {
            to.set_name(global, &String::from_utf8_lossy(&symbol));
        }
        let returns = self.ty(to, original.returns());
        function.set_returns(returns);
        let code = original.blocks().flat_map(|block| original.insts_with_debug(block));
        let insts: Vec<Inst> = original.params().iter().copied().chain(code).collect();
        for inst in insts {
            let (def, to) = (original.def(inst), function.globals_mut());
            let (mut op, ty, operands) = self.parts(to, def);
            // These need two types, which may have become one.
            if matches!(op, Op::CopyLogical | Op::Bitcast)
                && ty == self.ty(to, original.ty(def.operands[0]))
            {
                op = Op::CopyObject;
            }
            let list = self.annotations(to, original.annotations(inst));
            let location = self.location(to, original.location(inst));
            function.rewrite(inst, Def::new(op, ty, &operands).with_literals(def.literals));
            function.set_annotations(inst, list);
            function.set_location(inst, location);
        }
    }

    fn entry_point(&mut self, module: &mut Module, original: &EntryPoint) {
        let (to, mut entry) = (module.globals_mut(), original.clone());
        let function = self.classes.units[self.unit].module.view(entry.func).global();
        let function = self.global(to, function);
        entry.func = to.as_func(function.into()).expect("a function's class holds only functions");
        entry.interface.iter_mut().for_each(|variable| *variable = self.global(to, *variable));
        module.entry_points_mut().push(entry);
    }

    fn global(&mut self, to: &mut Globals, global: Global) -> Global {
        let class = self.classes.find(Item { unit: self.unit, global });
        *self.copies.entry(class).or_insert_with(|| to.reserve())
    }

    fn ty(&mut self, to: &mut Globals, ty: Type) -> Type {
        if ty == Type::VOID {
            return ty;
        }
        let copy = self.global(to, ty.global());
        to.as_type(copy.into()).expect("a type's class holds only types")
    }

    fn values(&mut self, to: &mut Globals, values: &[Value]) -> Vec<Value> {
        let copy = |&value: &Value| value.as_global().map_or(value, |g| self.global(to, g).into());
        values.iter().map(copy).collect()
    }

    fn parts(&mut self, to: &mut Globals, def: Def<'_>) -> (Op, Type, Vec<Value>) {
        let op = self.ops.get(&def.op).copied().unwrap_or(def.op);
        (op, self.ty(to, def.ty), self.values(to, def.operands))
    }

    fn annotations(&mut self, to: &mut Globals, list: Annotations) -> Annotations {
        if let Some(&copy) = self.lists.get(&(self.unit, list)) {
            return copy;
        }
        let mut entries: Vec<Annotation<'_>> = self.source().entries(list).collect();
        let linkage = AnnotationKind::Decoration(Decoration::LinkageAttributes);
        entries.retain(|entry| self.keeps_linkage || entry.kind != linkage);
        let copy = entries.into_iter().rev().fold(Annotations::NONE, |copy, entry| {
            let operands = self.values(to, entry.operands);
            to.extended(copy, entry.with_operands(&operands))
        });
        self.lists.insert((self.unit, list), copy);
        copy
    }

    fn location(&mut self, to: &mut Globals, location: Location) -> Location {
        let mut source = self.source().source(location);
        let file = source.line.as_mut().map(|line| &mut line.file);
        let globals = [file, source.debug_line.as_mut(), source.debug_scope.as_mut()];
        globals.into_iter().flatten().for_each(|global| *global = self.global(to, *global));
        to.location(source)
    }
}
