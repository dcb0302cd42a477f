//! The models beside constant evaluation, which folding and the interpreter use.

use tepui_ir::eval::{Datum, EvalError, evaluate_scalar};
use tepui_ir::{Class, Op, Scalar};
use tepui_rules::Rules;

use crate::query::{Component, fill};
use crate::smt::literal;
use crate::solver::{Answer, Solver};

fn edges(scalar: Scalar) -> Vec<u64> {
    let (mask, width) = (scalar.mask(), scalar.bits().into());
    let floats = [0.0, -0.0, 1.0, -0.75, 2.5, -128.5, 256.0, 1e-7, 3e9, f64::INFINITY, f64::NAN];
    match scalar.class() {
        Class::Bool => vec![0, 1],
        Class::Int => vec![0, 1, 3, 6, width - 1, width, mask / 2, mask / 2 + 1, mask - 4, mask],
        _ => floats.map(|value| Datum::float(scalar, value).bits().unwrap()).into(),
    }
}

/// A formula that says that the model of `op` gives what evaluation does.
fn agreement(op: Op, types: &[Scalar], result: Scalar, bits: &[u64]) -> Option<String> {
    let model = super::op(op, types, result)?;
    let known = |(&ty, &bits)| Component { value: literal(ty, bits), is_undefined: "false".into() };
    let operands: Vec<_> = types.iter().zip(bits).map(known).collect();
    let [traps, is_undefined] =
        [model.traps, model.is_undefined].map(|formula| formula.unwrap_or_else(|| "false".into()));
    let claim = match evaluate_scalar(op, types[0], result, bits) {
        Ok(bits) => {
            let value = literal(result, bits);
            let values = format!("{} {}", model.value, model.by_quotient.unwrap_or_default());
            format!("(and (not {traps}) (not {is_undefined}) (= {values} {value}))")
        }
        Err(EvalError::UndefinedValue) => format!("(and (not {traps}) {is_undefined})"),
        Err(EvalError::UndefinedBehavior) => traps,
        Err(error) => panic!("{op:?}: {error}"),
    };
    Some(fill(&claim, &operands))
}

#[test]
fn every_model_agrees_with_evaluation() {
    let (mut solver, mut modelled) = (Solver::new("z3".into(), 100_000_000), 0);
    let mut rng = fastrand::Rng::with_seed(1);
    for op in Op::all() {
        // The rule only serves to find the classes of operands and result.
        let rule = ["a", "a, b", "a, b, c", "a, b, c, d"].into_iter().find_map(|operands| {
            Rules::parse(&format!("{op:?}({operands}) => 0")).ok()?.rules.pop()
        });
        let Some(rule) = rule else { continue };
        let Ok(choices) = crate::types::choices(&rule) else { continue };
        let claims = (0..120).map(|_| {
            let sorts = rng.choice(&choices)?;
            let types: Vec<_> = rule.pattern.operands.iter().map(|term| sorts[term.sort]).collect();
            let bits: Vec<_> = types.iter().filter_map(|&ty| rng.choice(edges(ty))).collect();
            agreement(op, &types, sorts[rule.pattern.sort], &bits)
        });
        let claims: Vec<_> = claims.flatten().collect();
        if !claims.is_empty() {
            let answer = solver.check(&format!("(assert (not (and {})))", claims.join(" ")), &[]);
            assert_eq!(answer.unwrap(), Answer::Impossible, "{op:?}");
            modelled += 1;
        }
    }
    assert!(modelled > 80, "{modelled}");
}
