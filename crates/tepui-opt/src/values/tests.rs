//! Random chains of composite ops and conversions, evaluated before and after each pass.

use fastrand::Rng;
use rustc_hash::FxHashMap;
use tepui_ir::eval::{Datum, EvalError, evaluate};
use tepui_ir::spv::Capability;
use tepui_ir::{Builder, Def, Func, Header, Inst, Module, Op, Scalar, Type, Value, View, text};

use crate::{Options, pass};

/// The result of a function of one block.
pub(super) fn run(function: View<'_>, arguments: &[Datum]) -> Result<Datum, EvalError> {
    let mut values: FxHashMap<Inst, Datum> =
        function.params().iter().copied().zip(arguments.iter().cloned()).collect();
    for inst in function.insts(function.entry()) {
        let datum = |&value: &Value| match value.as_inst() {
            Some(inst) => values[&inst].clone(),
            None => Datum::from_constant(function.globals(), value).unwrap(),
        };
        let operands: Vec<Datum> = function.operands(inst).iter().map(datum).collect();
        if function.op(inst) == Op::Exit {
            return Ok(operands[0].clone());
        }
        let result = match evaluate(function.globals(), function.def(inst), &operands) {
            Err(EvalError::UndefinedValue) => {
                Datum::undefined(function.globals(), function.ty(inst)).unwrap()
            }
            result => result?,
        };
        values.insert(inst, result);
    }
    unreachable!("a block has a terminator")
}

/// Whether `after` is one of the values that `before` allows.
pub(super) fn agrees(before: &Datum, after: &Datum, is_exact: bool) -> bool {
    let Some((scalar, _)) = before.shape() else {
        let mut columns =
            (0..before.member_count()).filter_map(|at| before.member(at).zip(after.member(at)));
        return columns.all(|(before, after)| agrees(&before, &after, is_exact));
    };
    let float = |bits| Datum::scalar(scalar, bits).to_f64();
    before.components().zip(after.components()).all(|pair| match pair {
        (None, _) => true,
        (_, None) => false,
        (Some(a), Some(b)) => match float(a).zip(float(b)) {
            Some((x, y)) if is_exact => a == b || x.is_nan() && y.is_nan(),
            Some((x, y)) => {
                let tolerance = if scalar.bits() == 16 { 4e-3 } else { 1e-6 };
                !x.is_finite() || (x - y).abs() <= tolerance * x.abs().max(1.0)
            }
            None => a == b,
        },
    })
}

struct Chains<'a> {
    b: Builder<'a>,
    rng: Rng,
    scalar: Type,
}

impl Chains<'_> {
    fn vector(&mut self, count: u32) -> Type {
        self.b.globals_mut().vector_type(self.scalar, count)
    }

    /// A value of `ty`, which is made of `u32`s, that takes up to `depth` steps.
    fn value(&mut self, ty: Type, depth: u32) -> Value {
        let insts = self.b.params().iter().copied().chain(self.b.insts(self.b.entry()));
        let known: Vec<Inst> = insts.filter(|&inst| self.b.ty(inst) == ty).collect();
        let (shape, count) = (self.b.globals().shape(ty), self.b.globals().member_count(ty));
        let next = depth.saturating_sub(1);
        match (if depth == 0 { self.rng.u8(..8) } else { self.rng.u8(6..24) }, shape, count) {
            (0, Some(_), _) => self.b.globals_mut().constant(ty, self.rng.u64(..5)),
            (1, ..) if self.rng.bool() => self.b.globals_mut().undef(ty),
            (8..=10, _, Some(count)) => {
                let index = self.rng.u32(..count);
                let member = self.b.globals().member(ty, index).unwrap();
                let (whole, part) = (self.value(ty, next), self.value(member, next));
                self.b.insert_part(whole, &[index], part)
            }
            (11..=15, _, Some(count)) => {
                let (mut parts, mut at) = (Vec::new(), 0);
                while at < count {
                    let width = self.rng.u32(1..=(count - at).min(count - 1));
                    let (part, width) = match shape.filter(|_| self.rng.bool()) {
                        Some(_) => (self.vector(width), width),
                        None => (self.b.globals().member(ty, at).unwrap(), 1),
                    };
                    parts.push(self.value(part, next));
                    at += width;
                }
                self.b.construct(ty, &parts)
            }
            (16..=18, Some(_), Some(count)) => {
                let widths = [self.rng.u32(2..=4), self.rng.u32(2..=4)];
                let sources = widths.map(|width| {
                    let ty = self.vector(width);
                    self.value(ty, next)
                });
                let picks: Vec<u32> =
                    (0..count).map(|_| self.rng.u32(..widths[0] + widths[1])).collect();
                self.b.emit_def(Def::new(Op::VectorShuffle, ty, &sources).with_literals(&picks))
            }
            (19 | 20, Some(_), _) => {
                let operands = [self.value(ty, next), self.value(ty, next)];
                self.b.emit([Op::IAdd, Op::IMul][self.rng.usize(..2)], ty, &operands)
            }
            (21, Some((_, count)), _) => self.converted(ty, count, next),
            (8.., ..) if depth > 0 => self.extracted(ty, next).unwrap_or_else(|| known[0].into()),
            _ => known[self.rng.usize(..known.len())].into(),
        }
    }

    fn extracted(&mut self, ty: Type, depth: u32) -> Option<Value> {
        let globals = self.b.globals();
        let wholes = self.b.params().iter().map(|&param| self.b.ty(param));
        let places: Vec<(Type, u32)> = wholes
            .flat_map(|whole| {
                (0..globals.member_count(whole).unwrap_or(0)).map(move |at| (whole, at))
            })
            .filter(|&(whole, at)| globals.member(whole, at) == Some(ty))
            .collect();
        let (whole, index) = self.rng.choice(places)?;
        let whole = self.value(whole, depth);
        Some(self.b.extract(whole, &[index]))
    }

    /// A value that has been through other widths and signs.
    fn converted(&mut self, ty: Type, count: u32, depth: u32) -> Value {
        let mut value = self.value(ty, depth);
        for is_last in [false, false, true] {
            let (bits, signed) =
                if is_last { (32, false) } else { (8 << self.rng.u8(..4), self.rng.bool()) };
            let element = self.b.globals_mut().scalar_type(Scalar::Int { bits, signed });
            let to = self.b.globals_mut().vector_type(element, count);
            let op = match self.b.globals().shape(self.b.ty(value)).unwrap().0.bits() {
                from if from == bits.into() => Op::Bitcast,
                _ if signed || self.rng.bool() => Op::SConvert,
                _ => Op::UConvert,
            };
            value = self.b.emit(op, to, &[value]);
        }
        value
    }
}

