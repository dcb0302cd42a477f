//! Extension without a fork: intrinsics, rules, an analysis and a pass, on the facade alone.

mod acme;

use std::rc::Rc;

use tepui::interp::{self, Binding, Dispatch};
use tepui::ir::text;
use tepui::lower::Target;
use tepui::pass::{Analyses, Pipeline};

use acme::{FitsIn, NarrowProducts, Tracer};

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
    acme::declare(&mut module).unwrap();
    let main = module.entry_points()[0].func;
    let function = module.view(main);
    let low = function.insts(function.entry()).nth(2).unwrap().into();
    let [in_8, in_16] = [8, 16].map(|bits| analyses.get(FitsIn(bits), function));
    assert!(!in_8.contains(function, low) && in_16.contains(function, low));
    assert!(Rc::ptr_eq(&in_16, &analyses.get(FitsIn(16), function)));

    assert!(Pipeline::new().each_function(NarrowProducts).run(&mut module).unwrap().changed);
    assert!(!Rc::ptr_eq(&in_16, &analyses.get(FitsIn(16), module.view(main))));
}
