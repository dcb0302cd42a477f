//! What is known of the overrides of a source, for when naga has written its SPIR-V.

use std::collections::HashMap;

use naga::Span;
use tepui_ir::{Func, Module};

/// While naga writes, an array whose length is the override at `index` has `LENGTH_MARK + index`
/// elements, more than any real one may have.
pub(super) const LENGTH_MARK: u32 = 0x7000_0000;

/// A function without parameters that computes an override, or an expression of overrides. The
/// getter of an override has that override's index.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Getter(pub(super) usize);

impl Getter {
    /// No name in WGSL looks like this.
    pub(super) fn name(self) -> String {
        format!("#{}", self.0)
    }

    /// The getters among the functions of `module`.
    pub(super) fn find_all(module: &Module) -> HashMap<Self, Func> {
        let getter = |func| {
            let name = module.globals().name(module.view(func).global())?;
            Some((Self(name.strip_prefix('#')?.parse().ok()?), func))
        };
        module.funcs().filter_map(getter).collect()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Initializer {
    Missing,
    Constant,
    /// An expression of other overrides.
    Derived,
}

pub(super) struct Override {
    pub(super) name: Option<String>,
    pub(super) id: Option<u32>,
    pub(super) initializer: Initializer,
    pub(super) span: Span,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Axis {
    Fixed(u32),
    Open(Getter),
}

pub(super) struct Workgroup {
    /// The index of its entry point.
    pub(super) entry: usize,
    pub(super) axes: [Axis; 3],
    pub(super) span: Span,
}

impl Workgroup {
    pub(super) fn is_open(&self) -> bool {
        self.axes.iter().any(|axis| matches!(axis, Axis::Open(_)))
    }
}

#[derive(Default)]
pub(in crate::wgsl) struct Plan {
    pub(super) overrides: Vec<Override>,
    pub(super) workgroups: Vec<Workgroup>,
}

impl Plan {
    /// The `WorkgroupSize` built-in holds for all entry points of a module, so sizes that differ
    /// and are open take `LocalSizeId`, which came to Vulkan with SPIR-V 1.6.
    pub(in crate::wgsl) fn needs_local_size_id(&self) -> bool {
        self.workgroups.iter().any(Workgroup::is_open)
            && self.workgroups.iter().any(|other| other.axes != self.workgroups[0].axes)
    }
}
