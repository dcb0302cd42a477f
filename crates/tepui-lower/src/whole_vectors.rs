//! Keeps the vectors that some ops still need right beside those ops.
//!
//! ```text
//! v = load input                 v = load input; x = v.x; y = v.y
//! …                       =>     …
//! store output, v                w = vector(x, y); store output, w
//! ```
//!
//! Value numbering shares such vectors and lets them live long, so this comes after it.

use rustc_hash::FxHashMap;
use tepui_ir::{Editor, Error, Inst, Op, Value};
use tepui_pass::{Context, FunctionPass};

use crate::lowering::{Lowering, builder, remove_unused};
use crate::vectors::Vectors;

pub(crate) struct ConfineWideVectors(pub(crate) Vectors);

impl FunctionPass for ConfineWideVectors {
    fn name(&self) -> &str {
        "keep-vectors-beside"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        let is_wide = |function: &Editor<'_>, value: Value| {
            value.as_inst().filter(|_| self.0.is_wide(function.globals(), function.ty(value)))
        };
        let before = function.revision();
        let takes_wide = |&inst: &Inst| {
            function.operands(inst).iter().any(|&it| is_wide(function, it).is_some())
        };
        for inst in function.all_insts().filter(takes_wide).collect::<Vec<Inst>>() {
            let is_glue = function.op(inst) == Op::CompositeExtract
                || function.op(inst) == Op::CompositeConstruct
                    && is_wide(function, inst.into()).is_some();
            for index in (0..function.operands(inst).len()).filter(|_| !is_glue) {
                let Some(whole) = is_wide(function, function.operands(inst)[index]) else {
                    continue;
                };
                if function.op(whole) == Op::CompositeConstruct
                    && function.only_use(whole).is_some()
                    && function.operands(whole).iter().all(|&it| is_wide(function, it).is_none())
                    && function.op(inst) != Op::Phi
                {
                    function.move_before(whole, inst);
                    continue;
                }
                let (ty, mut b) = (function.ty(whole), builder(function, inst));
                let parts = self.0.take_apart(&mut b, whole.into());
                let parts = parts.map_err(|cause| b.view().error(inst, cause))?;
                let whole = b.construct(ty, &parts);
                function.set_operand(inst, index, whole);
            }
        }
        let mut known: FxHashMap<(Inst, u32), Inst> = FxHashMap::default();
        let extracts =
            function.all_insts().filter(|&inst| function.op(inst) == Op::CompositeExtract);
        for inst in extracts.collect::<Vec<Inst>>() {
            if let (Op::CompositeExtract, &[whole], &[index]) =
                (function.op(inst), function.operands(inst), function.literals(inst))
                && let Some(whole) = is_wide(function, whole)
                && let Some(after) = function.next(whole).filter(|&i| function.op(i) != Op::Phi)
                && function.op(whole) != Op::FunctionParameter
            {
                match *known.entry((whole, index)).or_insert(inst) {
                    first if first == inst => function.move_before(inst, after),
                    first => function.replace(inst, first.into()),
                }
            }
        }
        if function.revision() != before {
            remove_unused(function);
        }
        Ok(())
    }
}
