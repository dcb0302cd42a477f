//! Instructions, read in place.

use tepui_ir::{Error, Place};

/// One instruction.
#[derive(Clone, Copy)]
pub(super) struct Instruction<'a> {
    pub(super) opcode: u16,
    /// The words after the first.
    pub(super) words: &'a [u32],
    pub(super) offset: usize,
}

impl<'a> Instruction<'a> {
    /// The first `N` words, and the rest.
    #[inline]
    pub(super) fn split<const N: usize>(self) -> Result<([u32; N], &'a [u32]), Error> {
        let (first, rest) = self.words.split_first_chunk().ok_or_else(|| self.too_short())?;
        Ok((*first, rest))
    }

    #[cold]
    pub(super) fn too_short(self) -> Error {
        self.error(format!("too few operands for opcode {}", self.opcode))
    }

    #[cold]
    pub(super) fn error(self, message: impl Into<String>) -> Error {
        self.locate(Error::new(message))
    }

    #[cold]
    pub(super) fn locate(self, error: Error) -> Error {
        error.at(Place::Word(self.offset))
    }

    /// The offset of the next instruction.
    pub(super) fn end(self) -> usize {
        self.offset + 1 + self.words.len()
    }
}

/// A position in a module's words.
#[derive(Clone, Copy)]
pub(super) struct Stream<'a> {
    words: &'a [u32],
    offset: usize,
}

impl<'a> Stream<'a> {
    pub(super) fn new(words: &'a [u32], offset: usize) -> Self {
        Self { words, offset }
    }

    #[inline]
    pub(super) fn offset(self) -> usize {
        self.offset
    }

    #[inline]
    pub(super) fn next(&mut self) -> Result<Option<Instruction<'a>>, Error> {
        let offset = self.offset;
        let Some(&first) = self.words.get(offset) else { return Ok(None) };
        self.offset += (first >> 16) as usize;
        match self.words.get(offset + 1..self.offset) {
            Some(words) => Ok(Some(Instruction { opcode: first as u16, words, offset })),
            None if self.offset == offset => Err(malformed("an instruction has no length", offset)),
            None => Err(malformed("the module is cut off within an instruction", offset)),
        }
    }

    /// The next instruction of a function.
    #[inline]
    pub(super) fn expect(&mut self) -> Result<Instruction<'a>, Error> {
        self.next()?
            .ok_or_else(|| malformed("the module is cut off within a function", self.offset))
    }
}

#[cold]
pub(super) fn malformed(message: &str, offset: usize) -> Error {
    Error::new(message).at(Place::Word(offset))
}
