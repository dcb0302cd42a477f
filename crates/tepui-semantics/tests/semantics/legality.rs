//! Each "no" has its reason.

use tepui_ir::{Inst, View};
use tepui_semantics::Refusal::*;
use tepui_semantics::{Verdict, may_merge, may_move, may_remove, may_repeat, may_speculate};

use crate::{find, parse};

const SOURCE: &str = "
@Data = TypeStruct u32, [u32; 4] #[Block, 0: Volatile]
@Table = TypeStruct [u32; 4] #[Block]
@data: ptr<StorageBuffer, @Data> = Variable StorageBuffer
@tables: ptr<Uniform, [@Table; 2]> = Variable Uniform
@push: ptr<PushConstant, @Table> = Variable PushConstant
fn @f(%i: u32, %x: f32) {
  %sum: u32 = IAdd %i, %i
  %ratio: u32 = UDiv 1u32, %i
  %slope: f32 = DPdx %x
  %to_clock: ptr<StorageBuffer, u32> = AccessChain @data, 0u32
  %to_last: ptr<StorageBuffer, u32> = AccessChain @data, 1u32, 3u32
  %to_beyond: ptr<StorageBuffer, u32> = AccessChain @data, 1u32, 4u32
  %to_picked: ptr<Uniform, u32> = AccessChain @tables, %i, 0u32, 0u32
  %to_marked: ptr<Uniform, u32> = AccessChain @tables, %i, 0u32, 0u32 #[NonUniform]
  %to_pushed: ptr<PushConstant, u32> = AccessChain @push, 0u32, 1u32
  %to_any: ptr<PushConstant, u32> = AccessChain @push, 0u32, %i
  %clock: u32 = Load %to_clock
  %last: u32 = Load %to_last
  %picked: u32 = Load %to_picked
  %marked: u32 = Load %to_marked
  %pushed: u32 = Load %to_pushed
  %any: u32 = Load %to_any
}";

#[track_caller]
fn check(question: fn(View<'_>, Inst) -> Verdict, cases: &[(&str, Verdict)]) {
    let module = parse(SOURCE);
    for &(name, expected) in cases {
        let (function, inst) = find(&module, name);
        assert_eq!(question(function, inst), expected, "{name}");
    }
}

#[test]
fn only_a_volatile_load_has_to_stay() {
    check(may_remove, &[("clock", Err(HasEffect)), ("last", Ok(())), ("slope", Ok(()))]);
}

#[test]
fn loads_merge_where_memory_cannot_change() {
    check(
        may_merge,
        &[("picked", Ok(())), ("last", Err(MemoryMayChange)), ("clock", Err(HasEffect))],
    );
    check(
        may_repeat,
        &[("to_last", Ok(())), ("last", Err(MemoryMayChange)), ("slope", Err(Convergent))],
    );
}

#[test]
fn what_rests_on_a_uniform_index_does_not_move() {
    check(
        may_move,
        &[
            ("picked", Err(NeedsUniform)),
            ("any", Err(NeedsUniform)),
            ("marked", Ok(())),
            ("pushed", Ok(())),
            ("slope", Err(Convergent)),
        ],
    );
}

#[test]
fn what_may_be_undefined_keeps_its_guard() {
    check(
        may_speculate,
        &[
            ("sum", Ok(())),
            ("ratio", Err(MayBeUndefined)),
            ("to_last", Ok(())),
            ("to_beyond", Err(MayBeOutOfBounds)),
            ("to_any", Err(MayBeOutOfBounds)),
            ("pushed", Ok(())),
            ("last", Err(MayBeOutOfBounds)),
        ],
    );
}
