//! What a backend asks about code that is out of SSA.

use tepui_ir::{Inst, Op, Props, Table, Value, View};
use tepui_semantics::is_promised_uniform;

/// The registers of a function: its local variables that have no initializer, and are only loaded
/// and stored, whole and without memory operands. A target that lacks
/// [phis](crate::Feature::Phis) gets them in their place.
///
/// Give each [holder](Self::holder) a machine register, and most of their loads and stores
/// [need no code](Self::needs_no_code). The others are [moves](Self::as_move). An instruction's
/// result may have the same holder as an operand, so read all operands before writing it. The
/// operands of a pointer are never held in a register, so they may be read where it is used.
///
/// ```
/// use tepui_lower::{Feature, Registers, Target, lower};
///
/// let mut module = tepui_ir::text::parse(
///     "tir 1
///      fn @double_above(%start: u32, %limit: u32) -> u32 {
///        loop {
///          %value: u32 = Phi entry: %start, back: %twice
///          %twice: u32 = IAdd %value, %value
///          %is_above: bool = UGreaterThan %twice, %limit
///        } continuing { repeat unless %is_above }
///        return %twice
///      }",
/// )?;
/// lower(&mut module, &Target::scalar().without([Feature::Phis]))?;
///
/// let function = module.view(module.funcs().next().unwrap());
/// let registers = Registers::of(function);
/// let insts = function.blocks().flat_map(|block| function.function().insts(block));
/// let moves: Vec<_> = insts.filter_map(|inst| registers.as_move(inst)).collect();
/// let [(to, from)] = moves[..] else { panic!("only the start has to be moved") };
/// assert!(registers.contains(to) && from == function.params()[0].into());
/// # Ok::<(), tepui_ir::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Registers {
    /// A register is its own.
    holders: Table<Inst, Option<Inst>>,
    /// For each load and store of a register, where to and from what.
    accesses: Table<Inst, Option<(Value, Value)>>,
    is_uniform: Table<Inst, bool>,
}

impl Registers {
    /// The registers of `function`, in time linear in it.
    pub fn of(function: View<'_>) -> Self {
        let mut found =
            Self { holders: Table::new(), accesses: Table::new(), is_uniform: Table::new() };
        for inst in function.insts(function.entry()).filter(|&inst| is_register(function, inst)) {
            found.holders[inst] = Some(inst);
            let mut loads = function
                .uses(inst)
                .map(|used| used.user)
                .filter(|&user| function.op(user) == Op::Load)
                .peekable();
            found.is_uniform[inst] =
                loads.peek().is_some() && loads.all(|load| is_promised_uniform(function, load));
        }
        // The loads since the last instruction that is none, each with its register.
        let mut loads: Vec<(Inst, Inst)> = Vec::new();
        for inst in function.all_insts() {
            let pointer = function.operands(inst).first().filter(|&&first| found.contains(first));
            let register = pointer.and_then(|pointer| pointer.as_inst());
            if let Some(register) = register.filter(|_| function.op(inst) == Op::Load) {
                found.accesses[inst] = Some((inst.into(), register.into()));
                loads.push((inst, register));
                continue;
            }
            // A backend may read a pointer's indices only where the pointer is used.
            let is_address = function.props(inst).contains(Props::ADDRESS);
            for (load, register) in loads.drain(..) {
                if !is_address && function.uses(load).all(|used| used.user == inst) {
                    found.holders[load] = Some(register);
                }
            }
            let Some(register) = register else { continue };
            let stored = function.operands(inst)[1];
            found.accesses[inst] = Some((register.into(), stored));
            if let Some(last) = function.prev(inst).filter(|&last| stored == last.into())
                && function.only_use(last).is_some()
                && found.accesses[last].is_none()
                && !matches!(function.op(last), Op::Phi | Op::Variable)
            {
                found.holders[last] = Some(register);
            }
        }
        found
    }

    /// Whether `value` is the variable of a register.
    pub fn contains(&self, value: impl Into<Value>) -> bool {
        value.into().as_inst().is_some_and(|inst| self.holders[inst] == Some(inst))
    }

    /// Whether `value` is the variable of a register that a whole subgroup can share. Only uniform values are stored
    /// in it, and its loads are decorated `Uniform`.
    pub fn is_uniform(&self, value: impl Into<Value>) -> bool {
        value.into().as_inst().is_some_and(|inst| self.is_uniform[inst])
    }

    /// The register that `value` can be computed into and read from, or else `value` itself.
    pub fn holder(&self, value: impl Into<Value>) -> Value {
        let value = value.into();
        value.as_inst().and_then(|inst| self.holders[inst]).map_or(value, Value::from)
    }

    /// Whether `inst` declares a register, or is a load or a store between equal holders.
    pub fn needs_no_code(&self, inst: Inst) -> bool {
        self.contains(inst) || self.accesses[inst].is_some() && self.as_move(inst).is_none()
    }

    /// The holders that `inst` copies to and from, if it is a load or a store of a register and
    /// they differ. The second may be a constant.
    pub fn as_move(&self, inst: Inst) -> Option<(Value, Value)> {
        let (to, from) = self.accesses[inst]?;
        Some((self.holder(to), self.holder(from))).filter(|(to, from)| to != from)
    }
}

fn is_register(function: View<'_>, inst: Inst) -> bool {
    function.op(inst) == Op::Variable
        && function.operands(inst).is_empty()
        && function.uses(inst).all(|used| {
            matches!(function.op(used.user), Op::Load | Op::Store)
                && used.index == 0
                && function.literals(used.user).is_empty()
        })
}
