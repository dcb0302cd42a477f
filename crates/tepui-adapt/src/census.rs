//! Which ops, enumerants and types a module uses.

use rustc_hash::FxHashSet;
use tepui_ir::spv::{Dim, EnumKind, ImageFormat};
use tepui_ir::{
    AnnotationKind, Annotations, Def, Field, Global, Globals, Layout, Module, Op, Table, TypeKind,
    View,
};

pub(crate) fn takes_derivatives(op: Op) -> bool {
    matches!(
        op,
        Op::DPdx
            | Op::DPdy
            | Op::Fwidth
            | Op::DPdxFine
            | Op::DPdyFine
            | Op::FwidthFine
            | Op::DPdxCoarse
            | Op::DPdyCoarse
            | Op::FwidthCoarse
            | Op::ImageQueryLod
            | Op::ImageSampleImplicitLod
            | Op::ImageSampleDrefImplicitLod
            | Op::ImageSampleProjImplicitLod
            | Op::ImageSampleProjDrefImplicitLod
            | Op::ImageSparseSampleImplicitLod
            | Op::ImageSparseSampleDrefImplicitLod
    )
}

#[derive(Default)]
pub(crate) struct Census {
    pub(crate) ops: FxHashSet<Op>,
    enumerants: FxHashSet<(EnumKind, u32)>,
    /// The op and the width of each type of numbers.
    pub(crate) numbers: FxHashSet<(Op, u32)>,
    /// The storage classes in which a pointer may lead to 16-bit numbers.
    pub(crate) narrow_classes: FxHashSet<u32>,
    /// The ops that read or write a storage image of no stated format.
    pub(crate) formatless: FxHashSet<Op>,
    /// The scopes of its instructions; `None` for one that is not known.
    pub(crate) scopes: FxHashSet<Option<u64>>,
    pub(crate) has_multisampled_storage_array: bool,
}

impl Census {
    pub(crate) fn of(module: &Module) -> Self {
        let (mut census, globals) = (Self::default(), module.globals());
        census.enumerants.extend(
            module.entry_points().iter().map(|entry| (EnumKind::ExecutionModel, entry.model.0)),
        );
        let mut is_narrow: Table<Global, bool> = globals.table();
        for global in globals.definition_order() {
            let def = globals.def(global);
            census.note(globals, def, globals.annotations(global));
            let holds_narrow =
                def.operands.iter().filter_map(|part| part.as_global()).any(|part| is_narrow[part]);
            match (def.op, def.literals) {
                (Op::TypeInt | Op::TypeFloat, &[bits, ..]) => {
                    census.numbers.insert((def.op, bits));
                    is_narrow[global] = bits == 16;
                }
                (Op::TypePointer | Op::TypeUntypedPointerKHR, &[class]) => {
                    census
                        .narrow_classes
                        .extend((holds_narrow || def.operands.is_empty()).then_some(class));
                }
                (Op::TypeImage, &[_, _, 1, 1, 2, ..]) => {
                    census.has_multisampled_storage_array = true
                }
                _ => is_narrow[global] = holds_narrow,
            }
        }
        module.funcs().for_each(|func| census.note_code(module.view(func)));
        census
    }

    fn note_code(&mut self, function: View<'_>) {
        let globals = function.globals();
        for inst in function.all_insts() {
            let def = function.def(inst);
            self.note(globals, def, function.annotations(inst));
            if matches!(def.op, Op::ImageRead | Op::ImageSparseRead | Op::ImageWrite)
                && let &[dim, _, _, _, _, format, ..] =
                    globals.def(function.ty(def.operands[0]).global()).literals
                && dim != Dim::SubpassData.0
                && format == ImageFormat::Unknown.0
            {
                self.formatless.insert(def.op);
            }
            // Any operand of an op that the table says nothing of may be a scope.
            let info = globals.info(def.op);
            for (index, &operand) in def.operands.iter().enumerate() {
                let is_integer = matches!(globals.kind(function.ty(operand)), TypeKind::Scalar(_));
                match info.role(index) {
                    tepui_ir::Role::Scope => _ = self.scopes.insert(globals.bits(operand)),
                    tepui_ir::Role::Unknown if is_integer && def.op != Op::FunctionCall => {
                        self.scopes.extend(globals.bits(operand).map(Some))
                    }
                    _ => {}
                }
            }
        }
    }

    fn note(&mut self, globals: &Globals, def: Def<'_>, annotations: Annotations) {
        self.ops.insert(def.op);
        // Operands that do not fit are the verifier's to report.
        _ = globals.info(def.op).fields(def.operands, def.literals, |field| self.note_field(field));
        for entry in globals.entries(annotations) {
            match entry.kind {
                AnnotationKind::Decoration(it) => {
                    _ = self.enumerants.insert((EnumKind::Decoration, it.0))
                }
                AnnotationKind::Mode(it) => {
                    _ = self.enumerants.insert((EnumKind::ExecutionMode, it.0))
                }
                _ => continue,
            }
            _ = Layout::new(entry.kind.slots().unwrap_or_default()).fields(
                entry.operands,
                entry.literals,
                |field| self.note_field(field),
            );
        }
    }

    fn note_field(&mut self, field: Field<'_>) {
        match field {
            Field::Enum(kind, mask) if kind.is_mask() => {
                self.enumerants.extend((0..32).map(|bit| (kind, mask & 1 << bit)));
            }
            Field::Enum(kind, value) => _ = self.enumerants.insert((kind, value)),
            _ => {}
        }
    }

    /// Whether an op is used whose name `fits`.
    pub(crate) fn has_op(&self, fits: impl Fn(&str) -> bool) -> bool {
        self.ops.iter().filter_map(|op| op.builtin()).any(|info| fits(info.name()))
    }

    /// Whether an op of the capability `Groups` is used.
    pub(crate) fn has_group_ops(&self) -> bool {
        self.has_op(|name| name.starts_with("Group") && !name.starts_with("GroupNonUniform"))
    }

    /// Whether an enumerant of `kind` is used whose name has one of `parts` in it.
    pub(crate) fn has(&self, kind: EnumKind, parts: &[&str]) -> bool {
        let used =
            self.enumerants.iter().filter(|it| it.0 == kind).filter_map(|it| kind.find(it.1));
        used.map(|it| it.name()).any(|name| parts.iter().any(|part| name.contains(part)))
    }
}
