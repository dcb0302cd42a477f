//! Peak memory and output size for call trees at growing depth.
//!
//! This is a program of its own because counting allocations would slow the timed benchmarks.

use tepui::Options;
use tepui::opt::InlineMode;
use tepui_benches::{FAMILIES, Growth, typical};

fn main() -> Result<(), tepui::Error> {
    // What is set up once in a process must not count towards the first row.
    tepui::optimize(&typical(), &Options::default())?;
    println!("| family | inline | depth | input bytes | output bytes | peak heap bytes |");
    println!("|---|---|--:|--:|--:|--:|");
    for family in FAMILIES.iter().filter(|family| family.growth == Growth::CallTree) {
        for (name, mode) in [("auto", InlineMode::Auto), ("all", InlineMode::All)] {
            let mut options = Options::default();
            options.inline.mode = mode;
            for depth in [4, 8, 16, 32, 64] {
                let (input, mut output) = (family.words(depth), Ok(Vec::new()));
                let heap =
                    allocation_counter::measure(|| output = tepui::optimize(&input, &options));
                let [input, output] = [input, output?].map(|words| size_of_val(&words[..]));
                let (family, peak) = (family.name, heap.bytes_max);
                println!("| {family} | {name} | {depth} | {input} | {output} | {peak} |");
            }
        }
    }
    Ok(())
}
