//! Runs compute shaders as native code. This is tepui's reference backend: it uses nothing but the
//! public API of [`tepui`], and gives the results of [`tepui::interp`].
//!
//! ```
//! use tepui::interp::{Binding, Dispatch};
//!
//! let module = tepui::ir::text::parse(include_str!("../tests/count.tir"))?;
//! let (mut dispatch, counter) = (Dispatch::default(), Binding::new(0, 0));
//! dispatch.buffers.insert(counter, vec![0; 4]);
//!
//! let shader = tepui_cpu::Shader::compile(module, &dispatch, &tepui::Options::default())?;
//! shader.run(&mut dispatch)?;
//! dispatch.groups = [10, 1, 1];
//! shader.run(&mut dispatch)?;
//! assert_eq!(dispatch.buffers[&counter], [11 * 8, 0, 0, 0]);
//! # Ok::<(), tepui::Error>(())
//! ```
//!
//! # Reading the source
//!
//! The entry point becomes one native function, which runs one invocation until it ends or comes to
//! a *stop*, where it has to wait for others. Called again, it goes on from there.
//!
//! | to compile | | to run | |
//! |---|---|---|---|
//! | `target` | has tepui lower the module | `grid` | deals workgroups out to threads |
//! | `stops` | finds the stops | `regions` | lays out the memory that can be reached |
//! | `translate` | makes Cranelift's IR | `workgroup` | runs invocations from stop to stop |
//! | `jit` | makes machine code, and calls it | `subgroup` | computes subgroup ops |
//!
//! `abi` holds what the two sides agree on, and `compiled` what the first hands to the second.

mod abi;
mod compiled;
mod grid;
mod jit;
mod regions;
mod shader;
mod stops;
mod subgroup;
mod target;
mod translate;
mod workgroup;

pub use shader::Shader;
