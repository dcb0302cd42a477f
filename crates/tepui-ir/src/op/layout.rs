//! The order in which an op's operands and literals stand in SPIR-V and in the text form.

use smallvec::SmallVec;

use crate::spv::{self, EnumKind};
use crate::{Def, Error, Op, OpSet, Value};

/// What stands in a [`Slot`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SlotKind {
    /// An operand.
    Id,
    /// A literal number.
    Word,
    /// Literal text, packed into words.
    Text,
    /// A literal enumerant or mask, whose parameters follow it.
    Enum(EnumKind),
    /// The literal number of a core op, whose slots follow it.
    Opcode,
}

/// A place in an instruction, and how often it is filled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// Exactly once.
    One(SlotKind),
    /// At most once.
    Optional(SlotKind),
    /// Any number of times.
    Many(SlotKind),
}

impl Slot {
    /// What stands in this slot.
    #[inline]
    pub const fn kind(self) -> SlotKind {
        let (Self::One(kind) | Self::Optional(kind) | Self::Many(kind)) = self;
        kind
    }
}

/// How many operands and literals fill an op's slots, in the usual cases that need no [`Layout`]:
/// operands and then plain numbers, or one enumerant and then operands.
#[derive(Clone, Copy, Debug)]
pub struct Counts {
    first: Option<EnumKind>,
    /// The least and the most.
    operands: [u16; 2],
    literals: [u16; 2],
}

impl Counts {
    const NEVER: Self = Self { first: None, operands: [1, 0], literals: [1, 0] };

    pub(super) const fn of(mut slots: &[Slot]) -> Self {
        let mut counts = Self { first: None, operands: [0; 2], literals: [0; 2] };
        if let [Slot::One(SlotKind::Enum(EnumKind::StorageClass)), rest @ ..] = slots {
            (counts.first, slots) = (Some(EnumKind::StorageClass), rest);
        }
        let mut is_open = true;
        while let [slot, rest @ ..] = slots {
            let range = match slot.kind() {
                SlotKind::Id if is_open && counts.literals[1] == 0 => Some(&mut counts.operands),
                SlotKind::Word if is_open && counts.first.is_none() => Some(&mut counts.literals),
                _ => None,
            };
            match (range, slot) {
                (Some(range), Slot::One(_)) => *range = [range[0] + 1, range[1] + 1],
                (Some(range), Slot::Optional(_)) => (range[1], is_open) = (range[1] + 1, false),
                (Some(range), Slot::Many(_)) => (range[1], is_open) = (u16::MAX, false),
                (None, Slot::One(_)) => return Self::NEVER,
                (None, _) => is_open = false,
            }
            slots = rest;
        }
        counts
    }

    /// The operands and the literals among `words`, if this is such a case.
    #[inline(always)]
    pub fn split(self, words: &[u32]) -> Option<(&[u32], &[u32])> {
        let within = |part: &[u32], [least, most]: [u16; 2]| {
            (least.into()..=most.into()).contains(&part.len())
        };
        if let Some(kind) = self.first {
            let (literal, operands) = words.split_at_checked(1)?;
            let fits =
                within(operands, self.operands) && kind.find(literal[0])?.parameters().is_empty();
            return fits.then_some((operands, literal));
        }
        let (operands, literals) = words.split_at(words.len().min(self.operands[1].into()));
        let fits = operands.len() >= self.operands[0].into() && within(literals, self.literals);
        fits.then_some((operands, literals))
    }

    /// The literals of `def`, which fills its slots, that stand before its operands and those that
    /// stand after them, if this is such a case.
    #[inline(always)]
    pub fn arrange<'a>(self, def: Def<'a>) -> Option<(&'a [u32], &'a [u32])> {
        let Def { operands, literals, .. } = def;
        match self.first {
            _ if literals.is_empty() => Some((&[], &[])),
            _ if operands.len() > self.operands[1].into() => None,
            None => (literals.len() <= self.literals[1].into()).then_some((&[], literals)),
            Some(_) => (literals.len() == 1).then_some((literals, &[])),
        }
    }
}

/// A filled slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Field<'a> {
    /// An operand.
    Id(Value),
    /// A literal number.
    Word(u32),
    /// Packed text, with its closing NUL.
    Text(&'a [u32]),
    /// An enumerant or a mask.
    Enum(EnumKind, u32),
    /// A core op, and its number.
    Opcode(Op, u32),
}

