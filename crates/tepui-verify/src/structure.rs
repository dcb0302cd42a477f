//! Which exits are allowed where, and what constructs and terminators take.

use smallvec::SmallVec;
use tepui_ir::spv::EnumKind;
use tepui_ir::{
    Block, Construct, ConstructKind, Error, Exit, Op, Scalar, Slot, SlotKind, Type, TypeKind, View,
};

use crate::describe::type_name;
use crate::operands::check_slots;
use crate::{Check, ensure};

/// What the blocks of a region may jump to.
#[derive(Clone, Copy, Default)]
struct Scope {
    /// The innermost loop, unless this is part of its continuing region.
    in_loop: Option<Construct>,
    /// The innermost switch, unless a loop is further in.
    in_switch: Option<Construct>,
    /// Whether this is part of the continuing region of any loop.
    is_continuing: bool,
}

/// Checks the exit of each block, after which edges lead only where the tree allows.
pub(crate) fn check_exits(function: View<'_>, max_nesting: usize) -> Result<(), Error> {
    // The scopes of the regions that the enclosing constructs stand in.
    let mut outer: SmallVec<[Scope; 8]> = SmallVec::new();
    let mut scope = Scope::default();
    for block in function.blocks() {
        let region = function.region_of(block);
        if function.construct_before(block).is_some() {
            scope = outer.pop().unwrap_or_default();
        } else if let (Some(owner), Some(&around)) = (function.owner(region), outer.last()) {
            scope = match (function.kind(owner), function.region_index(region)) {
                (ConstructKind::If, _) => around,
                (ConstructKind::Switch, _) => Scope { in_switch: Some(owner), ..around },
                (ConstructKind::Loop, 0) => {
                    Scope { in_loop: Some(owner), in_switch: None, ..around }
                }
                (ConstructKind::Loop, _) => Scope { is_continuing: true, ..Scope::default() },
            };
        }
        check_exit(function, block, scope)
            .map_err(|cause| function.error(function.terminator(block), cause))?;
        if function.construct_after(block).is_some() {
            outer.push(scope);
        }
        if outer.len() > max_nesting {
            let cause = format_args!("constructs nest deeper than the limit of {max_nesting}");
            return Err(function.error(function.terminator(block), cause));
        }
    }
    Ok(())
}

fn check_exit(function: View<'_>, block: Block, scope: Scope) -> Check {
    let region = function.region_of(block);
    let owner = function.owner(region);
    let ends = |kind: ConstructKind| owner.filter(|&owner| function.kind(owner) == kind);
    match function.exit(block) {
        Exit::Construct(_) => Ok(()),
        Exit::End => ensure(owner.is_some(), "a function's body cannot just end"),
        Exit::Break(target) if scope.in_loop == Some(target) => Ok(()),
        Exit::Break(target) if scope.in_switch == Some(target) => Ok(()),
        Exit::Continue(target) if scope.in_loop == Some(target) => Ok(()),
        Exit::Fallthrough => {
            let cases = ends(ConstructKind::Switch).map_or(0, |s| function.regions(s).len());
            let has_next = function.region_index(region) + 1 < cases;
            ensure(has_next, "only the end of a case that has another after it can fall through")
        }
        Exit::RepeatIf(_) => {
            let is_latch = ends(ConstructKind::Loop).is_some() && scope.in_loop.is_none();
            ensure(is_latch, "only the end of a continuing region can repeat")
        }
        Exit::Break(_) | Exit::Continue(_) if scope.is_continuing && scope.in_loop.is_none() => {
            Err(LEAVES_CONTINUING.into())
        }
        Exit::Break(_) => Err("its target must be the innermost loop or switch".into()),
        Exit::Continue(_) => Err("its target must be the innermost loop".into()),
        _ => ensure(!scope.is_continuing, LEAVES_CONTINUING),
    }
}

const LEAVES_CONTINUING: &str = "a continuing region can be left only at its end";

/// Checks the terminator of `block`, whose operands have `types`.
pub(crate) fn check_terminator(function: View<'_>, block: Block, types: &[Type]) -> Check {
    let (globals, exit) = (function.globals(), function.exit(block));
    let terminates = function.op(function.terminator(block)) != Op::Exit;
    ensure(terminates == (exit == Exit::Terminate), "the op does not fit the block's exit")?;
    let operand = types.first().copied().unwrap_or(Type::VOID);
    let expect = |holds: bool, rule: &str| -> Check {
        if holds {
            Ok(())
        } else {
            Err(format!("{rule}, not {}", type_name(globals, operand)).into())
        }
    };
    let condition = || {
        let is_bool = globals.kind(operand) == TypeKind::Scalar(Scalar::Bool);
        expect(is_bool, "the condition must be a Boolean")
    };
    let nothing = || ensure(types.is_empty(), "it takes no operand");
    match exit {
        Exit::Construct(construct) => {
            check_hints(function, construct)?;
            match (function.kind(construct), globals.kind(operand)) {
                (ConstructKind::If, _) => condition(),
                (ConstructKind::Loop, _) => nothing(),
                (ConstructKind::Switch, TypeKind::Scalar(int @ Scalar::Int { .. })) => {
                    check_labels(function, construct, int)
                }
                (ConstructKind::Switch, _) => expect(false, "the selector must be an integer"),
            }
        }
        Exit::RepeatIf(_) => condition(),
        Exit::Return if operand != function.returns() => {
            let returns = type_name(globals, function.returns());
            expect(false, &format!("the function returns {returns}"))
        }
        Exit::Return | Exit::Terminate => Ok(()),
        _ => nothing(),
    }
}

fn check_hints(function: View<'_>, construct: Construct) -> Check {
    let slots: &[Slot] = match function.kind(construct) {
        _ if function.hints(construct) == [0] => return Ok(()),
        ConstructKind::Loop => &[Slot::One(SlotKind::Enum(EnumKind::LoopControl))],
        _ => &[Slot::One(SlotKind::Enum(EnumKind::SelectionControl))],
    };
    check_slots(slots, &[], function.hints(construct))
        .map_err(|cause| format!("hints: {cause}").into())
}

fn check_labels(function: View<'_>, switch: Construct, selector: Scalar) -> Check {
    let cases = || function.regions(switch).iter().map(|&case| function.labels(case));
    let defaults = cases().filter(|case| case.is_default).count();
    ensure(defaults == 1, "exactly one case must be the default")?;
    ensure(cases().all(|case| case.is_default || !case.values.is_empty()), "a case has no label")?;
    let mut values: SmallVec<[u64; 16]> = cases().flat_map(|case| &case.values).copied().collect();
    values.sort_unstable();
    if let Some(wide) = values.last().filter(|&&last| last > selector.mask()) {
        return Err(format!("label {wide} does not fit the selector").into());
    }
    match values.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => Err(format!("label {} appears twice", pair[0]).into()),
        None => Ok(()),
    }
}
