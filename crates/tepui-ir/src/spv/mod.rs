//! SPIR-V's enumerations, which the IR shares, and its packing of text into words.
//!
//! Each enumeration is an open set of numbers with the specification's names as constants, so a
//! newer grammar only ever adds to it.

use std::fmt;

use crate::Slot::{self, Many, One};
use crate::SlotKind::{Enum, Id, Text, Word};
use EnumKind as E;

/// One named value or bit of an enumeration.
#[derive(Debug)]
pub struct Enumerant {
    name: &'static str,
    value: u32,
    parameters: &'static [Slot],
}

impl Enumerant {
    /// The specification's name.
    pub fn name(&self) -> &'static str {
        // A name that starts with a digit has an underscore before it, to be an identifier.
        self.name.trim_start_matches('_')
    }

    /// The number.
    pub fn value(&self) -> u32 {
        self.value
    }

    /// The operands that follow this enumerant in an instruction.
    pub fn parameters(&self) -> &'static [Slot] {
        self.parameters
    }
}

macro_rules! enums {
    ($($kind:ident, $is_mask:literal { $($name:ident = $value:literal, [$($slot:expr),*];)* })*) => {
        /// Names one of the enumerations.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum EnumKind {
            $(#[doc = concat!("[`", stringify!($kind), "`]")] $kind,)*
        }

        static KINDS: &[(bool, &[Enumerant])] = &[$(($is_mask, &[
            $(Enumerant { name: stringify!($name), value: $value, parameters: &[$($slot),*] },)*
        ]),)*];

        $(
            #[doc = concat!("SPIR-V's ", stringify!($kind), " operand.")]
            #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
            pub struct $kind(pub u32);

            #[allow(non_upper_case_globals, missing_docs)]
            impl $kind {
                $(pub const $name: Self = Self($value);)*
            }

            impl fmt::Debug for $kind {
                fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                    match EnumKind::$kind.find(self.0) {
                        Some(enumerant) => out.write_str(enumerant.name()),
                        None => write!(out, "{}", self.0),
                    }
                }
            }
        )*
    };
}

include!("generated.rs");

impl EnumKind {
    /// Whether values are sets of bits.
    pub fn is_mask(self) -> bool {
        KINDS[self as usize].0
    }

    /// Every enumerant, by increasing value.
    pub fn enumerants(self) -> &'static [Enumerant] {
        KINDS[self as usize].1
    }

    /// The enumerant with this value.
    #[inline]
    pub fn find(self, value: u32) -> Option<&'static Enumerant> {
        let all = self.enumerants();
        // The common enumerants are numbered from zero, with hardly a gap.
        let near = [value, value.wrapping_sub(1)].map(|at| all.get(at as usize));
        let search = || all.binary_search_by_key(&value, |e| e.value).ok().map(|at| &all[at]);
        near.into_iter().flatten().find(|e| e.value == value).or_else(search)
    }
}

/// Packs `bytes` into words as SPIR-V does, with a closing NUL.
pub fn pack_text(bytes: &[u8]) -> Vec<u32> {
    let mut words = vec![0; bytes.len() / 4 + 1];
    for (at, &byte) in bytes.iter().enumerate() {
        words[at / 4] |= u32::from(byte) << (at % 4 * 8);
    }
    words
}

/// The bytes packed in `words`, up to the first NUL.
pub fn text_bytes(words: &[u32]) -> impl Iterator<Item = u8> + '_ {
    words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0)
}

/// The text packed in `words`.
pub fn unpack_text(words: &[u32]) -> String {
    String::from_utf8_lossy(&text_bytes(words).collect::<Vec<u8>>()).into_owned()
}

/// How many of `words` the text at their start takes, if it is closed by a NUL.
#[inline]
pub fn text_len(words: &[u32]) -> Option<usize> {
    let has_nul = |word: &u32| word.wrapping_sub(0x0101_0101) & !word & 0x8080_8080 != 0;
    words.iter().position(has_nul).map(|last| last + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn enumerants_are_sorted_for_the_search() {
        for (_, enumerants) in KINDS {
            assert!(enumerants.is_sorted_by_key(|e| e.value), "{:?}", enumerants[0]);
        }
    }

    #[test]
    fn text_survives_packing_at_every_length() {
        for text in ["", "a", "abc", "abcd", "größe"] {
            let words = pack_text(text.as_bytes());
            assert_eq!((unpack_text(&words).as_str(), text_len(&words)), (text, Some(words.len())));
        }
        assert_eq!(text_len(&[0x6162_6364]), None);
    }
}
