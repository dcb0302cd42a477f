//! Exits, constructs and terminators.

use tepui_ir::{Construct, Def, Editor, Exit, Labels, Op, Type};

use crate::{accepts, rejects, rejects_after};

fn function(body: &str) -> String {
    format!("fn @f(%c: bool, %n: u32, %b: u8) {{\n{body}\n}}")
}

/// `body` is valid until `edit`, which gets its constructs, changes it.
#[track_caller]
fn rejects_edit(body: &str, message: &str, edit: impl FnOnce(&mut Editor<'_>, &[Construct])) {
    rejects_after(&function(body), message, |module| {
        let mut function = module.edit(crate::first(module));
        let constructs: Vec<Construct> = function.constructs().collect();
        edit(&mut function, &constructs);
    });
}

/// The first region of the last construct in `body` is given an exit.
#[track_caller]
fn rejects_exit(body: &str, message: &str, exit: impl FnOnce(&[Construct]) -> Exit) {
    rejects_edit(body, message, |f, constructs| {
        let block = f.last_block(f.regions(constructs[constructs.len() - 1])[0]);
        f.set_exit(block, exit(constructs), None, |_| None);
    });
}

#[test]
fn every_exit_has_a_place() {
    accepts(&function(
        "loop {
          switch %n {
            case 0 { fallthrough }
            case 1 { if %c { break switch } else { break loop } }
            case 2 { continue }
            case 3 { Kill }
            case 4 { unreachable }
            default { return }
          }
        } continuing {
          loop { if %c { break } else { continue } }
          switch %n { default { if %c { break } } }
          repeat if %c
        }",
    ));
}

#[test]
fn jumps_go_to_the_innermost_construct_of_their_kind() {
    let innermost = "(break): its target must be the innermost loop or switch";
    rejects_exit("loop { loop {} }", innermost, |c| Exit::Break(c[0]));
    rejects_exit("switch %n { default { loop {} } }", innermost, |c| Exit::Break(c[0]));
    let switches = "switch %n { default { switch %n { default {} } } }";
    rejects_exit(switches, innermost, |c| Exit::Break(c[0]));
    rejects_exit("if %c {}", innermost, |c| Exit::Break(c[0]));
    rejects_exit("loop {}\nif %c {}", innermost, |c| Exit::Break(c[0]));
    let innermost = "(continue): its target must be the innermost loop";
    rejects_exit("loop { loop {} }", innermost, |c| Exit::Continue(c[0]));
    rejects_exit("switch %n { default {} }", innermost, |c| Exit::Continue(c[0]));
}

#[test]
fn a_continuing_region_is_left_only_at_its_end() {
    let rule = "a continuing region can be left only at its end";
    for jump in ["return", "Kill", "unreachable"] {
        rejects(
            &function(&format!("loop {{}} continuing {{ loop {{\n{jump} // here\n}} }}")),
            rule,
        );
    }
    let body = "loop {} continuing { if %c {} }";
    rejects_exit(body, rule, |c| Exit::Break(c[0]));
    rejects_exit(body, rule, |c| Exit::Continue(c[0]));
}

#[test]
fn some_exits_end_only_certain_regions() {
    rejects(&function("end // here"), "a function's body cannot just end");
    let rule = "only the end of a case that has another after it can fall through";
    rejects_exit("if %c {}", rule, |_| Exit::Fallthrough);
    rejects_exit("switch %n { default {} }", rule, |_| Exit::Fallthrough);
    let rule = "only the end of a continuing region can repeat";
    rejects_exit("loop {}", rule, |_| Exit::RepeatIf(true));
    rejects_exit("loop {} continuing { if %c {} }", rule, |_| Exit::RepeatIf(true));
}

#[test]
fn terminators_take_what_their_exits_need() {
    rejects(&function("if %n {} // here"), "(if): the condition must be a Boolean, not u32");
    let repeat = "loop {} continuing {\nrepeat if %n // here\n}";
    rejects(&function(repeat), "(repeat): the condition must be a Boolean, not u32");
    rejects(&function("switch %c { default {} } // here"), "must be an integer, not bool");
    rejects(&function("return %n // here"), "the function returns void, not u32");
    rejects("fn @f() -> u32 {\nreturn // here\n}", "the function returns u32, not void");
    rejects("fn @f() -> u32 {\nreturn 1i32 // here\n}", "the function returns u32, not i32");
    rejects_edit("", "(unreachable): it takes no operand", |f, _| {
        f.set_exit(f.entry(), Exit::Unreachable, Some(f.params()[0].into()), |_| None);
    });
    rejects_edit("", "(terminate): the op does not fit the block's exit", |f, _| {
        f.set_exit(f.entry(), Exit::Terminate, None, |_| None);
    });
}

#[test]
fn terminators_stand_last() {
    rejects_edit("", "instruction 1 (Kill): a terminator must stand last", |f, _| {
        f.insert(f.terminator(f.entry()), Def::new(Op::Kill, Type::VOID, &[]));
    });
    rejects_edit("", "instruction 1 (EmitVertex): a block must end in a terminator", |f, _| {
        f.set_terminate(f.entry(), Def::new(Op::EmitVertex, Type::VOID, &[]));
    });
}

#[test]
fn a_switch_has_one_default_and_distinct_labels() {
    let relabel = |message: &str, case: usize, values: &[u64], is_default: bool| {
        rejects_edit("switch %b {\ncase 255 {}\ndefault {}\n}", message, |f, c| {
            f.set_labels(f.regions(c[0])[case], Labels { values: values.to_vec(), is_default });
        });
    };
    relabel("(switch): exactly one case must be the default", 0, &[], true);
    relabel("(switch): exactly one case must be the default", 1, &[1], false);
    relabel("(switch): a case has no label", 0, &[], false);
    relabel("(switch): label 255 appears twice", 1, &[255], true);
    relabel("(switch): label 256 does not fit the selector", 0, &[256], false);
}

#[test]
fn hints_have_their_parameters() {
    accepts(&function("loop #[control(MaxIterations, 8)] {}"));
    rejects_edit("loop {}", "(loop): hints: too few literals", |f, c| f.set_hints(c[0], &[0x20]));
    rejects_edit("if %c {}", "(if): hints: 32 is not a known", |f, c| f.set_hints(c[0], &[0x20]));
}
