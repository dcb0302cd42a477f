//! The standard pipelines.

use tepui_ir::{Editor, Error, Form};
use tepui_pass::{Context, FunctionPass, Pipeline};

use crate::{Level, Options, pass};

/// The passes with these names, which are separated by spaces.
pub(crate) fn sequence(names: &str, options: &Options) -> Pipeline {
    let passes = names.split_whitespace().map(|name| pass(name, options).expect("a known pass"));
    passes.fold(Pipeline::new(), |pipeline, pass| pipeline.then(&pass))
}

/// Function passes that never grow code: for a callee before it is copied, and for what other
/// passes leave behind.
pub(crate) fn cleanup(options: &Options) -> Pipeline {
    options.cleanup.clone().unwrap_or_else(|| {
        let promote = sequence("split-vars vars-to-ssa", options);
        let simplify = sequence("simplify", options);
        let tidy = sequence("sccp dce dead-cf remove-phis", options).then(&promote);
        promote.then(&simplify).repeat_with(&tidy, &simplify)
    })
}

/// The standard pipeline for `options`.
pub fn pipeline(options: &Options) -> Pipeline {
    let globals = &options.globals;
    let specializes = globals.freeze_spec_constants
        || !globals.spec_values.is_empty()
        || !globals.spec_defaults.is_empty();
    let only_if = |is_wanted, name| sequence(if is_wanted { name } else { "" }, options);
    let start = only_if(options.strip_debug, "strip-debug")
        .then(&only_if(options.strip_nonsemantic, "strip-nonsemantic"))
        .then(&only_if(specializes, "specialize"))
        .then(&only_if(options.legalize, "legalize"));
    if options.level == Level::None {
        return start;
    }
    let cleanup = cleanup(options);
    let options = &Options { cleanup: Some(cleanup.clone()), ..options.clone() };
    let start = start
        .each_function(LeaveForm)
        .then(&sequence("inline private-to-local", options))
        .then(&cleanup)
        .then(&sequence("optimize-calls unread-vars summarize-calls", options));
    let memory = sequence("const-tables copy-aggregates forward-stores dead-stores", options);
    let branches = sequence(
        "known-conditions merge-arms merge-ifs if-to-select flatten-ifs dead-components",
        options,
    );
    let (improve, loops) = (memory.then(&branches), sequence("dead-loops unroll", options));
    let (licm, end) =
        (sequence("licm", options), sequence("merge-loads combine dead-globals", options));
    if options.level == Level::Size {
        let round = improve.then(&loops).then(&licm).then(&cleanup);
        return start.repeat(&round).then(&sequence("dead-members", options)).then(&end);
    }
    // Going round until nothing changes would double the time, for a percent less code. Only a
    // loop that goes opens up enough to pay for another round.
    let round = improve.then(&cleanup);
    start.then(&round).repeat_with(&loops, &cleanup.then(&round)).then(&licm).then(&end)
}

/// Lets the phis go that only keep a function loop-closed.
pub(crate) struct LeaveForm;

impl FunctionPass for LeaveForm {
    fn name(&self) -> &str {
        "leave-form"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        function.set_form(Form::Plain);
        Ok(())
    }
}
