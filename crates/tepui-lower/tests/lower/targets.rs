//! Describing a target, and what `lower` and `check` make of it.

use tepui_ir::{Editor, Error, Module, Op, OpDecl, Props, Scalar, text};
use tepui_lower::{Feature, Space, Target, lower};
use tepui_pass::{Context, FunctionPass, Pipeline};

use crate::parse;

fn lowered(source: &str, target: &Target) -> String {
    let mut module = parse(source);
    lower(&mut module, target).unwrap();
    tepui_verify::verify(&module).unwrap();
    text::print(&module)
}

fn refusal(source: &str, target: &Target) -> String {
    lower(&mut parse(source), target).unwrap_err().to_string()
}

const WAVE: &str = "@file = String \"wave.comp\"
    fn @wave(%x: f32) -> f32 {
      %y: f32 = Tan %x #[line(@file, 12, 3)]
      return %y
    }";

#[test]
fn what_has_no_formula_is_an_error_with_the_op_and_the_line() {
    let message = refusal(WAVE, &Target::scalar().named("acme").without_ops([Op::Sin]));
    assert!(
        message.ends_with("(Sin), from wave.comp:12: the target `acme` has no Sin"),
        "{message}"
    );
    let message = refusal(WAVE, &Target::scalar().without_types([Scalar::F32]));
    assert!(message.ends_with("has no 32-bit float values"), "{message}");
}

#[test]
fn a_target_may_list_the_ops_that_it_has() {
    let target = Target::new("few").only_ops([Op::Sin, Op::Cos]);
    assert!(refusal(WAVE, &target).ends_with("has no FDiv"));
    assert!(lowered(WAVE, &target.clone().with_ops([Op::FDiv])).contains("Cos"));
    assert!(lowered(WAVE, &target.with_ops([Op::Tan])).contains("Tan"));
}

#[test]
fn check_finds_each_thing_that_a_target_lacks() {
    let module = parse(
        "@n: u32 = SpecConstant 1 #[SpecId(0)]
         @shared: ptr<Workgroup, [u32; 2]> = Variable Workgroup
         fn @f(%c: bool, %m: mat2<vec2<f32>>, %v: vec2<f32>, %long: u64) {
           %t: mat2<vec2<f32>> = Transpose %m
           %w: vec2<f32> = FAdd %v, %v
           %sum: u64 = IAdd %long, %long
           %both: [u32; 2] = Load @shared
           switch @n { default { if %c { return } } }
           loop { %i: u32 = Phi entry: 0u32, back: 1u32; if %c { continue } break }
           FunctionCall @g
         }
         fn @g() {}",
    );
    let all = || Target::new("t");
    all().check(&module).unwrap();
    for (target, place, what) in [
        (all().without([Feature::Matrices]), "Transpose", "matrices"),
        (all().without([Feature::Aggregates]), "Load", "structs or arrays as values"),
        (all().without([Feature::Int64]), "IAdd", "64-bit integers"),
        (all().without([Feature::Switches]), "switch", "switches"),
        (all().without([Feature::SpecConstants]), "switch", "specialization constants"),
        (all().without([Feature::EarlyReturns]), "return", "early returns"),
        (all().without([Feature::Continues]), "continue", "continues"),
        (all().without([Feature::Calls]), "FunctionCall", "calls"),
        (all().without([Feature::Phis]), "Phi", "phis"),
        (all().max_width(1).with([Feature::Matrices]), "FAdd", "vectors as wide as this"),
        (all().byte_offsets(&[Space::Shared]), "Load", "typed access to this memory"),
    ] {
        let message = target.check(&module).unwrap_err().to_string();
        assert!(
            message.ends_with(&format!("({place}): the target `t` has no {what}")),
            "{message}"
        );
    }
}

#[test]
fn rules_see_ops_before_they_are_expanded_and_lanewise_intrinsics_are_split() {
    let saturate = OpDecl::new("acme.saturate").with_props(Props::SPECULATABLE | Props::LANEWISE);
    let target = Target::scalar().intrinsic(saturate).rules("FClamp(a, 0, 1) => @acme.saturate(a)");
    let text = lowered(
        "fn @f(%v: vec2<f32>) -> vec2<f32> {
           %w: vec2<f32> = FClamp %v, vec2<f32>(0.0, 0.0), vec2<f32>(1.0, 1.0)
           return %w
         }",
        &target.unwrap(),
    );
    assert_eq!(text.matches(": f32 = acme.saturate").count(), 2, "{text}");
}

