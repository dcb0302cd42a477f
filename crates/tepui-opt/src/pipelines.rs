//! The standard pipelines.

use tepui_ir::{Editor, Error, Form};
use tepui_pass::{Context, FunctionPass, Pipeline};

use crate::{Level, Options, pass};

fn sequence(names: &[&str], options: &Options) -> Pipeline {
    let passes = names.iter().filter_map(|name| pass(name, options).ok());
    passes.fold(Pipeline::new(), |pipeline, pass| pipeline.then(&pass))
}

/// Function passes that never grow code: for a callee before it is copied, and for what inlining
/// and unrolling leave behind.
pub(crate) fn cleanup(options: &Options) -> Pipeline {
    let names = ["split-vars", "vars-to-ssa", "simplify", "dead-cf", "remove-phis", "dce"];
    Pipeline::new().repeat(&sequence(&names, options))
}

/// The standard pipeline for `options`.
pub fn pipeline(options: &Options) -> Pipeline {
    let globals = &options.globals;
    let specializes = globals.freeze_spec_constants
        || !globals.spec_values.is_empty()
        || !globals.spec_defaults.is_empty();
    let start = sequence(if specializes { &["specialize"] } else { &[] }, options);
    if options.level == Level::None {
        return start;
    }
    let cleanup = cleanup(options);
    let improve = [
        "const-tables",
        "copy-aggregates",
        "forward-stores",
        "dead-stores",
        "sccp",
        "known-conditions",
        "merge-arms",
        "merge-ifs",
        "if-to-select",
        "flatten-ifs",
        "dead-components",
        "dead-loops",
        "licm",
        "unroll",
    ];
    start
        .each_function(LeaveForm)
        .then(&sequence(&["inline", "private-to-local"], options))
        .then(&cleanup)
        .then(&sequence(&["optimize-calls", "summarize-calls"], options))
        .repeat(&sequence(&improve, options).then(&cleanup))
        .then(&sequence(
            if options.level == Level::Size { &["dead-members"] } else { &[] },
            options,
        ))
        .then(&sequence(&["merge-loads", "combine", "dead-globals"], options))
}

/// Lets the phis go that only keep a function loop-closed.
struct LeaveForm;

impl FunctionPass for LeaveForm {
    fn name(&self) -> &str {
        "leave-form"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        function.set_form(Form::Plain);
        Ok(())
    }
}
