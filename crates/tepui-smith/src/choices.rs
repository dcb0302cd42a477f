//! Where every decision comes from.

/// A stream of decisions, drawn from a seed or from a fuzzer's bytes.
///
/// Bytes that have run out read as zeros, and zero always decides for the simplest thing.
#[derive(Clone, Debug)]
pub struct Choices<'a>(Source<'a>);

#[derive(Clone, Debug)]
enum Source<'a> {
    Random(fastrand::Rng),
    Bytes(&'a [u8]),
}

impl<'a> Choices<'a> {
    /// An endless stream.
    pub fn from_seed(seed: u64) -> Self {
        Self(Source::Random(fastrand::Rng::with_seed(seed)))
    }

    /// A stream that takes about a byte for each decision.
    pub fn from_bytes(bytes: &'a [u8]) -> Self {
        Self(Source::Bytes(bytes))
    }

    pub(crate) fn is_spent(&self) -> bool {
        matches!(self.0, Source::Bytes([]))
    }

    pub(crate) fn byte(&mut self) -> u8 {
        match &mut self.0 {
            Source::Random(rng) => rng.u8(..),
            Source::Bytes(bytes) => bytes.split_off_first().copied().unwrap_or(0),
        }
    }

    pub(crate) fn word(&mut self) -> u32 {
        u32::from_le_bytes(std::array::from_fn(|_| self.byte()))
    }

    pub(crate) fn below(&mut self, bound: u32) -> u32 {
        if bound <= 128 { u32::from(self.byte()) % bound } else { self.word() % bound }
    }

    pub(crate) fn index(&mut self, len: usize) -> usize {
        self.below(len as u32) as usize
    }

    pub(crate) fn one_in(&mut self, odds: u32) -> bool {
        self.below(odds) == odds - 1
    }

    pub(crate) fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.index(items.len())]
    }

    /// One of `items`, more often a late one, since that is what the code nearby has made.
    pub(crate) fn recent<T>(&mut self, items: impl Iterator<Item = T>) -> Option<T> {
        let mut items: Vec<T> = items.collect();
        let last = items.len().checked_sub(1)?;
        let reach = if self.one_in(2) { items.len() } else { items.len().min(3) };
        Some(items.swap_remove(last - self.index(reach)))
    }
}
