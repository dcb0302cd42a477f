//! Checks that a function's links agree with each other.