fn chains(seed: u64) -> (Module, Func) {
    let mut header = Header::default();
    header.capabilities.extend([Capability::Int8, Capability::Int16, Capability::Int64]);
    let mut module = Module::new(header);
    let globals = module.globals_mut();
    let scalar = globals.scalar_type(Scalar::U32);
    let mut types = [1, 2, 3, 4].map(|count| globals.vector_type(scalar, count)).to_vec();
    types.push(globals.array_type(types[1], 2));
    types.push(globals.struct_type(&[types[4], scalar, types[2]]));
    let mut rng = Rng::with_seed(seed);
    let returns = types[rng.usize(..types.len())];
    let func = module.add_function(&types, returns);
    let mut chains = Chains { b: module.edit(func).into_builder(), rng, scalar };
    let result = chains.value(returns, 5);
    chains.b.ret(Some(result));
    (module, func)
}

fn random(function: View<'_>, ty: Type, rng: &mut Rng) -> Datum {
    let globals = function.globals();
    let Some(count) = globals.member_count(ty) else {
        return Datum::scalar(Scalar::U32, rng.u64(..));
    };
    let members = (0..count).map(|at| random(function, globals.member(ty, at).unwrap(), rng));
    Datum::composite(globals, ty, members).unwrap()
}

/// `TEPUI_SEED` picks other chains.
#[test]
fn chains_keep_their_values_never_grow_and_settle() {
    let first = std::env::var("TEPUI_SEED").map_or(0, |seed| seed.parse::<u64>().unwrap() << 32);
    let options = Options::default();
    for seed in first..first + 1000 {
        let ((mut module, func), mut rng) = (chains(seed), Rng::with_seed(seed));
        let view = module.view(func);
        let arguments: Vec<Datum> =
            view.params().iter().map(|&p| random(view, view.ty(p), &mut rng)).collect();
        let expected = run(view, &arguments).unwrap();
        for name in &["dead-components", "simplify", "dead-components", "combine"][rng.usize(..2)..]
        {
            let before = module.clone();
            pass(name, &options).unwrap().run(&mut module).unwrap();
            let is_right = tepui_verify::verify(&module).is_ok()
                && module.size() <= before.size()
                && run(module.view(func), &arguments)
                    .is_ok_and(|found| agrees(&expected, &found, true));
            assert!(
                is_right,
                "{name}, seed {seed}:\n{}\n{}",
                text::print(&before),
                text::print(&module)
            );
        }
        let combine = pass("simplify", &options).unwrap().then(&pass("combine", &options).unwrap());
        let settles = (0..4).any(|_| !combine.run(&mut module).unwrap().changed);
        assert!(settles, "seed {seed} never settles:\n{}", text::print(&module));
    }
}
