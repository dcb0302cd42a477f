//! The engines of `tepui run`.

use std::num::NonZeroUsize;
use std::time::Instant;

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use tepui::Level;
use tepui::interp::{self, Dispatch, Fault};
use tepui::ir::Module;
use tepui::lower::LoweredOps;

use crate::failure::say;

#[derive(clap::Args)]
#[command(next_help_heading = "Engine")]
pub(crate) struct Engine {
    /// What runs the shader
    #[arg(long, value_enum, default_value = "interp")]
    engine: EngineName,
    /// For cpu: what to optimize for; -O0, -O and -Os are short for these [default: speed]
    #[arg(long, overrides_with = "level", value_parser = levels())]
    level: Option<Level>,
    /// For cpu: how many threads to run workgroups on [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Show how long it takes to read, compile and run the shader
    #[arg(long)]
    stats: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum EngineName {
    /// The interpreter, which also finds uses of undefined values
    Interp,
    /// Native code, on all cores
    Cpu,
}

fn levels() -> impl TypedValueParser<Value = Level> {
    PossibleValuesParser::new(["none", "speed", "size"]).map(|name| match name.as_str() {
        "none" => Level::None,
        "size" => Level::Size,
        _ => Level::Speed,
    })
}

impl Engine {
    pub(crate) fn run(&self, module: Module, dispatch: &mut Dispatch) -> Result<(), Fault> {
        match self.engine {
            EngineName::Cpu => self.run_natively(module, dispatch),
            EngineName::Interp => {
                if self.level.is_some() || self.jobs.is_some() {
                    say("note: the interpreter ignores -O and -j, which are for --engine cpu");
                }
                let host = &mut LoweredOps::default();
                self.timed("run", || interp::run_hosted(&module, dispatch, host))
            }
        }
    }

    #[cfg(feature = "cpu")]
    fn run_natively(&self, module: Module, dispatch: &mut Dispatch) -> Result<(), Fault> {
        let mut options = tepui::Options::default();
        options.level = self.level.unwrap_or_default();
        let compile = || tepui_cpu::Shader::compile(module, dispatch, &options);
        let mut shader = self.timed("compile", compile)?;
        if let Some(threads) = self.jobs {
            shader = shader.with_threads(threads);
        }
        self.timed("run", || shader.run(dispatch))
    }

    #[cfg(not(feature = "cpu"))]
    fn run_natively(&self, _: Module, _: &mut Dispatch) -> Result<(), Fault> {
        let cause = "--engine cpu needs a tepui that is built with the feature `cpu`";
        Err(Fault::new(interp::FaultKind::Unsupported, cause))
    }

    /// Does `work`, and under `--stats` says how long this `phase` took.
    pub(crate) fn timed<T>(&self, phase: &str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        if self.stats {
            say(format_args!("{phase:8}{:10.3} ms", start.elapsed().as_secs_f64() * 1e3));
        }
        result
    }
}
