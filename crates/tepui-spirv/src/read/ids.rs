//! What each SPIR-V id has turned out to be.

use rustc_hash::FxHashMap;
use tepui_ir::{Annotations, Error, Func, Global, OpSet, Type, Value};

#[derive(Clone, Copy, Default)]
pub(super) enum Meaning {
    #[default]
    Unknown,
    Global(Global),
    Type(Type),
    /// Referred to ahead of its definition.
    Reserved(Global),
    /// An import of a set that the op table knows.
    Set(Global, OpSet),
    /// An instruction, or the operand of a phi whose block was joined to its one predecessor.
    Local(Func, Value),
    /// An index into the function's blocks.
    Label(Func, u32),
    DecorationGroup,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    pub(super) meaning: Meaning,
    pub(super) annotations: Annotations,
    /// Whether a decoration with id operands is waiting for those to be defined.
    pub(super) awaits_decoration: bool,
}

impl Entry {
    const UNKNOWN: Self = Self {
        meaning: Meaning::Unknown,
        annotations: Annotations::NONE,
        awaits_decoration: false,
    };
}

pub(super) struct Ids {
    bound: u32,
    dense: Vec<Entry>,
    /// Ids far beyond what a module of this length can define, so that memory follows length.
    sparse: FxHashMap<u32, Entry>,
    /// The function whose locals may be named.
    pub(super) scope: Option<Func>,
}

impl Ids {
    pub(super) fn new(bound: u32, module_words: usize) -> Self {
        let dense = vec![Entry::default(); module_words.min(bound as usize)];
        Self { bound, dense, sparse: FxHashMap::default(), scope: None }
    }

    #[inline]
    pub(super) fn get(&self, id: u32) -> &Entry {
        self.dense.get(id as usize).unwrap_or_else(|| self.get_sparse(id))
    }

    #[cold]
    fn get_sparse(&self, id: u32) -> &Entry {
        self.sparse.get(&id).unwrap_or(&Entry::UNKNOWN)
    }

    #[inline]
    pub(super) fn entry(&mut self, id: u32) -> Result<&mut Entry, Error> {
        match (1..self.dense.len()).contains(&(id as usize)) {
            true => Ok(&mut self.dense[id as usize]),
            false => self.sparse_entry(id),
        }
    }

    #[cold]
    fn sparse_entry(&mut self, id: u32) -> Result<&mut Entry, Error> {
        if id == 0 || id >= self.bound {
            return Err(Error::new(format!("id {id} is outside the bound of {}", self.bound)));
        }
        Ok(self.sparse.entry(id).or_default())
    }

    /// Gives `id` its meaning, and returns its annotations.
    #[inline]
    pub(super) fn define(&mut self, id: u32, meaning: Meaning) -> Result<Annotations, Error> {
        let entry = self.entry(id)?;
        match std::mem::replace(&mut entry.meaning, meaning) {
            Meaning::Unknown => Ok(entry.annotations),
            _ => Err(defined_twice(id)),
        }
    }

    #[inline]
    pub(super) fn value(&self, id: u32) -> Result<Value, Error> {
        match self.get(id).meaning {
            Meaning::Local(func, value) if Some(func) == self.scope => Ok(value),
            Meaning::Global(global) => Ok(global.into()),
            _ => self.other_value(id),
        }
    }

    #[inline(never)]
    fn other_value(&self, id: u32) -> Result<Value, Error> {
        match self.get(id).meaning {
            Meaning::Type(ty) => Ok(ty.into()),
            Meaning::Reserved(global) | Meaning::Set(global, _) => Ok(global.into()),
            _ => Err(self.is_not(id, "a value that can be used here")),
        }
    }

    pub(super) fn global(&self, id: u32) -> Result<Global, Error> {
        self.value(id)?.as_global().ok_or_else(|| self.is_not(id, "defined outside functions"))
    }

    #[inline]
    pub(super) fn ty(&self, id: u32) -> Result<Type, Error> {
        match self.get(id).meaning {
            Meaning::Type(ty) => Ok(ty),
            _ => Err(self.is_not(id, "a type")),
        }
    }

    #[inline]
    pub(super) fn label(&self, id: u32) -> Result<usize, Error> {
        match self.get(id).meaning {
            Meaning::Label(func, index) if Some(func) == self.scope => Ok(index as usize),
            _ => Err(self.is_not(id, "a block of this function")),
        }
    }

    #[cold]
    pub(super) fn is_not(&self, id: u32, what: &str) -> Error {
        match self.get(id).meaning {
            Meaning::Unknown => Error::new(format!("id {id} is not defined before this use")),
            _ => Error::new(format!("id {id} is not {what}")),
        }
    }
}

#[cold]
pub(super) fn defined_twice(id: u32) -> Error {
    Error::new(format!("id {id} is defined twice"))
}
