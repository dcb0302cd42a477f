//! Malformed modules get an error that says where and why.

use tepui_ir::Place;
use tepui_testing::assemble_unchecked;

fn error_for(body: &str) -> tepui_ir::Error {
    let start = "%f = OpFunction %u32 None %fn\n%n = OpFunctionParameter %u32\n%entry = OpLabel";
    let text =
        format!("{}%true = OpConstantTrue %bool\n{start}\n{body}\nOpFunctionEnd", crate::LIBRARY);
    tepui_spirv::read(&assemble_unchecked(&text, 3)).unwrap_err()
}

#[test]
fn each_fault_has_its_message_and_word() {
    for (body, cause) in [
        ("%a = OpIAdd %u32 %n %later\nOpReturnValue %a", "is not defined before this use"),
        ("%a = OpIAdd %n %n %n\nOpReturnValue %a", "is not a type"),
        ("%a = OpIAdd %u32 %n %n", "lacks its terminator"),
        ("OpBranch %n", "is not a block of this function"),
        ("OpReturnValue %n\nOpReturnValue %n", "opcode 254"),
        ("OpSwitch %n %a\n%a = OpLabel\nOpReturnValue %n", "no merge instruction"),
        ("OpBranch %a\n%a = OpLabel\nOpBranch %a", "not structured"),
        (
            "OpSelectionMerge %m None\nOpBranchConditional %true %a %m\n%a = OpLabel\nOpBranch %m
            %m = OpLabel\n%p = OpPhi %u32 %n %a\nOpReturnValue %p",
            "no value for a block",
        ),
    ] {
        let error = error_for(body);
        assert!(error.message().contains(cause), "{body}: {error}");
        assert!(matches!(error.place(), Some(Place::Word(20..))), "{body}: {error}");
    }
}

#[test]
fn what_is_read_is_verified() {
    let error = error_for("%a = OpIAdd %u32 %n %true\nOpReturnValue %a");
    assert!(error.message().contains("IAdd"), "{error}");
}

#[test]
fn a_module_cut_off_at_any_word_is_an_error() {
    let words = tepui_testing::words(include_bytes!("../../../../docs/examples/blur.spv"));
    for length in 0..words.len() {
        assert!(tepui_spirv::read(&words[..length]).is_err(), "{length}");
    }
}

#[test]
fn a_module_past_the_size_limit_is_refused_unread() {
    let mut words = vec![0; (1 << 26) + 1];
    words[..5].copy_from_slice(&[0x0723_0203, 0x1_0300, 0, 10, 0]);
    assert!(tepui_spirv::read(&words).unwrap_err().message().contains("limit of 256 MiB"));
}
