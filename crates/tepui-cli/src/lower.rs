//! `tepui lower`

use clap::ValueEnum;
use tepui::lower::Target;

use crate::failure::{Failure, Result, say};
use crate::{files, opt};

#[derive(clap::Args)]
#[group(skip)]
#[command(mut_arg("passes", |arg| arg.hide(true)), mut_arg("inline", |arg| arg.hide(true)))]
pub(crate) struct Args {
    /// The machine to lower for
    #[arg(long, value_enum)]
    target: TargetName,
    /// For a folder, write .tir files in place of SPIR-V
    #[arg(long)]
    text: bool,
    #[command(flatten)]
    pub(crate) job: opt::Args,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum TargetName {
    /// Scalar registers, and memory by byte offsets unless OUT is SPIR-V, which has none
    Scalar,
    /// Registers of four components, typed memory and no 64-bit integers
    Vec4,
    /// Scalar registers of 32 bits, wide accesses, and ops for inputs, outputs, descriptors and textures
    Gpu,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let is_own_form = match args.job.input.is_dir() {
        true => args.text,
        false => files::is_own_form(&args.job.output),
    };
    if args.text && !args.job.input.is_dir() && !files::has_extension(&args.job.output, "tir") {
        return Err(Failure::new("--text is for a folder; for one shader, end OUT in .tir"));
    }
    let target = match args.target {
        TargetName::Scalar if is_own_form => Target::scalar(),
        TargetName::Scalar => Target::scalar().byte_offsets(&[]),
        TargetName::Vec4 => Target::vec4(),
        TargetName::Gpu if is_own_form => Target::gpu(),
        TargetName::Gpu => {
            return Err(Failure::new(
                "SPIR-V lacks the ops of the target gpu; end OUT in .tir or .tib or, for a folder, give --text",
            ));
        }
    };
    let target = target.tuned(|options| *options = args.job.tuning.options());
    opt::run_pipeline(&args.job, target.pipeline(), args.text.then_some("tir"))?;
    if args.target == TargetName::Scalar && !is_own_form {
        say("note: SPIR-V has no byte offsets, so memory keeps its types; text output shows them");
    }
    Ok(())
}
