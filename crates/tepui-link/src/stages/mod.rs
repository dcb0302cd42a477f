//! Optimizes across the interfaces of a graphics pipeline.
//!
//! ```text
//! vertex:   out a = f(x); out b = g(x); out c = 1      vertex:   out a = f(x)
//! fragment: colour = in a * in c                  =>   fragment: colour = in a
//! ```
//!
//! Constants flow forwards through the stages, and then what is unread goes backwards. Locations
//! never change, and a variable stays whole or goes whole, so what matched still matches.

mod accesses;
mod constants;
mod interface;
mod layout;
mod order;
mod unread;

use tepui_ir::spv::{Decoration, StorageClass};
use tepui_ir::{Error, Module};
use tepui_opt::{Options, pipeline};
use tepui_pass::Pipeline;

use crate::Unit;
use interface::Interface;

/// What came of linking [`stages`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct StageReport {
    /// Inputs that the stage before does not supply, and the warnings of the optimizer.
    pub warnings: Vec<String>,
}

/// Optimizes `units`, whose entry points are the stages of one graphics pipeline, for use with each
/// other only. They may come in any order, and one may hold several stages.
///
/// Outputs that the next stage never reads go, with the code behind them, and constant outputs
/// become constants there. Built-ins, transform feedback and the last stage's outputs stay.
/// A specialization constant that `options` name need only be in one of the units.
///
/// # Errors
/// If the entry points are not the stages of one pipeline, a unit still has imports, or the
/// optimizer fails. The units may then have changed.
pub fn stages(units: &mut [Unit], options: &Options) -> Result<StageReport, Error> {
    let stages = order::pipeline_order(units)?;
    let mut report = StageReport::default();
    let first_runs: Vec<Pipeline> =
        units.iter().map(|unit| pipeline(&options_for(unit, units, options))).collect();
    for (unit, first_run) in units.iter_mut().zip(first_runs) {
        optimize(unit, &first_run, &mut report)?;
    }
    let mut options = options.clone();
    options.globals.spec_values.clear();
    options.globals.spec_defaults.clear();
    let again = pipeline(&options);

    let survey = |units: &[Unit], pair: &[order::Stage]| {
        let outputs =
            Interface::of(&units[pair[0].unit].module, pair[0].entry, StorageClass::Output);
        outputs.zip(Interface::of(&units[pair[1].unit].module, pair[1].entry, StorageClass::Input))
    };
    for pair in stages.windows(2) {
        let Some((outputs, inputs)) = survey(units, pair) else { continue };
        let (from, to) = (pair[0].unit, pair[1].unit);
        report
            .warnings
            .extend(interface::mismatches((&units[from], &outputs), (&units[to], &inputs)));
        let known = constants::of_outputs(&mut units[from].module, &outputs);
        if constants::replace_reads(&mut units[to].module, &inputs, &known) {
            optimize(&mut units[to], &again, &mut report)?;
        }
    }
    for pair in stages.windows(2).rev() {
        let Some((outputs, inputs)) = survey(units, pair) else { continue };
        let (from, to) = (pair[0].unit, pair[1].unit);
        let (demand, inputs_went) = unread::remove_inputs(&mut units[to].module, &inputs);
        let outputs_went = unread::remove_outputs(&mut units[from].module, &outputs, &demand);
        for (unit, changed) in [(to, inputs_went), (from, outputs_went)] {
            if changed {
                optimize(&mut units[unit], &again, &mut report)?;
            }
        }
    }
    Ok(report)
}

fn optimize(unit: &mut Unit, pipeline: &Pipeline, report: &mut StageReport) -> Result<(), Error> {
    let outcome = pipeline.run(&mut unit.module).map_err(|error| error.context(&unit.name))?;
    report.warnings.extend(outcome.warnings.iter().map(|text| format!("{}: {text}", unit.name)));
    Ok(())
}

/// `options` without the constants that only other units have. One that none has stays, as an error.
fn options_for(unit: &Unit, units: &[Unit], options: &Options) -> Options {
    let has = |module: &Module, id: u32| {
        let globals = module.globals();
        globals.iter().any(|global| globals.decoration(global, Decoration::SpecId) == Some(&[id]))
    };
    let applies = |id| has(&unit.module, id) || !units.iter().any(|other| has(&other.module, id));
    let mut options = options.clone();
    options.globals.spec_values.retain(|&id, _| applies(id));
    options.globals.spec_defaults.retain(|&id, _| applies(id));
    options
}
