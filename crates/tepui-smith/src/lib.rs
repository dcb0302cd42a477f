//! A generator of valid compute, vertex and fragment shaders, and the checks that fuzz tepui with them.
//!
//! ```
//! use tepui_smith::{Check, Choices, Program};
//!
//! let mut program = Program::generate(&mut Choices::from_seed(7));
//! tepui_interp::run(&program.module, &mut program.dispatch).unwrap();
//! Check::Pipeline.run_seed(7).unwrap();
//! ```

mod check;
mod choices;
mod generate;

pub use check::{Check, Failure};
pub use choices::Choices;
pub use generate::Program;
