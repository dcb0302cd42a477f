//! Rounding and denormal modes.

use tepui::Level;
use tepui::interp::FaultKind;
use tepui::ir::spv::{Capability, Decoration, ExecutionMode, FPRoundingMode};
use tepui::ir::{Annotation, AnnotationKind, Inst, Module, Op};

use crate::{OUT, agrees, dispatch, glsl, run};

const TOWARD_ZERO: (ExecutionMode, Capability) =
    (ExecutionMode::RoundingModeRTZ, Capability::RoundingModeRTZ);
const FLUSHING: (ExecutionMode, Capability) =
    (ExecutionMode::DenormFlushToZero, Capability::DenormFlushToZero);

fn in_mode(source: &str, (mode, capability): (ExecutionMode, Capability)) -> Module {
    let mut module = glsl(source);
    module.header_mut().capabilities.push(capability);
    let main = module.view(module.entry_points()[0].func).global();
    for bits in [16, 32, 64] {
        module.globals_mut().annotate(main, Annotation::new(AnnotationKind::Mode(mode), &[bits]));
    }
    module
}

#[test]
fn execution_modes_give_the_results_of_the_interpreter() {
    let source = "layout(local_size_x = 32) in;
        void main() {
            uint n = (id + 1) * 0x9e3779b9u, at = id * 7;
            precise float x = float(n), y = float(int(n)) * 1e-29, z = subgroupAdd(x);
            precise float16_t h = float16_t(x * 1e-12);
            precise double d = double(uint64_t(n) * n) / double(y);
            o[at] = floatBitsToUint(x / z - 0.3);
            o[at + 1] = floatBitsToUint(y * y);
            o[at + 2] = floatBitsToUint(fma(x, 0.7, z));
            o[at + 3] = float16BitsToUint16(h * h);
            o[at + 4] = uint(doubleBitsToUint64(d + 0.1));
            o[at + 5] = uint(doubleBitsToUint64(double(x) * 1e-160lf * 1e-160lf));
            o[at + 6] = floatBitsToUint(float(d));
        }";
    let mut plain = dispatch(32 * 7);
    tepui::interp::run(&glsl(source), &mut plain).unwrap();
    for mode in [TOWARD_ZERO, FLUSHING] {
        let module = in_mode(source, mode);
        agrees(&module, &dispatch(32 * 7));
        assert_ne!(run(&module, dispatch(32 * 7), Level::Speed).unwrap(), plain);
    }
}

#[test]
fn a_conversion_rounds_as_it_is_decorated() {
    let source = "layout(binding = 0) buffer Halves { f16vec2 halves; };
        void main() { halves = f16vec2(vec2(1.0004, -1.0009) + float(o[1])); }";
    let expected = [(FPRoundingMode::RTZ, 0xbc00_3c00), (FPRoundingMode::RTP, 0xbc00_3c01_u32)];
    for (rounding, bits) in expected {
        let mut module = glsl(source);
        let mut main = module.edit(module.entry_points()[0].func);
        let is_conversion = |&inst: &Inst| main.op(inst) == Op::FConvert;
        let conversion = main.insts(main.entry()).find(is_conversion).unwrap();
        main.annotate(
            conversion,
            Annotation::decoration(Decoration::FPRoundingMode, &[rounding.0]),
        );
        let buffers = run(&module, dispatch(2), Level::Speed).unwrap().buffers;
        assert_eq!(buffers[&OUT][..4], bits.to_le_bytes());
    }
}

#[test]
fn what_cannot_be_honoured_is_refused() {
    for (body, mode, cause) in [
        ("double x = o[0]; o[0] = uint(fma(x, x, x));", TOWARD_ZERO, "only to nearest"),
        ("o[0] = uint(unpackHalf2x16(o[0]).x);", FLUSHING, "cannot flush"),
    ] {
        let module = in_mode(&format!("void main() {{ {body} }}"), mode);
        let fault = run(&module, dispatch(1), Level::Speed).unwrap_err();
        assert!(
            fault.kind() == FaultKind::Unsupported && fault.to_string().contains(cause),
            "{fault}"
        );
    }
}
