//! Matrices to their columns.
//!
//! ```text
//! m = load p              =>     a = load p.0; b = load p.1
//! w = m * v                      w = a * v.x + b * v.y
//! ```
//!
//! Sums are taken in the order that evaluation takes them, so results keep their bits.

use tepui_ir::Flags;
use tepui_ir::{Builder, Inst, Op, Type, TypeKind, Value, View};

use crate::aggregates::{move_members, moved_type};
use crate::calc::{calc, reduce};
use crate::lowering::{Attempt, Lowering, Old, Short};
use crate::parts::{members, vector};

/// The ops that compute with matrices.
pub(crate) const ARITHMETIC: [Op; 8] = [
    Op::MatrixTimesScalar,
    Op::MatrixTimesVector,
    Op::VectorTimesMatrix,
    Op::MatrixTimesMatrix,
    Op::OuterProduct,
    Op::Transpose,
    Op::Determinant,
    Op::MatrixInverse,
];

pub(crate) struct Matrices;

impl Lowering for Matrices {
    fn name(&self) -> &'static str {
        "lower-matrices"
    }

    fn wants(&self, function: View<'_>, inst: Inst) -> bool {
        let kind = |ty| function.globals().kind(ty);
        match moved_type(function, inst) {
            Some(ty) => matches!(kind(ty), TypeKind::Matrix { .. }),
            None => {
                ARITHMETIC.contains(&function.op(inst))
                    && !matches!(kind(function.ty(inst)), TypeKind::CooperativeMatrix { .. })
            }
        }
    }

    fn rewrite(&self, b: &mut Builder<'_>, old: &Old) -> Attempt<Option<Value>> {
        if ARITHMETIC.contains(&old.op) {
            let flags = b.flags(old.inst) - Flags::PROMISES;
            expand(&mut b.before(old.inst).with_flags(flags), old).map(Some)
        } else {
            move_members(b, old)
        }
    }
}

/// One of the [`ARITHMETIC`] ops, on columns.
pub(crate) fn expand(b: &mut Builder<'_>, old: &Old) -> Attempt<Value> {
    let part = b.globals().member(old.ty, 0).unwrap_or(Type::VOID);
    let scale = |b: &mut Builder<'_>, v, by| b.binary(Op::VectorTimesScalar, v, by);
    let parts: Short<Value> = match (old.op, &*old.operands) {
        (Op::MatrixTimesScalar, &[m, s]) => {
            members(b, m)?.iter().map(|&c| scale(b, c, s)).collect()
        }
        (Op::OuterProduct, &[u, v]) => members(b, v)?.iter().map(|&s| scale(b, u, s)).collect(),
        (Op::MatrixTimesVector, &[m, v]) => {
            let pairs = members(b, m)?.into_iter().zip(members(b, v)?);
            let terms: Short<Value> = pairs.map(|(column, by)| scale(b, column, by)).collect();
            return Ok(reduce(b, Op::FAdd, &terms));
        }
        (Op::VectorTimesMatrix, &[v, m]) => {
            members(b, m)?.iter().map(|&column| b.emit(Op::Dot, part, &[column, v])).collect()
        }
        (Op::MatrixTimesMatrix, &[m, n]) => {
            members(b, n)?.iter().map(|&c| b.emit(Op::MatrixTimesVector, part, &[m, c])).collect()
        }
        (Op::Transpose, &[m]) => {
            let cells = cells(b, m)?;
            let row = |at| cells.iter().map(|column| column[at]).collect::<Short<Value>>();
            (0..cells[0].len()).map(|at| vector(b, &row(at))).collect()
        }
        (Op::Determinant, &[m]) => return cells(b, m).map(|cells| determinant(b, &cells)),
        (Op::MatrixInverse, &[m]) => {
            let cells = cells(b, m)?;
            let determinant = determinant(b, &cells);
            let column = |row| {
                let cell = |at| calc!(b, FDiv({ cofactor(b, &cells, at, row) }, determinant));
                let column: Short<Value> = (0..cells.len()).map(cell).collect();
                vector(b, &column)
            };
            (0..cells.len()).map(column).collect()
        }
        _ => return Err("it cannot be lowered".into()),
    };
    Ok(b.construct(old.ty, &parts))
}

fn cells(b: &mut Builder<'_>, matrix: Value) -> Attempt<Vec<Short<Value>>> {
    let columns = members(b, matrix)?;
    if columns.len() > 4 {
        return Err("a matrix has at most four columns".into());
    }
    columns.into_iter().map(|column| members(b, column)).collect()
}

fn determinant(b: &mut Builder<'_>, cells: &[Short<Value>]) -> Value {
    if let [only] = cells {
        return only[0];
    }
    let term = |at: usize| calc!(b, FMul({ cells[at][0] }, { cofactor(b, cells, at, 0) }));
    let terms: Short<Value> = (0..cells.len()).map(term).collect();
    reduce(b, Op::FAdd, &terms)
}

fn cofactor(b: &mut Builder<'_>, cells: &[Short<Value>], column: usize, row: usize) -> Value {
    let mut minor = cells.to_vec();
    minor.remove(column);
    minor.iter_mut().for_each(|column| _ = column.remove(row));
    let value = determinant(b, &minor);
    if (column + row).is_multiple_of(2) { value } else { calc!(b, FNegate(value)) }
}
