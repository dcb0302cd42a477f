//! Links the command statically and at a fixed address, where that works. Most builds start it once
//! for each shader, and loading libraries and relocating takes longer than such a shader does.
//!
//! The usual way is `-C target-feature=+crt-static`, which a package cannot ask for. So the shared
//! libraries that rustc names get stand-ins, which lead the linker to the archives.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const STAND_INS: [(&str, &str); 7] = [
    ("gcc_s", "-lgcc_eh -lgcc"),
    ("c", "-l:libc.a -lgcc_eh -lgcc"),
    ("m", "-l:libm.a"),
    ("dl", "-l:libdl.a"),
    ("rt", "-l:librt.a"),
    ("util", "-l:libutil.a"),
    ("pthread", "-l:libpthread.a"),
];

/// It needs threads, unwinding and mathematics.
const PROBE: &str = "fn main() {
    let base = std::env::args().count() as f64;
    assert!(std::thread::spawn(move || assert!(base.powf(0.3) < 0.0)).join().is_err());
}";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let setting = |name| env::var(name).unwrap_or_default();
    // Flags of the user's own, such as a sanitizer, may need the usual way.
    let is_wanted = setting("CARGO_FEATURE_STATIC") == "1"
        && setting("TARGET").ends_with("-linux-gnu")
        && setting("TARGET") == setting("HOST")
        && setting("RUSTC_LINKER").is_empty()
        && !["sanitize", "link", "crt-static", "prefer-dynamic"]
            .iter()
            .any(|part| setting("CARGO_ENCODED_RUSTFLAGS").contains(part));
    if !is_wanted {
        return Ok(());
    }
    let folder = PathBuf::from(setting("OUT_DIR"));
    for (library, archives) in STAND_INS {
        fs::write(folder.join(format!("lib{library}.so")), format!("GROUP({archives})\n"))?;
    }
    let arguments = [format!("-L{}", folder.display()), "-static".into(), "-no-pie".into()];
    if works(&setting("RUSTC"), &folder, &arguments)? {
        arguments.iter().for_each(|argument| println!("cargo::rustc-link-arg-bins={argument}"));
    }
    Ok(())
}

/// Many systems have no archive of their C library.
fn works(rustc: &str, folder: &Path, arguments: &[String]) -> io::Result<bool> {
    fs::write(folder.join("probe.rs"), PROBE)?;
    let arguments = arguments.iter().map(|argument| format!("-Clink-arg={argument}"));
    let built = Command::new(rustc).current_dir(folder).arg("probe.rs").args(arguments).output()?;
    Ok(built.status.success()
        && Command::new(folder.join("probe")).output().is_ok_and(|ran| ran.status.success()))
}
