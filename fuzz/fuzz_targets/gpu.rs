#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tepui_smith::Check::Gpu.run_bytes(bytes).unwrap());
