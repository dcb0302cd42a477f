//! An optimizer that is made from flags once, and used for any number of modules.

use std::ffi::{CStr, c_char};
use std::ptr;

use tepui::Error;
use tepui::pass::Pipeline;
use tepui_flags::Flags;

use crate::boundary::{self, Failure, TepuiMessages, TepuiStatus, bad_pointer, guard};

/// Passes and their options. It never changes, so any number of threads may use one at once.
#[derive(Debug)]
pub struct TepuiOptimizer {
    flags: Flags,
    pipeline: Pipeline,
}

/// A module that the library has made. `tepui_binary_free` frees it.
#[repr(C)]
#[derive(Debug)]
pub struct TepuiBinary {
    /// Its words; null if there is no module.
    pub words: *mut u32,
    /// How many words it has.
    pub count: usize,
}

const NO_BINARY: TepuiBinary = TepuiBinary { words: ptr::null_mut(), count: 0 };

/// Makes an optimizer from `count` flags of `tepui opt` or of spirv-opt, such as "-O". Without a
/// flag that chooses passes it runs none. `*optimizer` becomes null if this fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tepui_optimizer_create(
    flags: *const *const c_char,
    count: usize,
    messages: *const TepuiMessages,
    optimizer: *mut *mut TepuiOptimizer,
) -> TepuiStatus {
    let bad_flag = |error| Failure(TepuiStatus::BadFlag, error);
    let word = |&flag: &*const c_char| match flag.is_null() {
        true => Err(bad_pointer("flags")),
        // SAFETY: the caller gives text that ends in a NUL.
        false => unsafe { CStr::from_ptr(flag) }
            .to_str()
            .map_err(|_| bad_flag(Error::new("a flag is not UTF-8"))),
    };
    // SAFETY: the caller's pointers are null or valid.
    unsafe {
        guard(messages, || {
            let optimizer = boundary::result(optimizer, "optimizer", ptr::null_mut())?;
            let words: Vec<&str> = boundary::list(flags, count, "flags")?
                .iter()
                .map(word)
                .collect::<Result<_, _>>()?;
            let flags = Flags::parse(words).map_err(bad_flag)?;
            *optimizer =
                Box::into_raw(Box::new(TepuiOptimizer { pipeline: flags.pipeline(), flags }));
            Ok(Vec::new())
        })
    }
}

/// Optimizes the module of `count` words, which may have either byte order. `*result` becomes
/// empty if this fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tepui_optimizer_run(
    optimizer: *const TepuiOptimizer,
    words: *const u32,
    count: usize,
    messages: *const TepuiMessages,
    result: *mut TepuiBinary,
) -> TepuiStatus {
    // SAFETY: the caller's pointers are null or valid.
    unsafe {
        guard(messages, || {
            let result = boundary::result(result, "result", NO_BINARY)?;
            let TepuiOptimizer { flags, pipeline } = &boundary::list(optimizer, 1, "optimizer")?[0];
            let mut module = flags.read(&boundary::module(words, count)?)?;
            flags.admit(&module)?;
            let outcome = pipeline.run(&mut module)?;
            let words = Box::into_raw(flags.write(&module)?.into_boxed_slice());
            *result = TepuiBinary { words: words.cast(), count: words.len() };
            Ok(outcome.warnings)
        })
    }
}

/// Frees an optimizer that no thread is using, unless it is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tepui_optimizer_destroy(optimizer: *mut TepuiOptimizer) {
    if !optimizer.is_null() {
        // SAFETY: it is a box from `tepui_optimizer_create`.
        drop(unsafe { Box::from_raw(optimizer) });
    }
}

/// Frees a module from `tepui_optimizer_run`, whose fields are unchanged, and leaves it empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tepui_binary_free(binary: *mut TepuiBinary) {
    // SAFETY: the pointer is null or valid, and the words are a box from `tepui_optimizer_run`.
    if let Some(binary) = unsafe { binary.as_mut() }.filter(|binary| !binary.words.is_null()) {
        drop(unsafe { Box::from_raw(ptr::slice_from_raw_parts_mut(binary.words, binary.count)) });
        *binary = NO_BINARY;
    }
}
