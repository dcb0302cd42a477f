//! Fixes specialization constants or sets their defaults, and folds the constants and types that
//! depend on them.
//!
//! ```text
//! spec N = 1, M = 2                             spec M = 2
//! spec SIZE = N * 4             => (N = 8)
//! shared table[SIZE]                            shared table[32]
//! use(SIZE, M)                                  use(32, M)
//! ```
//!
//! A constant that is fixed becomes an ordinary one where it stands, so that the `WorkgroupSize`
//! built-in and execution modes follow. Code and other globals move on to the interned constant of
//! that value, by which passes compare them.

use tepui_ir::eval::{Datum, evaluate};
use tepui_ir::spv::Decoration;
use tepui_ir::{
    AnnotationKind, Def, Editor, Error, Global, Globals, Inst, Module, Op, OpSet, Scalar, Table,
    Type, TypeKind, Value,
};
use tepui_pass::{Context, Pass};
use tepui_semantics::{FloatEnvironment, Floats, may_fold};

use crate::GlobalOptions;

/// The opcode of `IAdd`.
const I_ADD: u32 = 128;

pub(crate) struct Specialize(pub(crate) GlobalOptions);

impl Pass for Specialize {
    fn name(&self) -> &str {
        "specialize"
    }

    fn run(&self, module: &mut Module, context: &mut Context<'_>) -> Result<(), Error> {
        let options = &self.0;
        let mut renames = Renames::default();
        let floats = FloatEnvironment::of_constants(module);
        let globals = module.globals_mut();
        for Setting { constant, bits, is_fixed } in settings(globals, options, context)? {
            let value = globals.constant(globals.ty(constant), bits);
            if is_fixed {
                renames.fix(globals, constant, value);
            } else {
                set_default(globals, constant, value);
            }
        }
        for global in globals.definition_order() {
            renames.update_global(globals, global)?;
            if !globals.is_interned(global)
                && let Some(value) = fold(globals, global, &floats)
            {
                renames.fix(globals, global, value);
            }
        }
        let is_replaced = |&old: &Global| globals.is_interned(old) && renames.new[old].is_some();
        let replaced: Vec<Global> = globals.iter().filter(is_replaced).collect();
        replaced.into_iter().for_each(|old| globals.remove(old));
        module.edit_each(|function| {
            renames.update_function(function);
            Ok(())
        })
    }

    fn preserves_form(&self) -> bool {
        true
    }
}

struct Setting {
    constant: Global,
    bits: u64,
    is_fixed: bool,
}

/// What `options` ask of each constant, all checked before anything changes.
fn settings(
    globals: &Globals,
    options: &GlobalOptions,
    context: &mut Context<'_>,
) -> Result<Vec<Setting>, Error> {
    let (mut settings, mut ids) = (Vec::new(), Vec::new());
    for constant in globals.iter() {
        let def = globals.def(constant);
        let default = match (def.op, def.literals) {
            (Op::SpecConstantFalse, _) => 0,
            (Op::SpecConstantTrue, _) => 1,
            (Op::SpecConstant, &[low]) => low.into(),
            (Op::SpecConstant, &[low, high]) => u64::from(high) << 32 | u64::from(low),
            _ => continue,
        };
        let id =
            globals.decoration(constant, Decoration::SpecId).and_then(|id| id.first().copied());
        ids.extend(id);
        let fixed = id.and_then(|id| options.spec_values.get(&id));
        let given = fixed.or_else(|| options.spec_defaults.get(&id?));
        let is_fixed = fixed.is_some() || options.freeze_spec_constants;
        let bits = match (given, globals.kind(def.ty)) {
            (Some(value), TypeKind::Scalar(scalar)) => value.bits(scalar),
            (Some(_), _) => Err("values of its type are not supported".to_owned()),
            (None, TypeKind::Scalar(_)) if is_fixed => Ok(default),
            (None, _) => continue,
        };
        let bits = bits.map_err(|cause| {
            let name =
                globals.name(constant).map(|name| format!(" (`{name}`)")).unwrap_or_default();
            Error::new(format!("specialization constant {}{name}: {cause}", id.unwrap_or(0)))
        })?;
        settings.push(Setting { constant, bits, is_fixed });
    }
    if options.ignore_unknown_spec_ids {
        return Ok(settings);
    }
    ids.sort_unstable();
    ids.dedup();
    let lacks = |id: &&u32| ids.binary_search(id).is_err();
    let complaint = |id: &u32| {
        let known: Vec<String> = ids.iter().map(u32::to_string).collect();
        let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
        format!("no specialization constant has the id {id}; the module has {known}")
    };
    // Builds give all their shaders the same defaults.
    options.spec_defaults.keys().filter(lacks).for_each(|id| context.warn(complaint(id)));
    options.spec_values.keys().find(lacks).map_or(Ok(settings), |id| Err(Error::new(complaint(id))))
}

fn set_default(globals: &mut Globals, constant: Global, value: Value) {
    let Some(def) = value.as_global().map(|value| globals.def(value)) else { return };
    let op = match def.op {
        Op::ConstantFalse => Op::SpecConstantFalse,
        Op::ConstantTrue => Op::SpecConstantTrue,
        _ => Op::SpecConstant,
    };
    let changed = OwnedDef { op, ..def.into() };
    if globals.def(constant) != changed.borrow() {
        globals.define(constant, changed.borrow());
    }
}

struct OwnedDef {
    op: Op,
    ty: Type,
    operands: Vec<Value>,
    literals: Vec<u32>,
}

impl From<Def<'_>> for OwnedDef {
    fn from(def: Def<'_>) -> Self {
        Self {
            op: def.op,
            ty: def.ty,
            operands: def.operands.to_vec(),
            literals: def.literals.to_vec(),
        }
    }
}

