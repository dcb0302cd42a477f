//! The built-in inputs of a compute shader.

use tepui_ir::Scalar;
use tepui_ir::eval::Datum;
use tepui_ir::spv::BuiltIn;

use crate::lanes::{ballot, lanes_below};

/// Whether the interpreter provides the input `which`.
pub(crate) fn is_provided(which: BuiltIn) -> bool {
    let grid = Grid { groups: [1; 3], group: [0; 3], local_size: [1; 3], subgroup_size: 1 };
    grid.built_in(which, 0).is_some()
}

/// One workgroup, and its place in the dispatch.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    pub(crate) groups: [u32; 3],
    pub(crate) group: [u32; 3],
    pub(crate) local_size: [u32; 3],
    pub(crate) subgroup_size: u32,
}

impl Grid {
    /// The value of an input for the invocation with this local index.
    pub(crate) fn built_in(self, which: BuiltIn, index: u32) -> Option<Datum> {
        let Self { groups, group, local_size: size @ [width, height, depth], subgroup_size } = self;
        let local = [index % width, index / width % height, index / width / height];
        let global = [0, 1, 2].map(|at| group[at].wrapping_mul(size[at]).wrapping_add(local[at]));
        let lane = index % subgroup_size;
        let words: &[u32] = match which {
            BuiltIn::NumWorkgroups => &groups,
            BuiltIn::WorkgroupId => &group,
            BuiltIn::WorkgroupSize => &size,
            BuiltIn::LocalInvocationId => &local,
            BuiltIn::GlobalInvocationId => &global,
            BuiltIn::LocalInvocationIndex => &[index],
            BuiltIn::SubgroupSize => &[subgroup_size],
            BuiltIn::SubgroupId => &[index / subgroup_size],
            BuiltIn::NumSubgroups => &[(width * height * depth).div_ceil(subgroup_size)],
            BuiltIn::SubgroupLocalInvocationId => &[lane],
            BuiltIn::DeviceIndex => &[0],
            BuiltIn::SubgroupEqMask => return Some(ballot(1 << lane)),
            BuiltIn::SubgroupLtMask => return Some(ballot(lanes_below(lane))),
            BuiltIn::SubgroupLeMask => return Some(ballot(lanes_below(lane + 1))),
            BuiltIn::SubgroupGtMask => {
                return Some(ballot(lanes_below(subgroup_size) & !lanes_below(lane + 1)));
            }
            BuiltIn::SubgroupGeMask => {
                return Some(ballot(lanes_below(subgroup_size) & !lanes_below(lane)));
            }
            _ => return None,
        };
        Datum::from_components(Scalar::U32, words.iter().map(|&word| Some(word.into())))
    }
}
