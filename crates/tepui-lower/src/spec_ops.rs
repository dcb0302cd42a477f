//! The specialization-constant ops that fixing all constants leaves, to instructions. They ask for
//! what only a backend knows, such as the length of a cooperative matrix.
//!
//! ```text
//! @n = SpecConstantOp CooperativeMatrixLengthKHR, @type     =>     n = CooperativeMatrixLengthKHR @type
//! ```

use rustc_hash::FxHashMap;
use tepui_ir::{Def, Editor, Error, Inst, Op, OpSet, Value};
use tepui_pass::{Context, FunctionPass};

use crate::lowering::Short;

pub(crate) struct SpecOps;

impl FunctionPass for SpecOps {
    fn name(&self) -> &str {
        "lower-spec-ops"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        let is_pending =
            |function: &Editor<'_>, value: &Value| function.def(*value).op == Op::SpecConstantOp;
        let has_one = |&inst: &Inst| {
            function.op(inst) != Op::Variable
                && function.operands(inst).iter().any(|v| is_pending(function, v))
        };
        let users: Vec<Inst> = function.all_insts().filter(has_one).collect();
        let start =
            function.insts(function.entry()).find(|&inst| function.op(inst) != Op::Variable);
        let (start, mut made) = (start.expect("a block has a terminator"), FxHashMap::default());
        for user in users {
            let mut work = function.operands(user).to_vec();
            while let Some(value) = work.pop() {
                if !is_pending(function, &value) || made.contains_key(&value) {
                    continue;
                }
                let def = function.def(value);
                let is_missing = |v: &&Value| is_pending(function, v) && !made.contains_key(*v);
                if let Some(&missing) = def.operands.iter().find(is_missing) {
                    work.extend([value, missing]);
                    continue;
                }
                let op = Op::from_encoding(OpSet::Core, def.literals[0]);
                let op =
                    op.ok_or_else(|| function.view().error(user, "a constant has an unknown op"))?;
                let operands: Short<Value> =
                    def.operands.iter().map(|v| *made.get(v).unwrap_or(v)).collect();
                let (ty, literals) = (def.ty, Short::from_slice(&def.literals[1..]));
                let inst =
                    function.insert(start, Def::new(op, ty, &operands).with_literals(&literals));
                made.insert(value, Value::from(inst));
            }
            for index in 0..function.operands(user).len() {
                if let Some(&value) = made.get(&function.operands(user)[index]) {
                    function.set_operand(user, index, value);
                }
            }
        }
        Ok(())
    }
}
