//! Every built-in rule, applied to code made from its pattern and evaluated before and after.

use fastrand::Rng;
use rustc_hash::FxHashMap;
use tepui_facts::{FloatClasses, KnownInteger};
use tepui_ir::eval::{Datum, EvalError};
use tepui_ir::spv::Capability;
use tepui_ir::{
    Builder, Class, Func, Globals, Header, Module, Op, Scalar, Type, TypeRule, Value, View,
};
use tepui_rules::{Kind, Rule, Term, Test, encode};

use super::*;
use crate::ValueOptions;
use crate::values::policy::Policy;
use crate::values::tests::{agrees, run};

const BUILT_IN_TEXT: [&str; 3] =
    [include_str!("simplify.rules"), include_str!("known.rules"), include_str!("combine.rules")];
const WIDTHS: [(u8, u8); 4] = [(8, 16), (16, 16), (32, 32), (64, 64)];

/// Knows that the parameters have these values.
struct Arguments<'a>(&'a [Datum]);

impl Arguments<'_> {
    fn of(&self, function: View<'_>, value: Value) -> Datum {
        let at = function.params().iter().position(|&param| Some(param) == value.as_inst());
        let constant = || Datum::from_constant(function.globals(), value).unwrap();
        at.map_or_else(constant, |at| self.0[at].clone())
    }
}

impl Knowledge for Arguments<'_> {
    fn integer(&self, function: View<'_>, value: Value, _: Inst) -> Option<KnownInteger> {
        KnownInteger::of(&self.of(function, value))
    }

    fn float(&self, function: View<'_>, value: Value) -> FloatClasses {
        FloatClasses::of(&self.of(function, value))
    }

    fn is_uniform(&self, _: View<'_>, value: Value, _: Inst) -> bool {
        value.as_global().is_some()
    }
}

/// Picks types and values for one instance of a pattern.
struct Instance<'a> {
    rng: &'a mut Rng,
    widths: (u8, u8),
    /// Whether floats are to be small multiples of a quarter, on which rounding hardly tells.
    is_tame: bool,
    /// The class of each of the rule's sorts, if known.
    sorts: &'a [Option<Class>],
    variables: FxHashMap<u8, Value>,
    made: Vec<(Term, Value)>,
}

