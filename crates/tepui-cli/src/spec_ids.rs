//! Reporting the ids of specialization constants that flags name and no input has.

use std::borrow::Borrow;
use std::collections::BTreeSet;
use std::path::Path;

use tepui::ir::Module;
use tepui::ir::spv::Decoration;
use tepui::opt::SpecValue;

use crate::failure::{Failure, Result, say};

type Setting = (u32, SpecValue);

pub(crate) struct Wanted {
    required: BTreeSet<u32>,
    /// Builds give all their shaders the same defaults, and spirv-opt takes that.
    expected: BTreeSet<u32>,
}

impl Wanted {
    pub(crate) fn new<'a>(
        values: &[Setting],
        defaults: impl IntoIterator<Item = &'a Setting>,
    ) -> Self {
        Self {
            required: values.iter().map(|value| value.0).collect(),
            expected: defaults.into_iter().map(|default| default.0).collect(),
        }
    }

    /// Fails for a value, and warns of a default, whose id none of `modules` has. They come from
    /// the file or folder `origin`, and are only asked for while an id is missing.
    pub(crate) fn check(
        &self,
        modules: impl IntoIterator<Item = impl Borrow<Module>>,
        origin: Option<&Path>,
    ) -> Result<()> {
        let (mut known, mut modules) = (BTreeSet::new(), modules.into_iter());
        while !(self.required.is_subset(&known) && self.expected.is_subset(&known))
            && let Some(module) = modules.next()
        {
            let globals = module.borrow().globals();
            let ids = globals.iter().filter_map(|it| globals.decoration(it, Decoration::SpecId));
            known.extend(ids.flatten().copied());
        }
        let complaint = |id: &u32| {
            let ids: Vec<String> = known.iter().map(u32::to_string).collect();
            let ids = if ids.is_empty() { "none".to_owned() } else { ids.join(", ") };
            let origin = origin.map(|path| format!("{}: ", path.display())).unwrap_or_default();
            format!("{origin}no specialization constant has the id {id}; the input has {ids}")
        };
        for id in self.expected.difference(&known) {
            say(format_args!("warning: {}", complaint(id)));
        }
        self.required
            .difference(&known)
            .next()
            .map_or(Ok(()), |id| Err(Failure::new(complaint(id))))
    }
}
