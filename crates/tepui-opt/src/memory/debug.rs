//! Keeping debuggers informed of variables that are split or promoted.

use tepui_ir::{Def, Editor, Inst, Op, Short, Source, Type, Value, View};

/// How many declarations of one variable are followed. Each inlined call that is handed a variable
/// declares it again, and following them all would cost calls times stores.
const MAX_DECLARATIONS: usize = 4;

const DECLARE: u16 = 28;
const VALUE: u32 = 29;

/// The op that gives a value to what `declare` declares, if `declare` is a `DebugDeclare`. All the
/// debug instruction sets number the two alike.
fn value_op(function: View<'_>, declare: Inst) -> Option<Op> {
    let (set, code) = function.globals().info(function.op(declare)).encoding()?;
    (code == DECLARE).then(|| Op::from_encoding(set, VALUE))?
}

/// The `DebugDeclare`s that say which source variables `variable` holds.
pub(super) fn declarations(function: View<'_>, variable: Inst) -> Short<Inst> {
    let declares = |&user: &Inst| {
        value_op(function, user).is_some()
            && function.operands(user).get(1) == Some(&variable.into())
    };
    let mut all: Short<Inst> = function.debug_users(variable).filter(declares).collect();
    all.sort_unstable();
    all.truncate(MAX_DECLARATIONS);
    all
}

/// Says that from `position` on, what `declarations` declare is `value`.
pub(super) fn describe(
    function: &mut Editor<'_>,
    declarations: &[Inst],
    position: Inst,
    value: Value,
) {
    for &declare in declarations {
        let Some(op) = value_op(function.view(), declare) else { continue };
        let mut operands = Short::from_slice(function.operands(declare));
        operands[1] = value;
        let inst = function.insert(position, Def::new(op, Type::VOID, &operands));
        // The scope tells which inlined copy of the variable is meant.
        let source = |inst: Inst| function.globals().source(function.location(inst));
        let (mut here, declared): (Source, Source) = (source(position), source(declare));
        here.debug_scope = declared.debug_scope;
        let location = function.globals_mut().location(here);
        function.set_location(inst, location);
    }
}

/// Says that `member` holds the part at `index` of what `declarations` declare.
pub(super) fn declare_member(
    function: &mut Editor<'_>,
    declarations: &[Inst],
    index: u32,
    member: Value,
) {
    // The older instruction sets have no indices on a declaration.
    for &declare in declarations {
        if function.op(declare) == Op::DebugDeclare {
            let mut operands = Short::from_slice(function.operands(declare));
            operands[1] = member;
            operands.push(function.globals_mut().u32(index));
            function.insert(declare, Def::new(Op::DebugDeclare, Type::VOID, &operands));
        }
    }
}
