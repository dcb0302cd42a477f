//! Points `InterpolateAt…` at an input, where a front end gave it a copy of one.
//!
//! ```text
//! var copy = load in.uv
//! InterpolateAtCentroid(copy.yx)      =>      InterpolateAtCentroid(in.uv).yx
//! ```
//!
//! It first takes the copy's value, so that the variable can be promoted.

use tepui_ir::spv::StorageClass;
use tepui_ir::{Def, Editor, Error, Inst, Op, Scalar, Value, View};
use tepui_pass::{Context, FunctionPass};

/// How many parts one operand may be put together from.
const MAX_PARTS: u32 = 64;

/// Whether `inst` interpolates anything but an input.
pub(super) fn is_untraced(function: View<'_>, inst: Inst) -> bool {
    matches!(
        function.op(inst),
        Op::InterpolateAtCentroid | Op::InterpolateAtSample | Op::InterpolateAtOffset
    ) && !is_input(function, function.operands(inst)[0])
}

fn is_input(function: View<'_>, pointer: Value) -> bool {
    function.globals().storage_class(function.ty(pointer)) == Some(StorageClass::Input)
}

fn untraced(function: View<'_>) -> Vec<Inst> {
    let insts = function.blocks().flat_map(|block| function.function().insts(block));
    insts.filter(|&inst| is_untraced(function, inst)).collect()
}

pub(super) fn load_copies(function: &mut Editor<'_>) {
    for inst in untraced(function.view()) {
        let operand = function.operands(inst)[0];
        if function.globals().pointee(function.ty(operand)).is_some() {
            let value = function.before(inst).load(operand);
            function.set_operand(inst, 0, value);
        }
    }
}

pub(crate) struct TraceInputs;

impl FunctionPass for TraceInputs {
    fn name(&self) -> &str {
        "trace-inputs"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        for inst in untraced(function.view()) {
            let mut open = vec![inst];
            for _ in 0..MAX_PARTS {
                let Some(inst) = open.pop() else { break };
                trace(function, inst, &mut open);
            }
        }
        Ok(())
    }
}

/// Takes one step from the operand of `inst` towards the inputs.
fn trace(function: &mut Editor<'_>, inst: Inst, open: &mut Vec<Inst>) {
    let (view, operand) = (function.view(), function.operands(inst)[0]);
    let def = view.def(operand);
    let (op, mut parts, literals) = (def.op, def.operands.to_vec(), def.literals.to_vec());
    let input_of = |value: Value| {
        let Def { op: Op::Load, operands: &[pointer], .. } = view.def(value) else { return None };
        is_input(view, pointer).then_some(pointer)
    };
    let is_shaped = |part: &Value| view.globals().shape(view.ty(*part)).is_some();
    match op {
        _ if def.ty != view.ty(inst) => {}
        // What is the same everywhere needs no interpolating.
        _ if operand.as_global().is_some() => function.replace(inst, operand),
        Op::Load => match input_of(operand) {
            Some(input) => function.set_operand(inst, 0, input),
            None => _ = choose_among_elements(function, operand),
        },
        Op::CompositeExtract
        | Op::CompositeInsert
        | Op::CompositeConstruct
        | Op::VectorShuffle
        | Op::Select
            if parts.iter().all(is_shaped) =>
        {
            let (own_op, mut operands) = (view.op(inst), view.operands(inst).to_vec());
            for part in &mut parts[usize::from(op == Op::Select)..] {
                operands[0] = *part;
                let ty = function.ty(*part);
                *part =
                    (*open.push_mut(function.insert(inst, Def::new(own_op, ty, &operands)))).into();
            }
            let ty = function.ty(inst);
            function.rewrite(inst, Def::new(op, ty, &parts).with_literals(&literals));
        }
        Op::CompositeExtract if let Some(whole) = input_of(parts[0]) => {
            let mut b = function.before(inst);
            let path: Vec<Value> = literals.iter().map(|&index| b.u32(index)).collect();
            let pointer = b.access(whole, &path);
            function.set_operand(inst, 0, pointer);
        }
        _ => {}
    }
}

/// Turns a `load` from a local array at an open index into a choice among its elements, which may
/// each be a copy of another input.
fn choose_among_elements(function: &mut Editor<'_>, load: Value) -> Option<()> {
    let (globals, chain) = (function.globals(), function.def(function.def(load).operands[0]));
    let (Op::AccessChain, &[root, ref indices @ ..]) = (chain.op, chain.operands) else {
        return None;
    };
    (globals.storage_class(chain.ty)? == StorageClass::Function).then_some(())?;
    let at = indices.iter().position(|&index| globals.bits(index).is_none())?;
    let member = |ty, &index: &Value| globals.member(ty, globals.bits(index)? as u32);
    let array = indices[..at].iter().try_fold(globals.pointee(function.ty(root))?, member)?;
    let count = globals.member_count(array).filter(|&count| count <= MAX_PARTS)?;
    let (width, mut path, index) =
        (globals.shape(function.ty(load))?.1, indices.to_vec(), indices[at]);

    let mut b = function.before(load.as_inst()?);
    let boolean = b.globals_mut().scalar_type(Scalar::Bool);
    let (index_type, mut chosen) = (b.ty(index), None);
    for element in 0..count {
        path[at] = b.globals_mut().constant(index_type, element.into());
        let pointer = b.access(root, &path);
        let value = b.load(pointer);
        chosen = Some(chosen.map_or(value, |earlier| {
            let mut is_meant = b.emit(Op::IEqual, boolean, &[index, path[at]]);
            // Before SPIR-V 1.4, a vector is chosen by a vector.
            if width > 1 {
                let ty = b.globals_mut().vector_type(boolean, width);
                is_meant = b.construct(ty, &vec![is_meant; width as usize]);
            }
            b.select(is_meant, value, earlier)
        }));
    }
    function.replace(load.as_inst()?, chosen?);
    Some(())
}
