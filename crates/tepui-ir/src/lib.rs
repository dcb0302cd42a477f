//! Typed SSA over structured control flow.
//!
//! | what | holds |
//! |---|---|
//! | [`Module`] | [`Globals`], entry points and [`Function`]s |
//! | [`Globals`] | types, constants, global variables, annotations and declared ops |
//! | [`Function`] | a tree: a [`Region`] is a list of [`Block`]s with a [`Construct`] between each two |
//! | [`Block`] | phis, other instructions, and a terminator that takes the block's [`Exit`] |
//! | [`Inst`], [`Global`] | a [`Def`]: an [`Op`], a [`Type`], operand [`Value`]s and literal words |
//!
//! Read code through a [`View`], change it through an [`Editor`], and add to it with a
//! [`Builder`]. Handles are small indices; one that outlives what it names may cause a panic.

pub mod binary;
mod builder;
mod def;
mod edit;
mod error;
pub mod eval;
mod function;
mod globals;
mod handles;
mod module;
mod op;
pub mod spv;
pub mod text;
mod view;

pub use builder::Builder;
pub use def::{Def, Flags};
pub use edit::{Editor, Renames, Snippet};
pub use error::{Error, Place};
pub use function::{ConstructKind, Exit, Form, Function, Labels, Short, Use};
pub use globals::{
    Annotation, AnnotationKind, Annotations, Globals, Line, Location, Qualifiers, Scalar, Source,
    Summary, TypeKind,
};
pub use handles::{Block, Construct, Func, Global, Handle, Inst, Region, Table, Type, Value};
pub use module::{EntryPoint, Header, Module};
pub use op::{
    Class, Counts, Field, Layout, Op, OpDecl, OpInfo, OpSet, Props, ResultKind, Role, Slot,
    SlotKind, TypeRule,
};
pub use view::View;
