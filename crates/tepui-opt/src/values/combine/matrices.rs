//! Matrix instructions for what is done column by column or element by element.

use tepui_ir::{Def, Flags, Inst, Op, Short, TypeKind, Value};

use crate::values::rewriter::{Changed, Rewriter};
use crate::values::vectors::extracted;

/// The matrix that `value` is extracted from, directly or by way of a column, and the path to it.
fn part(code: &Rewriter<'_, '_>, value: Value, user: Inst) -> Option<(Value, Short<u32>)> {
    let (mut whole, mut path) = (value, Short::new());
    while path.len() < 2 {
        let extract = code.source_with(Op::CompositeExtract, whole, user)?;
        path.insert_from_slice(0, code.literals(extract));
        whole = code.operands(extract)[0];
        if let TypeKind::Matrix { .. } = code.globals().kind(code.ty(whole)) {
            return Some((whole, path));
        }
    }
    None
}

/// Takes a row that is gathered element by element from the transpose, which all rows share.
pub(super) fn row(code: &mut Rewriter<'_, '_>, construct: Inst) -> Option<Changed> {
    let (ty, elements) = (code.ty(construct), code.operands(construct));
    let (matrix, path) = part(code, *elements.first()?, construct)?;
    let TypeKind::Matrix { column, count } = code.globals().kind(code.ty(matrix)) else {
        return None;
    };
    let &[0, row] = &path[..] else { return None };
    let is_in_row = |(at, &element): (u32, &Value)| {
        part(code, element, construct).is_some_and(|part| part.0 == matrix && *part.1 == [at, row])
            && element.as_inst().is_some_and(|extract| code.only_use(extract).is_some())
    };
    let is_row = elements.len() == count as usize
        && code.globals().shape(ty).is_some()
        && (0..).zip(elements).all(is_in_row);
    if !is_row || !code.policy.has(Op::Transpose) || !code.policy.has(Op::CompositeExtract) {
        return None;
    }
    let (rows, flags) = (code.globals().member_count(column)?, code.flags(construct));
    let transposed = code.globals_mut().matrix_type(ty, rows);
    let transposed = code.add(construct, Def::new(Op::Transpose, transposed, &[matrix]), flags);
    code.change(construct, Def::new(Op::CompositeExtract, ty, &[transposed]).with_literals(&[row]))
}

/// Takes a matrix whose columns are gathered from the same vectors, one component of each, as the
/// transpose of those vectors.
pub(super) fn transposed(code: &mut Rewriter<'_, '_>, construct: Inst) -> Option<Changed> {
    let (ty, columns) = (code.ty(construct), code.operands(construct));
    let TypeKind::Matrix { column, count } = code.globals().kind(ty) else { return None };
    let rows_of = |(at, &column): (u32, &Value)| {
        let column = code
            .source_with(Op::CompositeConstruct, column, construct)
            .filter(|&it| code.only_use(it).is_some())?;
        let row = |&element: &Value| {
            extracted(code, element, construct).filter(|pick| pick.1 == at).map(|pick| pick.0)
        };
        code.operands(column).iter().map(row).collect::<Option<Short<Value>>>()
    };
    let mut all = (0..).zip(columns).map(rows_of);
    let rows = all.next()??;
    let row_type = code.ty(rows[0]);
    let fits = code.globals().member_count(column) == Some(rows.len() as u32)
        && code.globals().member_count(row_type) == Some(count)
        && rows.iter().all(|&row| code.ty(row) == row_type);
    if !fits || !all.all(|other| other.as_ref() == Some(&rows)) || !code.policy.has(Op::Transpose) {
        return None;
    }
    let (flags, by_rows) =
        (code.flags(construct), code.globals_mut().matrix_type(row_type, rows.len() as u32));
    let by_rows = code.add(construct, Def::new(Op::CompositeConstruct, by_rows, &rows), flags);
    code.change(construct, Def::new(Op::Transpose, ty, &[by_rows]))
}

/// Scales a matrix at once, rather than each of its columns.
pub(super) fn scale(code: &mut Rewriter<'_, '_>, construct: Inst) -> Option<Changed> {
    let (ty, columns) = (code.ty(construct), code.operands(construct));
    let scaled = |at: usize| {
        let product = code.source_with(Op::VectorTimesScalar, *columns.get(at)?, construct)?;
        let &[column, factor] = code.operands(product) else { return None };
        let (matrix, path) = part(code, column, construct)?;
        let fits = *path == [at as u32]
            && code.ty(matrix) == ty
            && code.only_use(product).is_some()
            && code.block_of(product) == code.block_of(construct);
        fits.then_some(([matrix, factor], code.flags(product)))
    };
    let first @ (operands, flags) = scaled(0)?;
    if (1..columns.len()).any(|at| scaled(at) != Some(first)) {
        return None;
    }
    code.change(construct, Def::new(Op::MatrixTimesScalar, ty, &operands))?;
    let flags = flags | code.flags(construct) & Flags::NON_UNIFORM;
    code.set_flags(construct, flags);
    Some(Changed)
}