/// A position among an instruction's slots. Which slots follow depends on the enumerants met.
#[derive(Clone, Debug)]
pub struct Layout {
    current: &'static [Slot],
    /// What enumerants' parameters have interrupted, innermost last.
    suspended: SmallVec<[&'static [Slot]; 4]>,
}

impl Layout {
    /// The position before `slots`.
    #[inline]
    pub fn new(slots: &'static [Slot]) -> Self {
        Self { current: slots, suspended: SmallVec::new() }
    }

    /// The next slot, if there is one.
    #[inline]
    pub fn peek(&mut self) -> Option<Slot> {
        while self.current.is_empty() {
            self.current = self.suspended.pop()?;
        }
        Some(self.current[0])
    }

    /// Leaves the slot that [`Self::peek`] gave without filling it any further.
    #[inline]
    pub fn skip(&mut self) {
        self.current = self.current.get(1..).unwrap_or_default();
    }

    /// Fills the slot that [`Self::peek`] gave. `word` matters for enumerants and opcodes.
    ///
    /// # Errors
    /// If `word` is no known enumerant or opcode, since what follows it is then unknown.
    #[inline]
    pub fn fill(&mut self, word: u32) -> Result<(), Error> {
        let Some(&slot) = self.current.first() else { return Ok(()) };
        if !matches!(slot, Slot::Many(_)) {
            self.skip();
        }
        match slot.kind() {
            SlotKind::Id | SlotKind::Word | SlotKind::Text => Ok(()),
            SlotKind::Enum(kind) => self.enter_enum(kind, word),
            SlotKind::Opcode => {
                self.enter(core_op(word)?.builtin().map_or(&[], |info| info.slots()));
                Ok(())
            }
        }
    }

    fn enter_enum(&mut self, kind: EnumKind, word: u32) -> Result<(), Error> {
        let unknown = |value: u32| Error::new(format!("{value} is not a known {kind:?}"));
        if !kind.is_mask() {
            self.enter(kind.find(word).ok_or_else(|| unknown(word))?.parameters());
            return Ok(());
        }
        // Parameters follow from the lowest bit up, so the highest bit's are suspended first.
        let mut bits = word;
        while bits != 0 {
            let bit = 1 << bits.ilog2();
            self.enter(kind.find(bit).ok_or_else(|| unknown(bit))?.parameters());
            bits ^= bit;
        }
        Ok(())
    }

    #[inline]
    fn enter(&mut self, slots: &'static [Slot]) {
        if !slots.is_empty() {
            if !self.current.is_empty() {
                self.suspended.push(self.current);
            }
            self.current = slots;
        }
    }

    /// Fills the remaining slots from `operands` and `literals`, and visits each.
    ///
    /// # Errors
    /// If there are too few or too many of either, or a literal does not fit its slot.
    #[inline]
    pub fn fields<'a>(
        mut self,
        mut operands: &'a [Value],
        mut literals: &'a [u32],
        mut visit: impl FnMut(Field<'a>),
    ) -> Result<(), Error> {
        while let Some(slot) = self.peek() {
            let word = literals.first().copied();
            let field = match (slot.kind(), word) {
                (SlotKind::Id, _) => operands.split_off_first().map(|&value| Field::Id(value)),
                (_, None) => None,
                (SlotKind::Word, Some(word)) => Some(Field::Word(word)),
                (SlotKind::Enum(kind), Some(word)) => Some(Field::Enum(kind, word)),
                (SlotKind::Opcode, Some(word)) => Some(Field::Opcode(core_op(word)?, word)),
                (SlotKind::Text, Some(_)) => {
                    let len = spv::text_len(literals).ok_or_else(|| Error::new("unclosed text"))?;
                    Some(Field::Text(&literals[..len]))
                }
            };
            match (field, slot) {
                (None, Slot::One(SlotKind::Id)) => return Err(Error::new("too few operands")),
                (None, Slot::One(_)) => return Err(Error::new("too few literals")),
                (None, _) => self.skip(),
                (Some(field), _) => {
                    literals = match field {
                        Field::Id(_) => literals,
                        Field::Text(words) => &literals[words.len()..],
                        _ => &literals[1..],
                    };
                    self.fill(word.unwrap_or(0))?;
                    visit(field);
                }
            }
        }
        match (operands, literals) {
            ([], []) => Ok(()),
            ([], _) => Err(Error::new("too many literals")),
            _ => Err(Error::new("too many operands")),
        }
    }
}

fn core_op(code: u32) -> Result<Op, Error> {
    Op::from_encoding(OpSet::Core, code)
        .ok_or_else(|| Error::new(format!("{code} is not a known opcode")))
}
