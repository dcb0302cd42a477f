//! Runs a check on one seed after another, and prints each failure, reduced.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Parser;
use tepui_smith::Check;

#[derive(Parser)]
struct Arguments {
    /// loops, passes, pipeline, spirv-read, tir-parse, lower, gpu, divergence or facts
    #[arg(value_parser = check_named)]
    check: Check,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    from: u64,
    /// Stop after this many seeds
    #[arg(long, default_value_t = u64::MAX, hide_default_value = true)]
    seeds: u64,
    /// Stop after this long
    #[arg(long, default_value_t = 10)]
    seconds: u64,
    /// Stop after this many failures
    #[arg(long, default_value_t = 1)]
    failures: u64,
}

fn check_named(name: &str) -> Result<Check, &'static str> {
    Check::ALL.into_iter().find(|check| check.name() == name).ok_or("there is no such check")
}

fn main() -> ExitCode {
    let Arguments { check, from, seeds, seconds, failures } = Arguments::parse();
    let (start, mut tried, mut failed) = (Instant::now(), 0, 0);
    while tried < seeds && failed < failures && start.elapsed() < Duration::from_secs(seconds) {
        let seed = from.wrapping_add(tried);
        if let Err(failure) = check.run_seed(seed) {
            println!("// {} --from {seed}\n{failure}", check.name());
            failed += 1;
        }
        tried += 1;
    }
    eprintln!("{}: {failed} of {tried} seeds failed, in {:.1?}", check.name(), start.elapsed());
    if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
