//! The limits that every consumer of SPIR-V must take, and none need exceed (specification,
//! section 2.17, "Universal Limits"). `plan` looks after the nesting of constructs.

use tepui_ir::{Def, Error, Op};

pub(super) const ID_BOUND: Limit = Limit(4_194_303, "the id bound");
pub(super) const GLOBAL_VARIABLES: Limit = Limit(65_535, "the number of global variables");
pub(super) const LOCAL_VARIABLES: Limit = Limit(524_287, "the number of local variables");
pub(super) const PARAMETERS: Limit = Limit(255, "the number of parameters");
pub(super) const CASES: Limit = Limit(16_383, "the number of cases");
pub(super) const STRUCT_DEPTH: Limit = Limit(255, "the nesting of structs");
const MEMBERS: Limit = Limit(16_383, "the number of members");
const INDICES: Limit = Limit(255, "the number of indices");

/// No definition with this many operands and literals is past a limit.
pub(super) const SHORT: usize = INDICES.0;

pub(super) struct Limit(usize, &'static str);

impl Limit {
    #[inline]
    pub(super) fn check(&self, found: usize) -> Result<(), Error> {
        if found <= self.0 { Ok(()) } else { Err(self.exceeded(found)) }
    }

    #[cold]
    fn exceeded(&self, found: usize) -> Error {
        Error::new(format!("{} would be {found}, past SPIR-V's limit of {}", self.1, self.0))
    }
}

#[inline(always)]
pub(super) fn check_def(def: Def<'_>) -> Result<(), Error> {
    if def.operands.len() + def.literals.len() <= SHORT { Ok(()) } else { check_long(def) }
}

#[cold]
fn check_long(def: Def<'_>) -> Result<(), Error> {
    let after = |fixed: usize| def.operands.len().saturating_sub(fixed);
    match def.op {
        Op::TypeStruct => MEMBERS.check(after(0)),
        Op::TypeFunction | Op::FunctionCall => PARAMETERS.check(after(1)),
        Op::CompositeExtract | Op::CompositeInsert => INDICES.check(def.literals.len()),
        Op::AccessChain | Op::InBoundsAccessChain => INDICES.check(after(1)),
        Op::PtrAccessChain
        | Op::InBoundsPtrAccessChain
        | Op::UntypedAccessChainKHR
        | Op::UntypedInBoundsAccessChainKHR => INDICES.check(after(2)),
        Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => {
            INDICES.check(after(3))
        }
        _ => Ok(()),
    }
}
