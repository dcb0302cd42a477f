//! What SPIR-V and Vulkan allow a pass to do. The specifications are read here and nowhere else, so
//! a pass holds only its idea and its price. What is not known is a "no".
//!
//! | to learn | ask |
//! |---|---|
//! | whether an instruction may go, merge, move or run without its guard | [`may_remove`], [`may_merge`], [`may_move`], [`may_speculate`] and their kin; a "no" is a [`Refusal`] |
//! | what it does to memory | [`effects`], [`MemoryAccess`], [`is_plain`] |
//! | whether two pointers may meet | [`Address::overlap`] |
//! | whether memory may change between two instructions | [`Timeline`], [`Obstacles`] |
//! | how freely its floats may change | [`FloatEnvironment`] |
//! | what a value of a type may go through | [`can_merge`], [`can_select`], [`can_compute`] |
//! | where the parts of a type lie | [`layout`] |
//! | what is seen from outside a module | [`interface`] |
//!
//! ```
//! use tepui_semantics::{Refusal, may_speculate};
//!
//! let module = tepui_ir::text::parse(
//!     "tir 1
//!      fn @f(%a: u32, %b: u32) {
//!        %third: u32 = UDiv %a, 3u32
//!        %ratio: u32 = UDiv %a, %b
//!      }",
//! )?;
//! let function = module.view(module.funcs().next().unwrap());
//! let verdicts: Vec<_> = function.all_insts().map(|inst| may_speculate(function, inst)).collect();
//! assert_eq!(verdicts[..2], [Ok(()), Err(Refusal::MayBeUndefined)]);
//! # Ok::<(), tepui_ir::Error>(())
//! ```

mod access;
mod address;
mod alias;
mod bytes;
mod calls;
mod clobber;
mod floats;
pub mod interface;
mod invariants;
mod invocations;
pub mod layout;
mod legality;
mod masks;
mod refusal;
mod timeline;
mod types;

pub use access::{MemoryAccess, PointerUse, communicates, effects, is_plain};
pub use address::{Address, tells_subgroup, traces_rays};
pub use alias::{Overlap, is_read_only, memory_of};
pub use bytes::ByteAddress;
pub use calls::{cannot_inline, must_inline};
pub use clobber::Obstacles;
pub use floats::{FloatEnvironment, Floats, is_float, keeps_range, may_fold};
pub use invocations::{
    is_promised_uniform, is_reduction, is_same_for_all, may_regroup, may_share_calls,
    needs_uniform, takes_any_index,
};
pub use legality::{
    follows_from_operands, may_anticipate, may_forward, may_join, may_merge, may_move, may_move_to,
    may_remove, may_repeat, may_specialize, may_speculate, may_undefine,
};
pub use masks::{make_volatile, narrow_alignment, split_copy};
pub use refusal::{Refusal, Verdict};
pub use timeline::Timeline;
pub use types::{MAX_PHI_EDGES, can_carry, can_compute, can_merge, can_select, takes_either_sign};
