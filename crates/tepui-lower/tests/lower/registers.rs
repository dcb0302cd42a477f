//! Out of SSA: the classic traps, and how many moves are left.

use tepui_interp::{Binding, Dispatch};
use tepui_ir::{Inst, Module, Op, View, text};
use tepui_lower::{BytePointer, Feature, Registers, Target, lower, passes};

use crate::{parse, run};

/// A shader in which `body` computes `%result` from `%n`.
fn shader(body: &str) -> Module {
    parse(&format!(
        "@Data = TypeStruct u32 #[Block, 0: Offset(0)]
         @data: ptr<StorageBuffer, @Data> = Variable StorageBuffer #[DescriptorSet(0), Binding(0)]
         entry GLCompute \"main\" @main
         fn @main() #[mode LocalSize(1, 1, 1)] {{
           %p: ptr<StorageBuffer, u32> = AccessChain @data, 0u32
           %n: u32 = Load %p
           {body}
           Store %p, %result
         }}"
    ))
}

fn result(module: &Module, n: u32) -> u32 {
    let mut dispatch = Dispatch::default();
    dispatch.buffers.insert(Binding::new(0, 0), n.to_le_bytes().into());
    u32::from_le_bytes(run(module, &dispatch)[0].1[..].try_into().unwrap())
}

fn insts(function: View<'_>) -> impl Iterator<Item = Inst> {
    let function = function.function();
    function.blocks().flat_map(|block| function.insts(block))
}

/// Takes `body` out of SSA, checks that it then gives `expected` for 1, 2, 3 and so on, and returns
/// the numbers of registers and of moves.
fn leave_ssa(body: &str, expected: &[u32]) -> (usize, usize) {
    let mut module = shader(body);
    passes::phis().run(&mut module).unwrap();
    let (printed, function) = (text::print(&module), module.view(module.funcs().next().unwrap()));
    assert!(!printed.contains("Phi"), "{printed}");
    tepui_testing::validate(&tepui_spirv::write(&module).unwrap());
    let reread = text::parse(&printed).unwrap();
    let results: Vec<u32> = (1..).zip(expected).map(|(n, _)| result(&reread, n)).collect();
    assert_eq!(results, expected, "{printed}");
    let registers = Registers::of(function);
    let moves = insts(function).filter_map(|inst| registers.as_move(inst));
    (insts(function).filter(|&inst| registers.contains(inst)).count(), moves.count())
}

/// A loop of `%n` trips around `phis`, with its test at the top.
fn counted(phis: &str) -> String {
    format!(
        "loop {{
           %left: u32 = Phi entry: %n, back: %less
           {phis}
           %done: bool = IEqual %left, 0u32
           if %done {{ break }}
           %less: u32 = ISub %left, 1u32
         }}\n"
    )
}

#[test]
fn a_counter_needs_no_move() {
    assert_eq!(leave_ssa(&(counted("") + "%result: u32 = Not %left"), &[!0, !0]), (1, 0));
}

#[test]
fn the_lost_copy_problem() {
    // The copy for the back edge stands before a branch, and the way out needs the old value.
    let body = "loop {
                  %i: u32 = Phi entry: 0u32, back: %next
                  %next: u32 = IAdd %i, 1u32
                  %goes_on: bool = ULessThan %next, %n
                } continuing { repeat if %goes_on }
                %result: u32 = IMul %i, 10u32";
    assert_eq!(leave_ssa(body, &[0, 10, 20]), (1, 3));
}

#[test]
fn the_swap_problem() {
    let phis = "%a: u32 = Phi entry: 7u32, back: %b; %b: u32 = Phi entry: 2u32, back: %a";
    let body = counted(phis) + "%result: u32 = UDiv %a, %b";
    // Two moves set the registers up, and three swap them.
    assert_eq!(leave_ssa(&body, &[0, 3, 0, 3]), (3, 2 + 3));
}

#[test]
fn a_cycle_with_a_tail_takes_one_spare_move() {
    let phis = "%a: u32 = Phi entry: 1u32, back: %b; %b: u32 = Phi entry: 2u32, back: %c
                %c: u32 = Phi entry: 3u32, back: %a; %tail: u32 = Phi entry: 0u32, back: %a";
    let body = counted(phis) + "%tens: u32 = IMul %a, 10u32; %result: u32 = IAdd %tens, %tail";
    assert_eq!(leave_ssa(&body, &[21, 32, 13, 21]), (5, 4 + 4 + 1));
}

