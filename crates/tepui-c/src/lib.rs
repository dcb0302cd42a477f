//! tepui for C and C++. `include/tepui.h` is generated from these sources, and `docs/c.md` is the manual.

#![expect(unsafe_code, reason = "this is the boundary to C")]
#![expect(clippy::missing_safety_doc, reason = "the header's first lines say it for all")]

mod boundary;
mod optimizer;
mod reflection;

use std::ffi::c_char;

pub use boundary::{TepuiMessages, TepuiSeverity, TepuiStatus};
pub use optimizer::{
    TepuiBinary, TepuiOptimizer, tepui_binary_free, tepui_optimizer_create,
    tepui_optimizer_destroy, tepui_optimizer_run,
};
pub use reflection::{
    TEPUI_NONE, TepuiDescriptor, TepuiEntryPoint, TepuiMember, TepuiReflection, TepuiScalar,
    TepuiShape, TepuiSpecConstant, TepuiStruct, TepuiVarying, tepui_reflect, tepui_reflection_free,
};

/// The version of the library, such as "0.1.0". The text is never freed.
#[unsafe(no_mangle)]
pub extern "C" fn tepui_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

#[cfg(test)]
mod tests {
    use std::{env, fs};

    #[test]
    fn each_pass_of_the_cpp_header_is_a_flag() {
        let header = include_str!("../include/tepui.hpp");
        let flags: Vec<&str> =
            header.split("\nTEPUI_PASS(").skip(1).filter_map(|it| it.split('"').nth(1)).collect();
        assert!(flags.len() > 60);
        tepui_flags::Flags::parse(flags).unwrap();
    }

    #[test]
    fn the_header_is_up_to_date() {
        let builder = cbindgen::Builder::new()
            .with_config(cbindgen::Config::from_file("cbindgen.toml").unwrap());
        let mut header = Vec::new();
        builder.with_src("src/lib.rs").generate().unwrap().write(&mut header);
        if env::var_os("TEPUI_BLESS").is_some() {
            fs::write("include/tepui.h", &header).unwrap();
        }
        assert!(fs::read("include/tepui.h").unwrap() == header, "TEPUI_BLESS=1 writes it again");
    }
}
