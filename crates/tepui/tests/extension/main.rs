//! Extension without a fork: intrinsics, rules, an analysis and a pass, on the facade alone.
//!
//! `TEPUI_BLESS=1` writes each result into its file under `passes`.

mod acme;

use std::rc::Rc;
use std::{env, fs};

use tepui::interp::{self, Binding, Dispatch};
use tepui::ir::{Module, text};
use tepui::lower::Target;
use tepui::pass::{Analyses, Pipeline};
use tepui::verify::Verifier;
use tepui::{Error, Options, opt};

use acme::{FitsIn, NarrowProducts, Tracer};

fn declare(module: &mut Module) -> Result<(), Error> {
    let mut intrinsics = acme::intrinsics().into_iter();
    intrinsics.try_for_each(|decl| module.globals_mut().declare_op(decl).map(drop))
}

fn run_passes(names: &str, module: &mut Module) -> Result<(), Error> {
    let (mut options, mut pipeline) = (Options::default(), Pipeline::new());
    options.values.add_rules(acme::RULES)?;
    for name in names.split(',') {
        pipeline = match name {
            "narrow-products" => pipeline.each_function(NarrowProducts),
            "-O" => pipeline.then(&opt::pipeline(&options)),
            _ => pipeline.then(&opt::pass(name, &options)?),
        };
    }
    declare(module)?;
    pipeline.run_observed(module, &mut Verifier::default()).map(drop)
}

#[test]
fn passes_give_the_expected_text() {
    let paths: Vec<_> = fs::read_dir("tests/extension/passes").unwrap().collect();
    assert!(!paths.is_empty());
    for path in paths.into_iter().map(|entry| entry.unwrap().path()) {
        let (file, name) = (fs::read_to_string(&path).unwrap(), path.display());
        let refreshed = text::run_pass_test(&file, run_passes);
        let refreshed = refreshed.unwrap_or_else(|error| panic!("{name}: {error}"));
        if env::var_os("TEPUI_BLESS").is_some_and(|value| value == "1") {
            fs::write(&path, refreshed).unwrap();
        } else {
            assert!(refreshed == file, "{name} should be:\n{refreshed}");
        }
    }
}

const SHADER: &str = r#"tir 1
op acme.trace
@Data = TypeStruct u32 #[Block, 0: Offset(0)]
@data: ptr<StorageBuffer, @Data> = Variable StorageBuffer #[DescriptorSet(0), Binding(0)]
entry GLCompute "main" @main
fn @main() #[mode LocalSize(1, 1, 1)] {
  %p: ptr<StorageBuffer, u32> = AccessChain @data, 0u32
  %x: u32 = Load %p
  %low: u32 = BitwiseAnd %x, 0xffffu32
  acme.trace %low
  %narrow: u32 = IMul %low, 1001u32
  %wide: u32 = IMul %x, 3u32
  %sum: u32 = IAdd %narrow, %wide
  Store %p, %sum
}"#;

#[test]
fn a_target_takes_them_all_and_the_interpreter_runs_the_result() {
    let target = acme::intrinsics().into_iter().fold(Target::scalar(), Target::intrinsic);
    let target = target.late_passes(&Pipeline::new().each_function(NarrowProducts));
    let original = text::parse(SHADER).unwrap();
    let mut lowered = original.clone();
    tepui::lower::lower(&mut lowered, &target.rules(acme::RULES).unwrap()).unwrap();
    let printed = text::print(&lowered);
    assert!(printed.contains("= acme.mad24 %low, 1001u32, %wide"), "{printed}");

    let (x, binding) = (0x7654_3210_u32, Binding::new(0, 0));
    for module in [original, lowered] {
        let (mut dispatch, mut tracer) = (Dispatch::default(), Tracer::default());
        dispatch.buffers.insert(binding, x.to_le_bytes().into());
        interp::run_hosted(&module, &mut dispatch, &mut tracer).unwrap();
        assert_eq!(dispatch.buffers[&binding], (x.wrapping_mul(3) + 0x3210 * 1001).to_le_bytes());
        assert_eq!(tracer.0, [0x3210]);
    }
}

#[test]
fn an_analysis_is_cached_by_its_parameter_until_the_function_changes() {
    let (mut module, mut analyses) = (text::parse(SHADER).unwrap(), Analyses::new());
    declare(&mut module).unwrap();
    let main = module.entry_points()[0].func;
    let function = module.view(main);
    let low = function.insts(function.entry()).nth(2).unwrap().into();
    let [in_8, in_16] = [8, 16].map(|bits| analyses.get(FitsIn(bits), function));
    assert!(!in_8.contains(function, low) && in_16.contains(function, low));
    assert!(Rc::ptr_eq(&in_16, &analyses.get(FitsIn(16), function)));

    assert!(Pipeline::new().each_function(NarrowProducts).run(&mut module).unwrap().changed);
    assert!(!Rc::ptr_eq(&in_16, &analyses.get(FitsIn(16), module.view(main))));
}
