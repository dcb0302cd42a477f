//! What the writer and the reader agree on.

use crate::{ConstructKind, Form};

pub(super) const MAGIC: &[u8] = b"\x89TIB";

/// The release, and a number that grows when the format changes between releases.
pub(super) const RELEASE: &str = concat!(env!("CARGO_PKG_VERSION"), "/1");

/// What a definition has besides its op, its type and its operands. The op stands above these bits.
pub(super) const HAS_LITERALS: u32 = 1;
pub(super) const HAS_METADATA: u32 = 2;
pub(super) const OP_SHIFT: u32 = 2;

/// What is said of a global.
pub(super) const IS_INTERNED: u32 = 1;
pub(super) const IS_DATA: u32 = 2;
pub(super) const IS_FUNCTION: u32 = 4;

pub(super) const FORMS: [Form; 3] = [Form::Plain, Form::LoopClosed, Form::LoopClosedVariants];
pub(super) const KINDS: [ConstructKind; 3] =
    [ConstructKind::If, ConstructKind::Loop, ConstructKind::Switch];

/// The exits. Those that enter a construct follow, in the order of [`KINDS`].
pub(super) const END: u32 = 0;
pub(super) const BREAK: u32 = 1;
pub(super) const CONTINUE: u32 = 2;
pub(super) const FALLTHROUGH: u32 = 3;
pub(super) const REPEAT_UNLESS: u32 = 4;
pub(super) const REPEAT_IF: u32 = 5;
pub(super) const RETURN: u32 = 6;
pub(super) const TERMINATE: u32 = 7;
pub(super) const UNREACHABLE: u32 = 8;
pub(super) const CONSTRUCT: u32 = 9;

/// The low bits of an operand. Above them is the number of a global, or the distance to an instruction.
pub(super) const GLOBAL: u64 = 0;
pub(super) const EARLIER: u64 = 1;
pub(super) const LATER: u64 = 3;
