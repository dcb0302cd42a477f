//! Floating-point ops on whole vectors and matrices.

use smallvec::SmallVec;

use super::EvalError::{NoModel, UndefinedValue};
use super::{Datum, Result, defined_if, float, lanewise};
use crate::{Def, Globals, Op, Scalar};

type Vector = SmallVec<[f64; 4]>;
/// Columns.
type Matrix = SmallVec<[Vector; 4]>;

pub(super) fn evaluate(_: &Globals, def: Def<'_>, operands: &[Datum]) -> Result<Datum> {
    let first = operands.first().ok_or(NoModel)?;
    let shape = first.shape().or_else(|| first.member(0)?.shape());
    let Some(shape @ (scalar @ Scalar::Float { .. }, _)) = shape else { return Err(NoModel) };
    let real = Real(scalar);
    let each_column = |matrix: &Datum, map: &dyn Fn(Datum) -> Result<Datum>| {
        let columns = (0..matrix.member_count()).filter_map(|index| matrix.member(index));
        Ok(Datum::from_members(columns.map(map).collect::<Result<Vec<_>>>()?))
    };
    let result = match (def.op, operands) {
        (Op::VectorTimesScalar, [_, _]) => return lanewise(Op::FMul, shape, operands),
        (Op::MatrixTimesScalar, [m, s]) => {
            return each_column(m, &|column| lanewise(Op::FMul, shape, &[column, s.clone()]));
        }
        (Op::OuterProduct, [a, b]) => {
            return each_column(b, &|factor| lanewise(Op::FMul, shape, &[a.clone(), factor]));
        }
        (Op::MatrixTimesMatrix, [a, b]) => {
            let rows = transpose(&matrix(a)?);
            return each_column(b, &|column| real.datum(&real.dots(&rows, &vector(&column)?)));
        }
        (Op::Transpose, [m]) => return real.matrix_datum(&transpose(&matrix(m)?)),
        (Op::MatrixInverse, [m]) => return real.matrix_datum(&real.inverse(&square(m)?)?),
        (Op::Determinant, [m]) => one(real.determinant(&square(m)?)),
        (Op::MatrixTimesVector, [m, v]) => real.dots(&transpose(&matrix(m)?), &vector(v)?),
        (Op::VectorTimesMatrix, [v, m]) => real.dots(&matrix(m)?, &vector(v)?),
        (Op::Dot, [a, b]) => one(real.dot(&vector(a)?, &vector(b)?)),
        (Op::Length, [a]) => one(real.length(&vector(a)?)),
        (Op::Distance, [a, b]) => one(real.length(&real.minus(&vector(a)?, 1.0, &vector(b)?))),
        (Op::Normalize, [a]) => {
            let a = vector(a)?;
            let length = real.length(&a);
            defined_if(length != 0.0, a.iter().map(|x| x / length).collect())?
        }
        (Op::Cross, [a, b]) if a.member_count() == 3 && b.member_count() == 3 => {
            let (a, b) = (vector(a)?, vector(b)?);
            let term = |i: usize, j: usize| real.round(a[i % 3] * b[j % 3]);
            (0..3).map(|i| term(i + 1, i + 2) - term(i + 2, i + 1)).collect()
        }
        (Op::FaceForward, [normal, incident, reference]) => {
            let faces = real.dot(&vector(reference)?, &vector(incident)?) < 0.0;
            vector(normal)?.iter().map(|&x| if faces { x } else { -x }).collect()
        }
        (Op::Reflect, [incident, normal]) => {
            let (incident, normal) = (vector(incident)?, vector(normal)?);
            real.minus(&incident, real.round(2.0 * real.dot(&normal, &incident)), &normal)
        }
        (Op::Refract, [incident, normal, eta]) => {
            real.refract(&vector(incident)?, &vector(normal)?, vector(eta)?[0])
        }
        _ => return Err(NoModel),
    };
    real.datum(&result)
}

fn one(value: f64) -> Vector {
    Vector::from_slice(&[value])
}

