//! Tests of the text form.

mod stored;
