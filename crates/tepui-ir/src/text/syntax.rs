//! The spellings and rules that the printer and the parser share.

use crate::spv::{EnumKind, StorageClass};
use crate::{Block, ConstructKind, Def, Form, Function, Globals, Op, Props, Slot, SlotKind};

/// The version of the format that is written, and the newest that is read.
pub(super) const VERSION: u32 = 2;

pub(super) const PROPS: [(&str, Props); 17] = [
    ("reads", Props::READS),
    ("writes", Props::WRITES),
    ("any_memory", Props::ANY_MEMORY),
    ("effect", Props::EFFECT),
    ("convergent", Props::CONVERGENT),
    ("speculatable", Props::SPECULATABLE),
    ("commutative", Props::COMMUTATIVE),
    ("lanewise", Props::LANEWISE),
    ("address", Props::ADDRESS),
    ("terminator", Props::TERMINATOR),
    ("may_terminate", Props::MAY_TERMINATE),
    ("debug", Props::DEBUG),
    ("divergent", Props::DIVERGENT),
    ("uniform", Props::UNIFORM),
    ("type", Props::TYPE),
    ("constant", Props::CONSTANT),
    ("shared_read", Props::SHARED_READ),
];

pub(super) const FORMS: [(&str, Form); 2] =
    [("loop_closed", Form::LoopClosed), ("loop_closed_variants", Form::LoopClosedVariants)];

/// The words that may stand where an op does. A declared op with such a name goes in quotes.
pub(super) fn is_keyword(word: &str) -> bool {
    const STRUCTURE: [&str; 7] = ["fn", "if", "else", "loop", "continuing", "switch", "end"];
    const JUMPS: [&str; 6] =
        ["break", "continue", "fallthrough", "repeat", "return", "unreachable"];
    STRUCTURE.contains(&word) || JUMPS.contains(&word) || matches!(word, "distinct" | "interned")
}

/// The parameters of a declared op, and of annotations that the grammar does not know.
pub(super) const ANY_SLOTS: &[Slot] = &[Slot::Many(SlotKind::Id), Slot::Many(SlotKind::Word)];

pub(super) fn hint_slots(kind: ConstructKind) -> &'static [Slot] {
    match kind {
        ConstructKind::Loop => &[Slot::One(SlotKind::Enum(EnumKind::LoopControl))],
        _ => &[Slot::One(SlotKind::Enum(EnumKind::SelectionControl))],
    }
}

/// Whether a global with `op` is a note on the program, which may refer to any later global.
pub(super) fn is_record(globals: &Globals, op: Op) -> bool {
    globals.info(op).props().contains(Props::DEBUG) || op == Op::ExtInst
}

/// The ops that a location's scope may have, one for each set of debug instructions.
pub(super) const SCOPES: [Op; 3] = [Op::DebugScope, Op::OpenClDebugScope, Op::LegacyDebugScope];

/// Whether an interned global with `op` is part of a location, and is written only in those.
pub(super) fn is_location(op: Op) -> bool {
    op == Op::DebugLine || SCOPES.contains(&op)
}

/// Whether `def` is a physical pointer type, which may point to a later struct.
pub(super) fn is_physical_pointer(def: Def<'_>) -> bool {
    def.op == Op::TypePointer && def.literals == [StorageClass::PhysicalStorageBuffer.0]
}

/// `identifier` without the `.1` that tells it from others of the same name.
pub(super) fn without_suffix(identifier: &str) -> &str {
    match identifier.rsplit_once('.') {
        Some((name, n)) if !n.is_empty() && n.bytes().all(|byte| byte.is_ascii_digit()) => name,
        _ => identifier,
    }
}

/// The edges into `block` that need no label, each with the block that it would come from.
pub(super) fn named_edges(function: &Function, block: Block) -> [Option<(&'static str, Block)>; 2] {
    let end_of = |construct, index: usize| function.last_block(function.regions(construct)[index]);
    if let Some(before) = function.construct_before(block) {
        return match function.kind(before) {
            ConstructKind::If => {
                [Some(("then", end_of(before, 0))), Some(("else", end_of(before, 1)))]
            }
            ConstructKind::Loop => [Some(("repeat", end_of(before, 1))), None],
            ConstructKind::Switch => [None, None],
        };
    }
    let region = function.region_of(block);
    let Some(owner) = function.owner(region) else { return [None, None] };
    let entry = Some(("entry", function.head(owner)));
    match (function.kind(owner), function.region_index(region)) {
        (ConstructKind::Loop, 0) => [entry, Some(("back", end_of(owner, 1)))],
        (ConstructKind::Loop, _) => [Some(("body", end_of(owner, 0))), None],
        (_, 0) => [entry, None],
        (_, index) => [entry, Some(("fallthrough", end_of(owner, index - 1)))],
    }
}