impl OwnedDef {
    fn borrow(&self) -> Def<'_> {
        Def::new(self.op, self.ty, &self.operands).with_literals(&self.literals)
    }
}

/// The interned globals that take the place of others.
#[derive(Default)]
struct Renames {
    new: Table<Global, Option<Value>>,
}

impl Renames {
    fn value(&self, value: Value) -> Value {
        value.as_global().and_then(|global| self.new[global]).unwrap_or(value)
    }

    fn ty(&self, globals: &Globals, ty: Type) -> Type {
        self.new[ty.global()].and_then(|new| globals.as_type(new)).unwrap_or(ty)
    }

    /// `def` with its type and operands renamed, if any are.
    fn def(&self, globals: &Globals, def: Def<'_>) -> Option<OwnedDef> {
        let ty = self.ty(globals, def.ty);
        let operands = || def.operands.iter().map(|&value| self.value(value));
        let is_changed = ty != def.ty || !operands().eq(def.operands.iter().copied());
        is_changed.then(|| OwnedDef { ty, operands: operands().collect(), ..def.into() })
    }

    /// Turns `global` into the constant `value`.
    fn fix(&mut self, globals: &mut Globals, global: Global, value: Value) {
        let Some(def) = value.as_global().map(|value| OwnedDef::from(globals.def(value))) else {
            return;
        };
        globals.define(global, def.borrow());
        let spec_id = AnnotationKind::Decoration(Decoration::SpecId);
        let others = globals.filtered(globals.annotations(global), |entry| entry.kind != spec_id);
        globals.set_annotations(global, others);
        self.new[global] = Some(value);
    }

    fn update_global(&mut self, globals: &mut Globals, global: Global) -> Result<(), Error> {
        if let Some(mut def) =
            self.def(globals, globals.def(global)).filter(|def| def.op != Op::Function)
        {
            if def.op == Op::TypeArray {
                def.operands[1] =
                    array_length(globals, globals.def(global).operands[1], def.operands[1])?;
            }
            if globals.is_interned(global) {
                self.new[global] = Some(globals.intern(def.borrow()).into());
            } else {
                globals.define(global, def.borrow());
            }
        }

        Ok(())
    }

    fn update_function(&self, function: &mut Editor<'_>) {
        function.set_returns(self.ty(function.globals(), function.returns()));
        let body = function.blocks().flat_map(|block| function.insts_with_debug(block));
        let changed = |inst: Inst| Some((inst, self.def(function.globals(), function.def(inst))?));
        let changes: Vec<_> =
            function.params().iter().copied().chain(body).filter_map(changed).collect();
        changes.into_iter().for_each(|(inst, def)| function.rewrite(inst, def.borrow()));
    }
}

/// What an array whose length was `old` takes for the `new` one.
///
/// Shaders often leave an array empty in the variants that do not use it. SPIR-V cannot say so with
/// a constant, so that length stays an expression, as a driver would have got it.
fn array_length(globals: &mut Globals, old: Value, new: Value) -> Result<Value, Error> {
    let Some((ty, bits)) = new.as_global().map(|new| globals.ty(new)).zip(globals.bits(new)) else {
        return Ok(new);
    };
    match globals.shape(ty) {
        _ if bits == 0 => {
            let operands = [new, new];
            let sum = Def::new(Op::SpecConstantOp, ty, &operands).with_literals(&[I_ADD]);
            Ok(globals.intern(sum).into())
        }
        Some((scalar @ Scalar::Int { signed: true, .. }, _)) if scalar.sign_extend(bits) < 0 => {
            let name = old.as_global().and_then(|old| globals.name(old));
            let name = name.map(|name| format!(" `{name}`")).unwrap_or_default();
            let length = scalar.sign_extend(bits);
            Err(Error::new(format!("specialization makes the length{name} of an array {length}")))
        }
        _ => Ok(new),
    }
}

/// The value of `global`, if it is derived from other constants that are all known by now. An op
/// whose result is undefined, or is the device's to round, stays as it is.
fn fold(
    globals: &mut Globals,
    global: Global,
    floats: impl Fn(&Globals, &[Type]) -> Floats,
) -> Option<Value> {
    let def = globals.def(global);
    let op = match def.op {
        Op::SpecConstantComposite => Op::ConstantComposite,
        Op::SpecConstantCompositeReplicateEXT => Op::ConstantCompositeReplicateEXT,
        Op::SpecConstantOp => Op::from_encoding(OpSet::Core, *def.literals.first()?)?,
        _ => return None,
    };
    let is_composite = def.op != Op::SpecConstantOp;
    let mut def = OwnedDef { op, ..def.into() };
    if is_composite {
        let is_known = |&member: &Value| globals.is_constant(member) || globals.is_undef(member);
        return def.operands.iter().all(is_known).then(|| globals.intern(def.borrow()).into());
    }
    def.literals.remove(0);
    if let (Op::CompositeExtract, &[whole]) = (op, &def.operands[..]) {
        let member = |whole, &index: &u32| globals.constant_member(whole, index);
        return def
            .literals
            .iter()
            .try_fold(whole, member)
            .filter(|&part| globals.is_constant(part));
    }
    let operands = def.operands.iter().map(|&value| Datum::from_constant(globals, value));
    let operands: Vec<Datum> = operands.collect::<Option<_>>()?;
    let result = evaluate(globals, def.borrow(), &operands).ok().filter(Datum::is_defined)?;
    let operand =
        def.operands.first().and_then(|it| it.as_global()).map_or(def.ty, |it| globals.ty(it));
    may_fold(floats(globals, &[def.ty, operand]), op, &operands, &result)
        .then(|| result.to_constant(globals, def.ty))?
}
