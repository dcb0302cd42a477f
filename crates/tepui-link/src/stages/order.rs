//! Finds the stages among the entry points, and puts them in order.

use tepui_ir::Error;
use tepui_ir::spv::{self, Decoration, ExecutionModel as Model, LinkageType};

use crate::Unit;

/// An entry point of one of the units.
#[derive(Clone, Copy)]
pub(super) struct Stage {
    pub(super) unit: usize,
    pub(super) entry: usize,
    model: Model,
}

/// Where in a pipeline a stage runs.
fn position(model: Model) -> Option<u8> {
    match model {
        Model::TaskEXT | Model::TaskNV => Some(0),
        Model::Vertex | Model::MeshEXT | Model::MeshNV => Some(1),
        Model::TessellationControl => Some(2),
        Model::TessellationEvaluation => Some(3),
        Model::Geometry => Some(4),
        Model::Fragment => Some(5),
        _ => None,
    }
}

fn may_feed(first: Model, second: Model) -> bool {
    match first {
        Model::TaskEXT => second == Model::MeshEXT,
        Model::TaskNV => second == Model::MeshNV,
        Model::MeshEXT | Model::MeshNV => second == Model::Fragment,
        Model::TessellationControl => second == Model::TessellationEvaluation,
        _ => second != Model::TessellationEvaluation && position(first) < position(second),
    }
}

pub(super) fn pipeline_order(units: &[Unit]) -> Result<Vec<Stage>, Error> {
    let mut stages = Vec::new();
    for (unit, source) in units.iter().enumerate() {
        check_complete(source)?;
        let before = stages.len();
        let entries = source.module.entry_points().iter().enumerate();
        let all = entries.map(|(entry, point)| Stage { unit, entry, model: point.model });
        stages.extend(all.filter(|stage| position(stage.model).is_some()));
        if stages.len() == before {
            return Err(Error::new(format!("{} has no stage of a graphics pipeline", source.name)));
        }
    }
    stages.sort_by_key(|stage| position(stage.model));
    if let Some(pair) = stages.windows(2).find(|pair| !may_feed(pair[0].model, pair[1].model)) {
        let [first, second] = [pair[0], pair[1]].map(|Stage { unit, entry, model }| {
            let Unit { name, module } = &units[unit];
            format!("the {model:?} stage `{}` of {name}", module.entry_points()[entry].name)
        });
        return Err(Error::new(format!("in one pipeline, {second} cannot follow {first}")));
    }
    match stages.len() {
        0 | 1 => Err(Error::new("linking stages takes at least two")),
        _ => Ok(stages),
    }
}

/// Code that is yet to be joined might read any input.
fn check_complete(unit: &Unit) -> Result<(), Error> {
    let globals = unit.module.globals();
    let linkages =
        globals.iter().filter_map(|g| globals.decoration(g, Decoration::LinkageAttributes));
    let mut imports = linkages.filter(|words| words.last() == Some(&LinkageType::Import.0));
    imports.next().map_or(Ok(()), |words| {
        let (unit, name) = (&unit.name, spv::unpack_text(words));
        Err(Error::new(format!("{unit} imports `{name}`, so it must be joined first")))
    })
}