impl Instance<'_> {
    fn bits(&mut self, scalar: Scalar) -> u64 {
        let (mask, rng) = (scalar.mask(), &mut *self.rng);
        let float = |value: f64| Datum::float(scalar, value).bits().unwrap();
        let edges = [0.0, -0.0, 1.0, -1.0, 0.5, 2.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
        mask & match (scalar.class(), rng.u8(..5)) {
            (Class::Float, _) if self.is_tame => float(f64::from(rng.i8(-12..=12)) / 4.0),
            (Class::Float, 0..=2) => float(edges[rng.usize(..edges.len())]),
            (_, 0) => [0, 1, mask, mask / 2, mask / 2 + 1][rng.usize(..5)],
            (_, 1) => 1 << rng.u32(..scalar.bits()),
            (_, 2) => rng.u64(..4),
            (_, 3) => rng.u64(..u64::from(scalar.bits())),
            _ => rng.u64(..),
        }
    }

    fn datum(&mut self, (scalar, count): (Scalar, u32)) -> Datum {
        let (first, is_splat) = (self.bits(scalar), self.rng.u8(..4) > 0);
        let bits = (0..count).map(|_| Some(if is_splat { first } else { self.bits(scalar) }));
        Datum::from_components(scalar, bits).unwrap()
    }

    fn argument(&mut self, globals: &Globals, ty: Type) -> Datum {
        let shape = column_shape(globals, ty);
        match globals.shape(ty) {
            Some(_) => self.datum(shape),
            None => Datum::from_members((0..shape.1).map(|_| self.datum(shape))),
        }
    }

    fn ty(&mut self, b: &mut Builder<'_>, class: Class, count: u32, signed: bool) -> Type {
        let element = b.globals_mut().scalar_type(match class {
            Class::Int => Scalar::Int { bits: self.widths.0, signed },
            Class::Float => Scalar::Float { bits: self.widths.1 },
            _ => Scalar::Bool,
        });
        b.globals_mut().vector_type(element, count)
    }

    /// Code that `term` matches.
    fn emit(&mut self, b: &mut Builder<'_>, term: &Term, ty: Type) -> Value {
        let shape @ (scalar, count) = column_shape(b.globals(), ty);
        match term.kind {
            Kind::Variable(at) | Kind::Constant(at) if self.variables.contains_key(&at) => {
                return self.variables[&at];
            }
            Kind::Variable(at) => {
                return *self.variables.entry(at).or_insert(b.add_param(ty).into());
            }
            Kind::Constant(at) => {
                let constant = self.datum(shape).to_constant(b.globals_mut(), ty).unwrap();
                return *self.variables.entry(at).or_insert(constant);
            }
            Kind::Number(n) => {
                let bits = encode(f64::from_bits(n), scalar).unwrap_or(0);
                return b.globals_mut().constant(ty, bits);
            }
            Kind::Width => return b.globals_mut().constant(ty, scalar.bits().into()),
            Kind::Apply { .. } | Kind::Test(_) => {}
        }
        if let Some((_, value)) = self.made.iter().find(|made| made.0 == *term) {
            return *value;
        }
        let op = term.kind.op().unwrap();
        let mut operands = Vec::new();
        for (at, operand) in term.operands.iter().enumerate() {
            let signed = self.rng.u8(..8) == 0;
            let ty = match (op, op.builtin().unwrap().rule(), at) {
                (Op::Select, _, 0) => self.ty(b, Class::Bool, count, false),
                (Op::VectorTimesScalar, _, 1) => self.ty(b, Class::Float, 1, false),
                (Op::MatrixTimesVector, _, 0) | (Op::VectorTimesMatrix, _, 1) => {
                    b.globals_mut().matrix_type(ty, count)
                }
                (Op::Dot | Op::Length, ..) => self.ty(b, Class::Float, 2, false),
                (Op::UDiv | Op::UMod | Op::BitReverse, ..) => ty,
                (_, TypeRule::Shift, 1) if signed => {
                    let scalar = if self.rng.bool() { Scalar::U32 } else { Scalar::I32 };
                    let element = b.globals_mut().scalar_type(scalar);
                    b.globals_mut().vector_type(element, count)
                }
                (
                    _,
                    TypeRule::Same(class) | TypeRule::Test(class) | TypeRule::Convert(class, _),
                    _,
                ) => self.ty(b, class, count, signed),
                _ => ty,
            };
            operands.push(self.emit(b, operand, ty));
        }
        let value = b.emit(op, ty, &operands);
        self.made.push((term.clone(), value));
        value
    }

    /// A function that returns what `rule` matches, unless the types picked do not fit.
    fn module(&mut self, rule: &Rule) -> Option<(Module, Func)> {
        let mut header = Header::default();
        header.capabilities.extend([Capability::Int8, Capability::Int16, Capability::Int64]);
        header.capabilities.extend([Capability::Float16, Capability::Float64]);
        let mut module = Module::new(header);
        let func = module.add_function(&[], Type::VOID);
        let mut b = module.edit(func).into_builder();
        let any = [Class::Bool, Class::Int, Class::Float][self.rng.usize(..3)];
        let class = self.sorts[rule.pattern.sort].unwrap_or(any);
        let (count, signed) = (self.rng.u32(1..=2), self.rng.u8(..8) == 0);
        let ty = self.ty(&mut b, class, count, signed);
        let is_matrix = rule.pattern.kind.op() == Some(Op::Transpose);
        let ty = if is_matrix { b.globals_mut().matrix_type(ty, count) } else { ty };
        let result = self.emit(&mut b, &rule.pattern, ty);
        b.set_returns(ty);
        b.ret(Some(result));
        tepui_verify::verify(&module).is_ok().then_some((module, func))
    }
}

/// The shape of a scalar, a vector or a matrix's columns.
fn column_shape(globals: &Globals, ty: Type) -> (Scalar, u32) {
    globals.shape(ty).or_else(|| globals.shape(globals.member(ty, 0)?)).unwrap()
}

