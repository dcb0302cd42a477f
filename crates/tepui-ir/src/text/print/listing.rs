//! Printing one module again and again, as passes change it.

use std::ops::Range;

use super::Printer;
use super::names::Namer;
use crate::{Block, Func, Module, Table};

/// Prints a module so that what stays in it keeps its identifier from one text to the next.
///
/// [`print()`](super::print()) numbers values afresh, so removing one changes every line after it.
/// The texts of a listing differ only where the module does. The first is that of `print`.
///
/// ```
/// use tepui_ir::text::{Listing, parse};
///
/// let mut module = parse("tir 1\nfn @f() {\n%0: u32 = Not 1u32\n%1: u32 = Not 2u32\n}")?;
/// let mut listing = Listing::new();
/// listing.print(&module);
///
/// let func = module.funcs().next().unwrap();
/// let entry = module.view(func).entry();
/// let first = module.view(func).first(entry);
/// module.edit(func).remove(first);
///
/// let text = listing.print(&module);
/// assert_eq!(&text[listing.span(func, entry)], "\n  %1: u32 = Not 2u32\n  return");
/// # Ok::<(), tepui_ir::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Listing {
    pub(super) globals: Namer,
    pub(super) functions: Table<Func, Locals>,
}

/// What a listing remembers of one function.
#[derive(Clone, Debug, Default)]
pub(super) struct Locals {
    pub(super) values: Namer,
    labels: Table<Block, Option<usize>>,
    label_count: usize,
    pub(super) spans: Table<Block, Range<usize>>,
}

impl Locals {
    pub(super) fn label(&mut self, block: Block) -> usize {
        *self.labels[block].get_or_insert_with(|| {
            self.label_count += 1;
            self.label_count - 1
        })
    }
}

impl Listing {
    /// A listing that has printed nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// The text of `module` as it is now, which [`parse`](crate::text::parse()) reads back.
    pub fn print(&mut self, module: &Module) -> String {
        Printer::new(module, self).whole_module()
    }

    /// Which bytes of the last text are the statements of `block`, with the space before them. The
    /// range is empty if the braces around the block say it all.
    pub fn span(&self, func: Func, block: Block) -> Range<usize> {
        self.functions[func].spans[block].clone()
    }
}
