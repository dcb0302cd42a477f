//! The memory that native code can reach, as a table of regions that it checks accesses against.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use tepui::interp::{Binding, Dispatch, Fault, FaultKind};

use crate::abi::{Contents, Context, Region};

/// An array of buffers becomes a list without gaps, so it cannot be as sparse as it likes.
const MAX_ELEMENTS: u32 = 1 << 20;

/// What all threads of a run share. Nothing else can touch the buffers while this lasts.
pub(crate) struct Memory<'a> {
    /// What the shader asks for.
    declared: &'a [Contents],
    /// What is in the lists among those.
    listed: Vec<Contents>,
    /// A region for each of both. Lists have an index for a base, and shared memory has none.
    regions: Vec<Region>,
    buffers: PhantomData<&'a mut Dispatch>,
}

/// One thread's copy of the table, and its shared memory.
pub(crate) struct Regions<'a> {
    memory: &'a Memory<'a>,
    pub(crate) table: Vec<Region>,
    shared: Vec<Vec<u64>>,
}

fn region<T>(items: *const T, len: usize) -> Region {
    Region { base: items.expose_provenance() as u64, len: len as u64 }
}

impl<'a> Memory<'a> {
    pub(crate) fn new(declared: &'a [Contents], dispatch: &'a mut Dispatch) -> Result<Self, Fault> {
        let first_address = dispatch.buffers.keys().next().and_then(|&b| dispatch.address(b));
        let buffers: BTreeMap<Binding, Region> = (dispatch.buffers.iter_mut())
            .map(|(&binding, bytes)| (binding, region(bytes.as_mut_ptr(), bytes.len())))
            .collect();
        let plain = |contents: &Contents| match contents {
            Contents::Buffer(binding) => buffers.get(binding).copied().unwrap_or_default(),
            Contents::PushConstants { .. } => {
                region(dispatch.push_constants.as_ptr(), dispatch.push_constants.len())
            }
            Contents::Table(bytes) => region(bytes.as_ptr(), bytes.len()),
            _ => Region::default(),
        };
        let mut regions: Vec<Region> = declared.iter().map(plain).collect();
        let mut listed = Vec::new();
        for (contents, list) in declared.iter().zip(&mut regions) {
            let start = listed.len();
            match *contents {
                Contents::Device => {
                    listed.extend((0..first_address.unwrap_or(0) >> 32).map(|_| Contents::Nothing));
                    listed.extend(buffers.keys().copied().map(Contents::Buffer));
                }
                Contents::Array(first) => {
                    let last = buffers.range(first..=first.with_element(u32::MAX)).next_back();
                    let last = last.map_or(first, |(&last, _)| last);
                    if last.element >= MAX_ELEMENTS {
                        let cause = format!("buffer {last} is beyond {MAX_ELEMENTS} in its array");
                        return Err(Fault::new(FaultKind::Unsupported, cause));
                    }
                    listed.extend(
                        (0..=last.element).map(|at| Contents::Buffer(first.with_element(at))),
                    );
                }
                Contents::PushConstants { needed, .. } if list.len < needed.into() => {
                    let cause = format!(
                        "the shader reads {needed} bytes of push constants, and has {}",
                        list.len
                    );
                    return Err(Fault::new(FaultKind::BadDispatch, cause));
                }
                _ => continue,
            }
            let [base, len] = [declared.len() + start, listed.len() - start].map(|n| n as u64);
            *list = Region { base, len };
        }
        regions.extend(listed.iter().map(plain));
        Ok(Self { declared, listed, regions, buffers: PhantomData })
    }
}

impl<'a> Regions<'a> {
    pub(crate) fn new(memory: &'a Memory<'a>) -> Self {
        let (mut table, mut shared) = (memory.regions.clone(), Vec::new());
        for (at, contents) in memory.declared.iter().enumerate() {
            match *contents {
                Contents::Device | Contents::Array(_) => {
                    let Region { base: first, len } = memory.regions[at];
                    table[at] = region(table.as_ptr().wrapping_add(first as usize), len as usize);
                }
                Contents::Shared(len) => {
                    let words: &mut Vec<u64> = shared.push_mut(vec![0; len.div_ceil(8) as usize]);
                    table[at] = region(words.as_mut_ptr(), len as usize);
                }
                _ => {}
            }
        }
        Self { memory, table, shared }
    }

    /// Gives the next workgroup shared memory of zeros.
    pub(crate) fn clear_shared(&mut self) {
        self.shared.iter_mut().for_each(|words| words.fill(0));
    }

    /// Says what is wrong with the access to so many `bytes` that `context` tells of.
    pub(crate) fn explain(&self, context: &Context, bytes: u32) -> Fault {
        let at =
            (context.failed_region as usize - self.table.as_ptr().addr()) / size_of::<Region>();
        let Region { base, len } = self.table[at];
        let what = match self.memory.declared.iter().chain(&self.memory.listed).nth(at) {
            Some(Contents::Buffer(binding)) if base == 0 => {
                let cause = format!("no buffer is bound at {binding}");
                return Fault::new(FaultKind::BadDispatch, cause);
            }
            Some(Contents::Buffer(binding)) => format!("buffer {binding}"),
            Some(Contents::PushConstants { .. }) => "the push constants".to_owned(),
            Some(Contents::Shared(_)) => "shared memory".to_owned(),
            Some(Contents::Table(_)) => "the constant tables".to_owned(),
            _ => {
                let cause = "the index or the address leads to no buffer";
                return Fault::new(FaultKind::UndefinedBehavior, cause);
            }
        };
        let start = u64::from(context.failed_offset);
        let range = start..start + u64::from(bytes);
        let cause = format!("bytes {range:?} are not among the {len} of {what}");
        Fault::new(FaultKind::UndefinedBehavior, cause)
    }
}
