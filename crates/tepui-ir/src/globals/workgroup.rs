//! The three ways in which a module gives the size of its workgroups.

use crate::eval::Datum;
use crate::spv::{BuiltIn, Decoration, ExecutionMode};
use crate::{AnnotationKind, Global, Globals};

impl Globals {
    /// The size along each axis of the workgroups of `entry`, which is the
    /// [global of a function](crate::Function::global), if it has one that awaits no specialization.
    pub fn workgroup_size(&self, entry: Global) -> Option<[u32; 3]> {
        let is_size = |&global: &Global| {
            self.decoration(global, Decoration::BuiltIn) == Some(&[BuiltIn::WorkgroupSize.0])
                && self.storage_class(self.ty(global)).is_none()
        };
        let sizes: Option<Vec<u64>> = match self
            .built_in_constants
            .iter()
            .copied()
            .filter(|&it| self.contains(it))
            .find(is_size)
        {
            Some(constant) => Datum::from_constant(self, constant.into())?.components().collect(),
            None => self.entries(self.annotations(entry)).find_map(|mode| match mode.kind {
                AnnotationKind::Mode(ExecutionMode::LocalSize) => {
                    Some(mode.literals.iter().map(|&size| size.into()).collect())
                }
                AnnotationKind::Mode(ExecutionMode::LocalSizeId) => {
                    mode.operands.iter().map(|&size| self.bits(size)).collect()
                }
                _ => None,
            }),
        };
        let [x, y, z] = <[u64; 3]>::try_from(sizes?).ok()?.map(|size| u32::try_from(size).ok());
        Some([x?, y?, z?])
    }
}
