//! Text as people save it, damaged text, and text that is very deep or wide.

use fastrand::Rng;
use tepui_ir::text::{parse, print};
use tepui_ir::{Module, Place, Scalar, Type};

use crate::reread;
use crate::stored::FILES;

#[test]
fn the_way_a_file_is_saved_makes_no_difference() {
    for file in FILES {
        let clean = print(&parse(file).unwrap());
        let variants = [
            clean.replace('\n', "\r\n"),
            clean.replace('\n', " // old\r"),
            format!("\u{feff}{clean}"),
            clean.replace("  ", "\t"),
            clean.replace("  ", "\u{a0}"),
            clean.trim_end().to_owned(),
            clean.replace('\n', " // a \" comment\n\n"),
        ];
        for variant in variants {
            assert_eq!(print(&parse(&variant).unwrap()), clean, "{variant:?}");
        }
    }
}

fn mutate(rng: &mut Rng, file: &str) -> String {
    let by_lines = rng.bool();
    let split = |text: &'_ str| -> Vec<String> {
        let is_end = |c| c == '\n' || (!by_lines && " ,:<>()[]".contains(c));
        text.split_inclusive(is_end).map(str::to_owned).collect()
    };
    let (mut pieces, others) = (split(file), split(FILES[rng.usize(..FILES.len())]));
    for _ in 0..rng.usize(1..3) {
        let (at, other) = (rng.usize(..pieces.len()), rng.usize(..pieces.len()));
        match rng.u8(..6) {
            0 => pieces[at].clear(),
            1 => pieces.swap(at, other),
            2 => pieces[at] = pieces[other].clone(),
            3 => pieces.insert(at, others[rng.usize(..others.len())].clone()),
            4 => pieces[at] = pieces[at].replace(char::is_numeric, &rng.u8(..7).to_string()),
            _ => {
                pieces[at].push(rng.choice("\"\\%@^-.;{}é\0".chars().collect::<Vec<_>>()).unwrap())
            }
        }
    }
    pieces.concat()
}

/// Whether `text` parses. If so it survives printing, and if not the error has a place.
fn is_accepted(text: &str) -> bool {
    let result = std::panic::catch_unwind(|| match parse(text) {
        Ok(module) => Some(reread(&module)),
        Err(error) => {
            assert!(matches!(error.place(), Some(Place::Text { .. })), "{error}");
            None
        }
    });
    result.unwrap_or_else(|_| panic!("for the text:\n{text}")).is_some()
}

#[test]
fn mutated_text_is_refused_or_survives_printing() {
    let (mut rng, count) = (Rng::with_seed(1), 900);
    let texts = FILES.iter().cycle().take(count).map(|file| mutate(&mut rng, file));
    let accepted = texts.filter(|text| is_accepted(text)).count();
    assert!((count / 20..count / 2).contains(&accepted), "{accepted} were accepted");
}

#[test]
fn text_that_is_cut_off_inside_a_function_is_refused() {
    let file = FILES[1].trim_end();
    let cuts = file.find("fn ").unwrap() + 1..file.len();
    cuts.for_each(|end| assert!(!is_accepted(&file[..end]), "{}", &file[..end]));
}

#[test]
fn deep_constructs_need_no_stack_and_give_linear_text() {
    let depth = 1100;
    let opening = "loop { if %c { break } switch %x { default { if %c { ".repeat(depth);
    let text = format!("tir 1\nfn @f(%c: bool, %x: u32) {{ {opening}{} }}", "}}}}".repeat(depth));
    let check = move || {
        let module = reread(&parse(&text).unwrap());
        let view = module.view(module.funcs().next().unwrap());
        assert_eq!(view.constructs().count(), 4 * depth);
        assert!(print(&module).len() < 1000 * depth);
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(check).unwrap().join().unwrap();
}

#[test]
fn a_wide_switch_keeps_each_value_on_its_edge() {
    let width = 3000;
    let cases: String = (0..width).map(|n| format!("case {n} {{ ^{n}: }}\n")).collect();
    let edges: Vec<String> = (0..width).rev().map(|n| format!("^{n}: {n}u32")).collect();
    let phi = format!("%y: u32 = Phi {}", edges.join(",\n"));
    let module = reread(
        &parse(&format!("tir 1\nfn @f(%x: u32) {{ switch %x {{ {cases} }} {phi} }}")).unwrap(),
    );
    let view = module.view(module.funcs().next().unwrap());
    let switch = view.constructs().next().unwrap();
    assert_eq!(view.regions(switch).len(), width);
    for &case in view.regions(switch) {
        let value = view.phi_operand(view.first(view.merge(switch)), view.last_block(case));
        assert_eq!(module.globals().bits(value), Some(view.labels(case).values[0]));
    }
}

#[test]
fn deep_types_are_declared_in_steps_and_refused_inline() {
    let mut module = Module::default();
    let globals = module.globals_mut();
    let scalar = globals.scalar_type(Scalar::F32);
    let ty = (0..5000).fold(scalar, |ty, _| globals.array_type(ty, 2));
    module.add_function(&[ty], Type::VOID);
    let again = reread(&module);
    let view = again.view(again.funcs().next().unwrap());
    let levels =
        std::iter::successors(Some(view.ty(view.params()[0])), |&ty| again.globals().member(ty, 0));
    assert_eq!(levels.count(), 5001);

    let error = parse(&format!("tir 1\n@a = TypeStruct {}", "[".repeat(100_000))).unwrap_err();
    assert!(error.message().contains("nest over 32 deep"), "{error}");
}
