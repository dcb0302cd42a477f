//! Tests of the passes on memory and globals that a `.tir` file cannot express.

mod options;
mod random;
mod shaders;
