//! What code costs on a GPU. These are estimates, which only ever choose between correct programs.

mod ops;
mod ranks;

pub(crate) use ops::{cycles, is_division, is_index, is_offset, multiplication, registers};
pub(crate) use ranks::{Rank, Ranking, Ranks};
