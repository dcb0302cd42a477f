//! What the SPIR-V profile adds.

use tepui_ir::{Labels, Module, Type};
use tepui_verify::{Profile, Verifier};

use crate::{accepts, assert_says, judge};

/// With `header`, `body` is valid only in the general profile; with `remedy`, in both.
#[track_caller]
fn needs(header: &str, remedy: Option<&str>, body: &str, message: &str) {
    let source = |header: &str| {
        format!(
            "{header}
            @Sampler = TypeSampler
            @Holder = TypeStruct [ptr<Workgroup, u32>; 2]
            fn @f(%c: bool, %v: vec2<u32>, %s: @Sampler, %b: ptr<StorageBuffer, u32>, \
            %w: ptr<Workgroup, u32>, %l: ptr<Function, u32>) {{\n{body} // here\n}}"
        )
    };
    accepts(&source(header));
    assert_says(judge(Profile::Spirv, &source(header)), message);
    if let Some(remedy) = remedy {
        assert_eq!(judge(Profile::Spirv, &source(remedy)), Ok(()));
    }
}

const BUFFERS: &str = "capabilities VariablePointersStorageBuffer";
const POINTERS: &str = "capabilities VariablePointers";

#[test]
fn pointers_and_handles_are_chosen_only_with_a_capability() {
    let rule = "SPIR-V with these capabilities cannot choose between values of";
    needs("", Some(BUFFERS), "%p: ptr<StorageBuffer, u32> = Select %c, %b, %b", rule);
    let phi = "if %c {}\n%p: ptr<Workgroup, u32> = Phi then: %w, else: %w";
    needs(BUFFERS, Some(POINTERS), phi, rule);
    needs(POINTERS, None, "%p: ptr<Function, u32> = Select %c, %l, %l", rule);
    needs("", Some("capabilities BindlessTextureNV"), "%p: @Sampler = Select %c, %s, %s", rule);
}

#[test]
fn variables_hold_handles_but_pointers_only_with_a_capability() {
    let variables = "%q: ptr<Function, @Sampler> = Variable Function
        %p: ptr<Function, @Holder> = Variable Function";
    needs("", Some(POINTERS), variables, "cannot have a variable that holds ptr<Workgroup, u32>");
    let global = "@v: ptr<Private, ptr<Private, u32>> = Variable Private";
    assert_says(judge(Profile::Spirv, global), "global `v` (Variable): SPIR-V with these");
}

#[test]
fn old_versions_select_lane_by_lane() {
    let selects = "%a: vec2<u32> = Select undef<vec2<bool>>, %v, %v
        %p: vec2<u32> = Select %c, %v, %v";
    needs("spirv 1.3", Some("spirv 1.4"), selects, "before SPIR-V 1.4");
}

#[test]
fn signedness_and_widths_matter() {
    needs("", None, "%p: i32 = UDiv 1i32, 1i32", "its result must be unsigned");
    needs("", None, "%p: u32 = UMod 1u32, 1i32", "its operands must have the type of its result");
    needs("", None, "%p: i32 = SConvert 1u32", "it must change the width");
}

#[test]
fn declared_ops_are_refused() {
    needs("op acme.wait", None, "acme.wait", "(acme.wait): SPIR-V has no such op");
}

#[test]
fn nesting_and_labels_are_limited() {
    let verdict = |depth: usize, labels: u64| {
        let mut module = Module::default();
        let func = module.add_function(&[], Type::VOID);
        let mut b = module.edit(func).into_builder();
        let (position, selector) = (b.position(), b.u32(0));
        let switch = b.insert_switch(position, selector);
        b.add_case(switch, Labels { values: (0..labels).collect(), is_default: false });
        (0..depth).fold(position, |position, _| {
            let inner = b.insert_loop(position);
            b.terminator(b.first_block(b.regions(inner)[0]))
        });
        Verifier::new(Profile::Spirv).verify(&module)
    };
    assert_eq!(verdict(1023, 16383), Ok(()));
    assert_says(verdict(1024, 1), "(loop): SPIR-V nests constructs at most 1023 deep");
    assert_says(verdict(0, 16384), "(switch): a SPIR-V switch has at most 16383 labels");
}

#[test]
fn before_legalization_pointers_are_free_but_numbers_are_not() {
    let verdict = |body: &str| {
        let source = format!("fn @f(%c: bool, %l: ptr<Function, u32>) {{\n{body}\n}}");
        judge(Profile::SpirvBeforeLegalization, &source)
    };
    assert_eq!(verdict("%p: ptr<Function, u32> = Select %c, %l, %l"), Ok(()));
    assert_says(verdict("%p: u32 = UConvert 1u32 // here"), "it must change the width");
    assert_says(verdict("%p: f32 = FConvert 1.0f32 // here"), "it must change the width");
}
