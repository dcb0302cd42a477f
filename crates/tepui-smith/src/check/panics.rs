//! Turning a panic into a value, so that the case behind it can be reduced.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    /// Set while [`catch`] is at work on this thread.
    static REPORT: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// The result of `work`, or the place and message of its panic, which is not printed.
pub(super) fn catch<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let note = |report: &mut String| *report = info.to_string().replace('\n', " ");
            REPORT
                .with_borrow_mut(|report| report.as_mut().map(note))
                .unwrap_or_else(|| usual(info));
        }));
    });
    let outer = REPORT.replace(Some(String::new()));
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    let report = REPORT.replace(outer);
    result.map_err(|_| report.unwrap_or_default())
}
