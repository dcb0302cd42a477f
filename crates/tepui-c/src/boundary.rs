//! What every call does on its way in and out: pointers are checked, and failures become messages.

use std::borrow::Cow;
use std::ffi::{CString, c_char, c_void};
use std::panic::{self, AssertUnwindSafe};

use tepui::Error;
use tepui::ir::Place;

/// How a call ended. Unless it went well, there has been a message.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TepuiStatus {
    /// It went well.
    Ok,
    /// A pointer is null or misaligned.
    BadArgument,
    /// A flag is unknown, or its value is bad.
    BadFlag,
    /// The module is no valid shader, or the flags ask for what it does not allow.
    BadModule,
    /// A fault in tepui. Its objects can still be used.
    InternalError,
}

/// How grave a message is.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TepuiSeverity {
    /// The call fails.
    Error,
    /// The call goes on.
    Warning,
}

/// Where the messages of a call go. Without one, or without its function, they are dropped.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct TepuiMessages {
    /// Is called on the caller's thread, and must not throw or jump out. `word` is the offset into
    /// the module that the message is about, or 0. `text` is UTF-8, and lasts until it returns.
    pub report: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            severity: TepuiSeverity,
            word: usize,
            text: *const c_char,
        ),
    >,
    /// Is handed to it.
    pub user: *mut c_void,
}

pub(crate) struct Failure(pub(crate) TepuiStatus, pub(crate) Error);

/// What the library finds wrong is the module's fault, unless the caller says otherwise.
impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(TepuiStatus::BadModule, error)
    }
}

pub(crate) fn bad_pointer(name: &str) -> Failure {
    Failure(TepuiStatus::BadArgument, Error::new(format!("`{name}` is null or misaligned")))
}

/// Does `work`, which gives its warnings, and tells `messages` how that went.
pub(crate) unsafe fn guard(
    messages: *const TepuiMessages,
    work: impl FnOnce() -> Result<Vec<String>, Failure>,
) -> TepuiStatus {
    let report = |severity, word, text: &str| {
        // SAFETY: the caller gives null or a valid pointer, and a function that fits its type.
        if let Some(&TepuiMessages { report: Some(report), user }) = unsafe { messages.as_ref() } {
            let text = CString::new(text.replace('\0', "\\0")).unwrap_or_default();
            unsafe { report(user, severity, word, text.as_ptr()) };
        }
    };
    // Nothing that outlives a call is changed by it, so a panic leaves nothing half done.
    let outcome = panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let cause = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(payload.downcast_ref::<&str>().copied());
        Err(Failure(
            TepuiStatus::InternalError,
            Error::new(format!("a fault in tepui: {}", cause.unwrap_or("unknown"))),
        ))
    });
    match outcome {
        Ok(warnings) => {
            warnings.iter().for_each(|text| report(TepuiSeverity::Warning, 0, text));
            TepuiStatus::Ok
        }
        Err(Failure(status, error)) => {
            let word = if let Some(Place::Word(word)) = error.place() { word } else { 0 };
            report(TepuiSeverity::Error, word, error.message());
            status
        }
    }
}

/// Puts `empty` where a result is to go, so that the caller can free it whatever happens.
pub(crate) unsafe fn result<'a, T>(
    place: *mut T,
    name: &str,
    empty: T,
) -> Result<&'a mut T, Failure> {
    if place.is_null() || !place.is_aligned() {
        return Err(bad_pointer(name));
    }
    // SAFETY: it is aligned and not null, and the caller gives room for a `T`.
    unsafe {
        place.write(empty);
        Ok(&mut *place)
    }
}

/// The `count` items from `first` on, which may be null if there are none.
pub(crate) unsafe fn list<'a, T>(
    first: *const T,
    count: usize,
    name: &str,
) -> Result<&'a [T], Failure> {
    match count {
        0 => Ok(&[]),
        _ if first.is_null() || !first.is_aligned() => Err(bad_pointer(name)),
        _ if count > isize::MAX as usize / size_of::<T>() => Err(Failure(
            TepuiStatus::BadArgument,
            Error::new(format!("`{name}` cannot be that long")),
        )),
        // SAFETY: it is aligned and not null, and the caller gives that many.
        _ => Ok(unsafe { std::slice::from_raw_parts(first, count) }),
    }
}

/// The words of a module, in our byte order.
pub(crate) unsafe fn module<'a>(
    words: *const u32,
    count: usize,
) -> Result<Cow<'a, [u32]>, Failure> {
    const SWAPPED_MAGIC: u32 = 0x0302_2307;
    // SAFETY: as for `list`.
    Ok(match unsafe { list(words, count, "words") }? {
        words @ [SWAPPED_MAGIC, ..] => words.iter().map(|word| word.swap_bytes()).collect(),
        words => words.into(),
    })
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use super::*;

    #[test]
    fn a_panic_becomes_an_error_with_a_message() {
        unsafe extern "C" fn keep(
            user: *mut c_void,
            _: TepuiSeverity,
            _: usize,
            text: *const c_char,
        ) {
            unsafe { *user.cast::<String>() = CStr::from_ptr(text).to_str().unwrap().to_owned() };
        }
        let mut said = String::new();
        let messages = TepuiMessages { report: Some(keep), user: (&raw mut said).cast() };
        assert_eq!(
            unsafe { guard(&messages, || panic!("out of\0order")) },
            TepuiStatus::InternalError
        );
        assert_eq!(said, "a fault in tepui: out of\\0order");
    }
}