#[test]
fn a_branch_reads_its_condition_before_the_copies() {
    let body = "loop {
                  %goes_on: bool = Phi entry: true, back: %is_low
                  %i: u32 = Phi entry: 0u32, back: %result
                  %result: u32 = IAdd %i, 1u32
                  %is_low: bool = ULessThan %result, %n
                } continuing { repeat if %goes_on }";
    leave_ssa(body, &[2, 3, 4]);
}

#[test]
fn the_zero_for_an_undefined_operand_destroys_nothing() {
    // That zero is written before the branch, so also when the loop goes on to its break.
    let body = "%kept: u32 = IAdd 40u32, 2u32
                loop {
                  %i: u32 = Phi entry: 0u32, back: %next
                  %is_second: bool = IEqual %i, 1u32
                  if %is_second { ^early: break }
                  %next: u32 = IAdd %i, 1u32
                  %goes_on: bool = ULessThan %next, 9u32
                } continuing { repeat if %goes_on }
                %result: u32 = Phi ^early: %kept, repeat: undef<u32>";
    leave_ssa(body, &[42]);
}

#[test]
fn the_two_edges_of_a_repeat_carry_different_values() {
    let body = "loop {
                  %i: u32 = Phi entry: 0u32, back: %next
                  %next: u32 = IAdd %i, 1u32
                  %is_far: bool = IEqual %i, 2u32
                  if %is_far { ^far: break }
                  %goes_on: bool = ULessThan %next, %n
                } continuing { repeat if %goes_on }
                %result: u32 = Phi ^far: %i, repeat: 100u32";
    leave_ssa(body, &[100, 100, 2, 2]);
}

#[test]
fn copies_for_a_case_that_is_fallen_into_spare_the_other_cases() {
    let body = "%x: u32 = IMul %n, 10u32
                switch %n {
                  case 1 { fallthrough }
                  case 2 { %y: u32 = Phi entry: 5u32, fallthrough: %x; ^shared: }
                  default { ^other: }
                }
                %result: u32 = Phi ^shared: %y, ^other: %x";
    leave_ssa(body, &[10, 5, 30]);
}

#[test]
fn a_variable_that_branches_update_stays_in_one_register() {
    let body = "loop {
                  %x: u32 = Phi entry: %n, back: %joined
                  %is_big: bool = UGreaterThan %x, 20u32
                  if %is_big { ^out: break }
                  %is_small: bool = ULessThan %x, 5u32
                  if %is_small { %up: u32 = IAdd %x, 2u32 } else { %thrice: u32 = IMul %x, 3u32 }
                  %joined: u32 = Phi then: %up, else: %thrice
                }
                %result: u32 = Phi ^out: %x";
    assert_eq!(leave_ssa(body, &[45, 54, 45]), (1, 0));
}

#[test]
fn registers_stay_out_of_scratch_memory_and_out_of_pointers() {
    let mut module = parse(
        "@Data = TypeStruct [u32; 1] #[Block, 0: Offset(0)]
         @data: ptr<StorageBuffer, @Data> = Variable StorageBuffer #[DescriptorSet(0), Binding(0)]
         op tepui.offset(speculatable, address)
         fn @f() {
           loop {
             %at: u32 = Phi entry: 0u32, back: %next
             %p: ptr<StorageBuffer, u32> = tepui.offset @data, %at
             %next: u32 = IAdd %at, 4u32
             Store %p, %next
           }
         }",
    );
    lower(&mut module, &Target::scalar().without([Feature::Phis])).unwrap();
    let function = module.view(module.funcs().next().unwrap());
    let registers = Registers::of(function);
    let variables: Vec<_> = insts(function).filter(|&i| function.op(i) == Op::Variable).collect();
    assert!(matches!(variables[..], [only] if registers.contains(only)));
    let pointer = insts(function).find_map(|inst| BytePointer::of(function, inst)).unwrap();
    assert_eq!(registers.holder(pointer.offset), pointer.offset);
}
