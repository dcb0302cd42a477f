//! The 32-bit handles that name the parts of a module, and side tables keyed by them.

use std::fmt;

/// A handle with a small, dense index. Indices are never reused.
pub use cranelift_entity::EntityRef as Handle;

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident = $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(crate) u32);

        impl Handle for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(out, concat!($prefix, "{}"), self.0)
            }
        }
    )*};
}

handles! {
    /// An instruction of a function, and the value that it gives.
    Inst = "inst";
    /// A straight run of instructions.
    Block = "block";
    /// An if, a loop or a switch.
    Construct = "construct";
    /// A function's body, an arm, a case, or a loop's body or continuing region.
    Region = "region";
    /// A function of a module.
    Func = "func";
    /// Something defined outside functions: a type, constant, variable, string or function name.
    Global = "global";
    /// A [`Global`] that is a type.
    Type = "type";
}

impl Type {
    /// The type of instructions that give no value.
    pub const VOID: Self = Self(0);

    /// This type as a global.
    #[inline]
    pub fn global(self) -> Global {
        Global(self.0)
    }
}

/// An operand: the result of an [`Inst`] of the same function, or a [`Global`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);

impl Value {
    const GLOBAL: u32 = 1 << 31;

    /// The instruction that gives this value, unless it is global.
    #[inline]
    pub fn as_inst(self) -> Option<Inst> {
        (self.0 & Self::GLOBAL == 0).then_some(Inst(self.0))
    }

    /// The global that this value is, unless an instruction gives it.
    #[inline]
    pub fn as_global(self) -> Option<Global> {
        (self.0 & Self::GLOBAL != 0).then_some(Global(self.0 & !Self::GLOBAL))
    }

    /// For a value known to be global.
    #[inline]
    pub(crate) fn global(self) -> Global {
        Global(self.0 & !Self::GLOBAL)
    }
}

impl From<Inst> for Value {
    #[inline]
    fn from(inst: Inst) -> Self {
        Self(inst.0)
    }
}

impl From<Global> for Value {
    #[inline]
    fn from(global: Global) -> Self {
        Self(global.0 | Self::GLOBAL)
    }
}

impl From<Type> for Value {
    #[inline]
    fn from(ty: Type) -> Self {
        ty.global().into()
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.as_inst() {
            Some(inst) => inst.fmt(out),
            None => self.global().fmt(out),
        }
    }
}

/// A dense map from handles to `V`, in which every key starts at `V::default()`.
pub type Table<K, V> = cranelift_entity::SecondaryMap<K, V>;

/// A table that takes indices below `len` without growing.
#[inline]
pub(crate) fn sized_table<K: Handle, V: Clone + Default>(len: usize) -> Table<K, V> {
    let mut table = Table::with_capacity(len);
    table.resize(len);
    table
}

/// A run of entries in a pool.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    pub(crate) start: u32,
    pub(crate) len: u32,
}

impl Span {
    #[inline]
    pub(crate) fn push<T: Copy>(pool: &mut Vec<T>, items: &[T]) -> Self {
        let span = Self { start: pool.len() as u32, len: items.len() as u32 };
        // Most lists hold a word or two, for which a loop beats a call to `memcpy`.
        items.iter().for_each(|&item| pool.push(item));
        span
    }

    #[inline]
    pub(crate) fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}
