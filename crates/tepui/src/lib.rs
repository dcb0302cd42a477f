//! A shader compiler middle end: SSA over structured control flow, with the analyses and
//! optimizations that a backend needs, and a reader and a writer for SPIR-V.
//!
//! To optimize a shader, call [`optimize`]. To work on the IR, [`spirv::read`] a module and run an
//! [`opt::pipeline`] or passes of your own on it.

pub use tepui_adapt as adapt;
pub use tepui_dataflow as dataflow;
pub use tepui_dominance as dominance;
pub use tepui_facts as facts;
pub use tepui_interface as interface;
pub use tepui_interp as interp;
pub use tepui_ir as ir;
pub use tepui_ir::Error;
pub use tepui_lcssa as lcssa;
pub use tepui_link as link;
pub use tepui_loops as loops;
pub use tepui_lower as lower;
pub use tepui_opt as opt;
pub use tepui_opt::{Level, Options};
pub use tepui_pass as pass;
pub use tepui_semantics as semantics;
#[cfg(feature = "source")]
pub use tepui_source as source;
pub use tepui_spirv as spirv;
pub use tepui_verify as verify;

mod optimizer;

pub use optimizer::Optimizer;

/// Optimizes a SPIR-V shader module. The same words and options always give the same result. For many
/// modules, an [`Optimizer`] is quicker.
///
/// ```
/// use tepui::ir::{EntryPoint, Module, Op, Type, spv::ExecutionModel};
///
/// // A shader that computes something and throws it away. Yours would come from a file.
/// let mut module = Module::default();
/// let main = module.add_function(&[], Type::VOID);
/// module.entry_points_mut().push(EntryPoint::new(ExecutionModel::Vertex, "main", main));
/// let mut b = module.edit(main).into_builder();
/// let two = b.u32(2);
/// b.binary(Op::IMul, two, two);
/// let words = tepui::spirv::write(&module)?;
///
/// let optimized = tepui::optimize(&words, &tepui::Options::default())?;
/// assert!(optimized.len() < words.len());
/// # Ok::<(), tepui::Error>(())
/// ```
///
/// # Errors
/// If `words` is not a valid shader module, or `options` ask for what it does not allow.
pub fn optimize(words: &[u32], options: &Options) -> Result<Vec<u32>, Error> {
    Optimizer::new(options).run(words)
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/passes.md")]
struct PassesPage;
