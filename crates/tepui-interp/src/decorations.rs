//! What decorations, memory operands and execution modes ask of a run.

use tepui_ir::eval::parallel::atomic_update;
use tepui_ir::spv::{
    Decoration, EnumKind, ExecutionMode, FPRoundingMode, MemoryAccess, MemorySemantics, Scope,
};
use tepui_ir::{AnnotationKind, Annotations, Def, Field, Global, Globals, Inst, Op, View};

bitflags::bitflags! {
    /// What makes an access more than a plain one.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub(crate) struct Qualifiers: u8 {
        const VOLATILE = 1;
        /// It takes part in communication with others: it is `Coherent` or atomic, or makes its
        /// pointer visible or available.
        const COHERENT = 2;
    }
}

impl Qualifiers {
    pub(crate) fn from_decoration(decoration: Decoration) -> Self {
        match decoration {
            Decoration::Volatile => Self::VOLATILE,
            Decoration::Coherent => Self::COHERENT,
            _ => Self::empty(),
        }
    }

    /// Those of a variable, a parameter or any other pointer that has `annotations`.
    pub(crate) fn of(globals: &Globals, annotations: Annotations) -> Self {
        let has = |&decoration: &Decoration| {
            globals.find_in(annotations, AnnotationKind::Decoration(decoration), None).is_some()
        };
        let both = [Decoration::Volatile, Decoration::Coherent];
        both.into_iter().filter(has).map(Self::from_decoration).collect()
    }

    fn from_memory_operand(mask: u32) -> Self {
        let coherent = MemoryAccess::MakePointerAvailable.0 | MemoryAccess::MakePointerVisible.0;
        let mut all = Self::empty();
        all.set(Self::VOLATILE, mask & MemoryAccess::Volatile.0 != 0);
        all.set(Self::COHERENT, mask & coherent != 0);
        all
    }
}

/// What one instruction says of itself.
#[derive(Clone, Copy, Default)]
pub(crate) struct InstDecorations {
    /// How many of the leading operands are pointers that it reads or writes through.
    pub(crate) accessed_pointers: u8,
    pub(crate) reads: Qualifiers,
    pub(crate) writes: Qualifiers,
    /// For accesses through its result.
    pub(crate) result: Qualifiers,
    /// Whether its result is promised to be the same throughout a subgroup, or more widely.
    pub(crate) is_uniform: bool,
    pub(crate) rounding: Option<FPRoundingMode>,
}

impl InstDecorations {
    /// `globals` are the module's, specialized.
    pub(crate) fn of(function: View<'_>, globals: &Globals, inst: Inst) -> Self {
        let (def, annotations) = (function.def(inst), function.annotations(inst));
        let mut all = Self::of_access(globals, def);
        if globals.storage_class(def.ty).is_some() {
            all.result = Qualifiers::of(globals, annotations);
        }
        for entry in globals.entries(annotations) {
            let AnnotationKind::Decoration(decoration) = entry.kind else { continue };
            match (decoration, entry.operands, entry.literals) {
                (Decoration::Uniform, ..) => all.is_uniform = true,
                (Decoration::UniformId, &[scope], _) => {
                    all.is_uniform |= globals.bits(scope) != Some(Scope::Invocation.0.into());
                }
                (Decoration::FPRoundingMode, _, &[mode]) => {
                    all.rounding = Some(FPRoundingMode(mode));
                }
                _ => {}
            }
        }
        all
    }

    fn of_access(globals: &Globals, def: Def<'_>) -> Self {
        let is_atomic =
            matches!(def.op, Op::AtomicLoad | Op::AtomicStore) || atomic_update(def.op).is_some();
        let (accessed_pointers, writes, reads) = match def.op {
            Op::Load | Op::Store | Op::CopyMemory => {
                let mut masks = Vec::new();
                // Operands that do not fit the op are the verifier's to report.
                _ = globals.info(def.op).fields(def.operands, def.literals, |field| {
                    if let Field::Enum(EnumKind::MemoryAccess, mask) = field {
                        masks.push(Qualifiers::from_memory_operand(mask));
                    }
                });
                // A copy may have one mask for its target and another for its source.
                let count = 1 + u8::from(def.op == Op::CopyMemory);
                (count, masks.first().copied(), masks.last().copied())
            }
            _ if is_atomic => {
                let semantics = def.operands.get(2).and_then(|&bits| globals.bits(bits));
                let is_volatile = semantics.unwrap_or(0) as u32 & MemorySemantics::Volatile.0 != 0;
                let both = Some(if is_volatile { Qualifiers::all() } else { Qualifiers::COHERENT });
                (1, both, both)
            }
            _ => (0, None, None),
        };
        let [reads, writes] = [reads, writes].map(Option::unwrap_or_default);
        Self { accessed_pointers, reads, writes, ..Self::default() }
    }
}

/// Whether the function `entry` runs under `MaximallyReconvergesKHR`.
pub(crate) fn reconverges_maximally(globals: &Globals, entry: Global) -> bool {
    let mode = AnnotationKind::Mode(ExecutionMode::MaximallyReconvergesKHR);
    globals.find_in(globals.annotations(entry), mode, None).is_some()
}