/// Checks instances of a rule until enough have been compared at every width that it is for.
fn check(rule: &Rule, rng: &mut Rng) -> Result<(), String> {
    let (options, mut rules) = (ValueOptions::default(), RuleSet::default());
    rules.add(&rule.text).unwrap();
    let tests = || rule.conditions.iter().filter(|term| matches!(term.kind, Kind::Test(_)));
    let only_width = tests().find(|test| test.kind == Kind::Test(Test::Bits));
    let only_width = only_width.and_then(|test| test.operands[1].kind.number());
    for widths in WIDTHS.into_iter().filter(|w| only_width.is_none_or(|it| it == w.0.into())) {
        let (mut tries, mut instances) = (0, 0);
        while instances < if tests().count() == 0 { 4 } else { 12 } {
            tries += 1;
            if tries > 20_000 {
                return Err(format!("it hardly applies at {widths:?} bits"));
            }
            let ((variables, made), sorts) = (Default::default(), &rule.sorts[..]);
            let is_tame = !rule.is_exact;
            let mut instance = Instance { rng, widths, is_tame, sorts, variables, made };
            let Some((before, func)) = instance.module(rule) else { continue };
            let (mut after, old) = (before.clone(), before.view(func));
            // What a test has been told holds for just one set of arguments.
            let count = if old.params().is_empty() || tests().count() > 0 { 1 } else { 12 };
            let mut pick = || -> Vec<Datum> {
                old.params()
                    .iter()
                    .map(|&it| instance.argument(old.globals(), old.ty(it)))
                    .collect()
            };
            let first = pick();
            let root = old.prev(old.terminator(old.entry())).unwrap();
            let mut function = after.edit(func);
            let mut code = Rewriter::new(&mut function, Policy::new(&options));
            if rules.apply(&Arguments(&first), &mut code, root).is_none() {
                continue;
            }
            let text = || tepui_ir::text::print(&before) + &tepui_ir::text::print(&after);
            tepui_verify::verify(&after).map_err(|error| format!("{error}\n{}", text()))?;
            let mut is_compared = false;
            for arguments in [first].into_iter().chain(std::iter::repeat_with(pick)).take(count) {
                let expected = match run(old, &arguments) {
                    Err(EvalError::NoModel) => return Err(format!("no model\n{}", text())),
                    Err(_) => continue,
                    Ok(expected) => expected,
                };
                // An inexact rule may assume that there are no infinities and NaNs.
                let classes = FloatClasses::of(&expected);
                if is_tame && (classes.intersects(FloatClasses::INFINITE | FloatClasses::NAN)) {
                    continue;
                }
                let found = run(after.view(func), &arguments);
                if !found.as_ref().is_ok_and(|found| agrees(&expected, found, rule.is_exact)) {
                    return Err(format!("{arguments:?}: {expected:?}, then {found:?}\n{}", text()));
                }
                is_compared |= expected.is_defined();
            }
            instances += usize::from(is_compared);
        }
    }
    Ok(())
}

fn each_built_in(mut check: impl FnMut(&Rule) -> Result<(), String>) {
    let mut failures = Vec::new();
    for rule in BUILT_IN_TEXT.into_iter().flat_map(|text| Rules::parse(text).unwrap().rules) {
        failures.extend(check(&rule).err().map(|cause| format!("{}: {cause}", rule.text)));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

/// `TEPUI_SEED` picks other instances.
#[test]
fn both_sides_of_every_rule_agree() {
    let seed = std::env::var("TEPUI_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut rng = Rng::with_seed(seed);
    each_built_in(|rule| check(rule, &mut rng));
}

#[test]
fn wrong_rules_are_caught() {
    for text in [
        "FAdd(a, 0) => a",
        "FMul(a, 0) => 0",
        "UMod(a, b) => a if at_most(a, b)",
        "FAdd(FMul(a, b), c) ~> Fma(a, c, b)",
        "SDiv(a, 2) => ShiftRightArithmetic(a, 1)",
        "SLessThan(IAdd(a, 1), a) => false",
        "LogicalNot(FOrdLessThan(a, b)) => FOrdGreaterThanEqual(a, b)",
        "ShiftLeftLogical(ShiftLeftLogical(a, #b), #c) => ShiftLeftLogical(a, IAdd(b, c))",
    ] {
        let result = check(&Rules::parse(text).unwrap().rules[0], &mut Rng::with_seed(1));
        assert!(result.is_err_and(|cause| cause.contains("then")), "{text}");
    }
}

#[test]
fn no_rule_adds_instructions() {
    fn freed(pattern: &Term) -> usize {
        let dies = |term: &&Term| matches!(term.kind, Kind::Apply { must_die: true, .. });
        1 + pattern.operands.iter().filter(dies).map(freed).sum::<usize>()
    }
    fn added(term: &Term) -> usize {
        let is_new = !term.is_constant && term.kind.op().is_some();
        usize::from(is_new) + term.operands.iter().map(added).sum::<usize>()
    }
    each_built_in(|rule| match added(&rule.replacement) <= freed(&rule.pattern) {
        true => Ok(()),
        false => Err("it grows".into()),
    });
}

#[test]
fn the_tables_that_are_built_in_are_those_of_their_text() {
    for (text, built) in BUILT_IN_TEXT.into_iter().zip([&BUILT_IN, &KNOWING, &COMBINING]) {
        let mut rules = RuleSet::default();
        rules.add(text).unwrap();
        assert!(rules.0.to_rust() == built.0.to_rust());
    }
}