fn vector(datum: &Datum) -> Result<Vector> {
    let (scalar, _) = datum.shape().ok_or(NoModel)?;
    datum.components().map(|bits| Ok(float::decode(scalar, bits.ok_or(UndefinedValue)?))).collect()
}

fn matrix(datum: &Datum) -> Result<Matrix> {
    defined_if(datum.shape().is_none() && datum.member_count() > 0, ()).or(Err(NoModel))?;
    (0..datum.member_count()).map(|index| vector(&datum.member(index).ok_or(NoModel)?)).collect()
}

fn square(datum: &Datum) -> Result<Matrix> {
    let m = matrix(datum)?;
    if m.iter().all(|column| column.len() == m.len()) { Ok(m) } else { Err(NoModel) }
}

fn transpose(m: &[Vector]) -> Matrix {
    let row = |row| m.iter().filter_map(|column| column.get(row).copied()).collect();
    (0..m[0].len()).map(row).collect()
}

/// Arithmetic at the precision of one type.
#[derive(Clone, Copy)]
struct Real(Scalar);

impl Real {
    fn round(self, value: f64) -> f64 {
        float::round(self.0, value)
    }

    fn datum(self, vector: &[f64]) -> Result<Datum> {
        let components = vector.iter().map(|&x| Some(float::encode(self.0, x)));
        Datum::from_components(self.0, components).ok_or(NoModel)
    }

    fn matrix_datum(self, m: &[Vector]) -> Result<Datum> {
        let columns = m.iter().map(|column| self.datum(column));
        Ok(Datum::from_members(columns.collect::<Result<Vec<_>>>()?))
    }

    fn sum(self, terms: impl Iterator<Item = f64>) -> f64 {
        terms.map(|term| self.round(term)).fold(-0.0, |sum, term| self.round(sum + term))
    }

    fn dot(self, a: &[f64], b: &[f64]) -> f64 {
        self.sum(a.iter().zip(b).map(|(x, y)| x * y))
    }

    fn dots(self, rows: &[Vector], v: &[f64]) -> Vector {
        rows.iter().map(|row| self.dot(row, v)).collect()
    }

    fn length(self, a: &[f64]) -> f64 {
        self.round(libm::sqrt(self.dot(a, a)))
    }

    /// `a - factor * b`
    fn minus(self, a: &[f64], factor: f64, b: &[f64]) -> Vector {
        a.iter().zip(b).map(|(x, y)| self.round(x - self.round(factor * y))).collect()
    }

    fn refract(self, incident: &[f64], normal: &[f64], eta: f64) -> Vector {
        let round = |value| self.round(value);
        let cosine = self.dot(normal, incident);
        let k = round(1.0 - round(round(eta * eta) * round(1.0 - round(cosine * cosine))));
        if k < 0.0 {
            return Vector::from_elem(0.0, incident.len());
        }
        let scaled: Vector = incident.iter().map(|x| round(eta * x)).collect();
        self.minus(&scaled, round(round(eta * cosine) + round(libm::sqrt(k))), normal)
    }

    fn cofactor(self, m: &[Vector], column: usize, row: usize) -> f64 {
        let mut minor: Matrix = m.iter().cloned().collect();
        minor.remove(column);
        minor.iter_mut().for_each(|column| _ = column.remove(row));
        self.determinant(&minor) * if (column + row).is_multiple_of(2) { 1.0 } else { -1.0 }
    }

    fn determinant(self, m: &[Vector]) -> f64 {
        match m.len() {
            0 => 1.0,
            size => self.sum((0..size).map(|column| m[column][0] * self.cofactor(m, column, 0))),
        }
    }

    fn inverse(self, m: &[Vector]) -> Result<Matrix> {
        let determinant = self.determinant(m);
        let column = |j| (0..m.len()).map(|i| self.cofactor(m, i, j) / determinant).collect();
        defined_if(determinant != 0.0, (0..m.len()).map(column).collect())
    }
}
