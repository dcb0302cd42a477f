//! What accesses do, by their masks and by the declarations of what they reach.

use tepui_semantics::layout::Layouts;
use tepui_semantics::{MemoryAccess, communicates, make_volatile, split_copy};

use crate::{find, parse};

const SOURCE: &str = "
@Row = TypeArray vec4<f32>, 4u32 #[ArrayStride(32)]
@Inner = TypeStruct u32, u32 #[0: Offset(0), 1: Offset(4), 1: Coherent]
@Data = TypeStruct u32, @Inner, @Row #[Block, 0: Offset(0), 1: Offset(16), 2: Offset(64)]
@data: ptr<StorageBuffer, @Data> = Variable StorageBuffer
fn @f(%unknown: ptr<StorageBuffer, u32>) {
  %own: ptr<Function, @Inner> = Variable Function
  %first: ptr<StorageBuffer, u32> = AccessChain @data, 0u32
  %inner: ptr<StorageBuffer, @Inner> = AccessChain @data, 1u32
  %flag: ptr<StorageBuffer, u32> = AccessChain %inner, 1u32
  %beside: ptr<StorageBuffer, u32> = AccessChain %inner, 0u32
  %z: ptr<StorageBuffer, f32> = AccessChain @data, 2u32, 3u32, 2u32
  %of_first: u32 = Load %first, Aligned, 16
  %of_inner: @Inner = Load %inner
  %of_flag: u32 = Load %flag
  %of_beside: u32 = Load %beside
  %of_z: f32 = Load %z
  %of_own: @Inner = Load %own
  %of_unknown: u32 = Load %unknown
  %shared: u32 = Load %first, NonPrivatePointer
  %atomic: u32 = AtomicLoad %first, 1u32, 66u32
  CopyMemory %first, %beside, Aligned, 16, Aligned|Nontemporal, 4
}";

#[test]
fn coherence_comes_from_any_member_that_an_access_covers_and_from_its_mask() {
    let module = parse(SOURCE);
    let names = "of_first of_inner of_flag of_beside of_own of_unknown shared atomic".split(' ');
    let is_shared = |name: &&str| {
        let (function, inst) = find(&module, name);
        communicates(function, inst)
    };
    assert_eq!(
        Vec::from_iter(names.filter(is_shared)),
        ["of_inner", "of_flag", "of_unknown", "shared", "atomic"]
    );
}

#[test]
fn an_access_knows_its_bytes_its_alignment_and_its_ordering() {
    let mut module = parse(SOURCE);
    let layouts = Layouts::new(module.globals_mut());
    let facts = |name| {
        let (function, inst) = find(&module, name);
        let access = MemoryAccess::of(function, inst).unwrap();
        (access.range(function, &layouts), access.alignment, access.ordering.map(|it| it.0))
    };
    assert_eq!(facts("of_first"), (Some(0..4), Some(16), None));
    assert_eq!(facts("of_inner"), (Some(16..24), None, None));
    assert_eq!(facts("of_z"), (Some(168..172), None, None));
    assert_eq!(facts("atomic"), (Some(0..4), None, Some(66)));
}

#[test]
fn each_side_of_a_copy_keeps_its_own_mask() {
    let mut module = parse(SOURCE);
    let (function, atomic) = find(&module, "atomic");
    let (func, copy, ty) = (function.func(), function.next(atomic).unwrap(), function.ty(atomic));
    let mut function = module.edit(func);
    make_volatile(&mut function, copy);
    let facts = |it: MemoryAccess| (it.writes, it.alignment, it.is_volatile);
    let expected = [(true, Some(16), true), (false, Some(4), true)];
    assert_eq!(Vec::from_iter(MemoryAccess::all(function.view(), copy).map(facts)), expected);
    let load = split_copy(&mut function, copy, ty);
    assert_eq!(
        [copy, load].map(|it| facts(MemoryAccess::of(function.view(), it).unwrap())),
        expected
    );
}
