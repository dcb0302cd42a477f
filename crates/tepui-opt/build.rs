//! Turns the built-in rules into tables, so that a run spends nothing on reading them.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use tepui_rules::{Rules, Table};

fn main() -> Result<(), Box<dyn Error>> {
    for name in ["simplify", "known", "combine"] {
        let path = format!("src/values/rules/{name}.rules");
        println!("cargo::rerun-if-changed={path}");
        let rules = Rules::parse(&fs::read_to_string(&path)?);
        let mut table = Table::default();
        table.add(&rules.map_err(|error| format!("{path}: {error}"))?);
        let out = env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?;
        fs::write(Path::new(&out).join(format!("{name}.rs")), table.to_rust())?;
    }
    Ok(())
}