#[test]
fn a_rule_may_not_name_an_op_that_was_never_declared() {
    let target = Target::scalar().intrinsic(OpDecl::new("acme.mad"));
    let lower = |target: Target| tepui_lower::lower(&mut tepui_ir::Module::default(), &target);
    for add in [Target::rules, Target::late_rules] {
        let error = lower(add(target.clone(), "Not(a) => @acme.mda(a)").unwrap()).unwrap_err();
        assert!(
            error.to_string().contains("a rule names `@acme.mda`, which the target"),
            "{error}"
        );
        lower(add(target.clone(), "@tepui.offset(a, b) => @acme.mad(a, b)").unwrap()).unwrap();
    }
}

#[test]
fn late_rules_see_only_lowered_values() {
    let mad = OpDecl::new("acme.mad").with_props(Props::SPECULATABLE);
    let target = Target::scalar().without([Feature::Int64]).intrinsic(mad);
    assert!(target.clone().late_rules("IAdd(a, b)").is_err());
    let text = lowered(
        "fn @f(%v: u64) -> u64 { %square: u64 = IMul %v, %v; %w: u64 = IAdd %square, %v; return %w }",
        &target.late_rules("IAdd(IMul!(a, b), c) => @acme.mad(a, b, c)").unwrap(),
    );
    assert!(text.contains(": u32 = acme.mad") && !text.contains("u64 = acme.mad"), "{text}");
}

#[test]
fn rules_do_not_bring_back_what_a_target_lacks() {
    let source = "fn @f(%a: u32, %b: u32) -> u32 {
          %less: bool = ULessThan %a, %b
          %min: u32 = Select %less, %a, %b
          return %min
        }";
    assert!(lowered(source, &Target::scalar()).contains("UMin"));
    assert!(!lowered(source, &Target::scalar().without_ops([Op::UMin])).contains("UMin"));
}

/// Turns one op into another.
struct Swap(Op, Op);

impl FunctionPass for Swap {
    fn name(&self) -> &str {
        "swap"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        let inst = function.insts(function.entry()).find(|&inst| function.op(inst) == self.0);
        let inst = inst.ok_or_else(|| Error::new(format!("there is no {:?}", self.0)))?;
        let operand = function.operands(inst)[0];
        let value = function.before(inst).unary(self.1, operand);
        function.replace(inst, value);
        Ok(())
    }
}

#[test]
fn own_passes_run_before_and_after_lowering() {
    let swap = |from, to| Pipeline::new().each_function(Swap(from, to));
    let target = Target::scalar()
        .early_passes(&swap(Op::Tan, Op::Exp))
        .late_passes(&swap(Op::Exp2, Op::Log));
    assert!(lowered(WAVE, &target).contains("Log2"));
}

#[test]
fn an_empty_module_fits_any_target() {
    let target = Target::scalar().only_ops([]);
    lower(&mut Module::default(), &target).unwrap();
}

#[test]
fn a_constant_that_only_the_backend_knows_becomes_an_instruction() {
    let text = lowered(
        "@tile = TypeCooperativeMatrixKHR f32, 3u32, 16u32, 16u32, 2u32
         @length: u32 = SpecConstantOp CooperativeMatrixLengthKHR, @tile
         @twice: u32 = SpecConstantOp IAdd, @length, @length
         fn @f() -> u32 { return @twice }",
        &Target::scalar(),
    );
    assert!(text.contains("= CooperativeMatrixLengthKHR @tile"), "{text}");
}

#[test]
fn a_target_that_changes_after_use_lowers_as_it_then_is() {
    let source = "fn @f(%x: f32) -> f32 { %y: f32 = FAbs %x; return %y }";
    let target = Target::scalar();
    lower(&mut parse(source), &target).unwrap();
    let error = lower(&mut parse(source), &target.without_types([tepui_ir::Scalar::F32]));
    assert!(error.unwrap_err().message().ends_with("has no 32-bit float values"));
}
