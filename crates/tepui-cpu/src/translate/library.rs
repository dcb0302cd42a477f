//! The functions that native code calls for what the machine has no instruction for.

use tepui::ir::eval::Datum;
use tepui::ir::{Op, Scalar};

/// The function that computes `op` as the interpreter does. Most ignore their second argument.
pub(crate) fn function(op: Op) -> Option<extern "C" fn(f64, f64) -> f64> {
    macro_rules! functions {
        ($($op:ident => |$x:pat_param, $y:pat_param| $result:expr,)*) => {
            match op {
                $(Op::$op => {
                    extern "C" fn function($x: f64, $y: f64) -> f64 {
                        $result
                    }
                    Some(function)
                })*
                _ => None,
            }
        };
    }
    functions! {
        Sin => |x, _| libm::sin(x),
        Cos => |x, _| libm::cos(x),
        Tan => |x, _| libm::tan(x),
        Asin => |x, _| libm::asin(x),
        Acos => |x, _| libm::acos(x),
        Atan => |x, _| libm::atan(x),
        Atan2 => |y, x| libm::atan2(y, x),
        Sinh => |x, _| libm::sinh(x),
        Cosh => |x, _| libm::cosh(x),
        Tanh => |x, _| libm::tanh(x),
        Asinh => |x, _| libm::asinh(x),
        Acosh => |x, _| libm::acosh(x),
        Atanh => |x, _| libm::atanh(x),
        Exp => |x, _| libm::exp(x),
        Exp2 => |x, _| libm::exp2(x),
        Log => |x, _| libm::log(x),
        Log2 => |x, _| libm::log2(x),
        Pow => |x, y| libm::pow(x, y),
    }
}

/// What Cranelift calls by name on a processor too old to round or to fuse. Left to itself, it
/// would look in a C library that the program may not have loaded.
pub(crate) fn stand_ins() -> [(&'static str, *const u8); 10] {
    macro_rules! symbols {
        ($($name:literal => $function:ident($($x:ident),*): $ty:ty,)*) => {
            [$({
                extern "C" fn function($($x: $ty),*) -> $ty {
                    libm::$function($($x),*)
                }
                ($name, function as *const u8)
            }),*]
        };
    }
    symbols! {
        "floorf" => floorf(x): f32,
        "floor" => floor(x): f64,
        "ceilf" => ceilf(x): f32,
        "ceil" => ceil(x): f64,
        "truncf" => truncf(x): f32,
        "trunc" => trunc(x): f64,
        "nearbyintf" => roundevenf(x): f32,
        "nearbyint" => roundeven(x): f64,
        "fmaf" => fmaf(x, y, z): f32,
        "fma" => fma(x, y, z): f64,
    }
}

pub(super) extern "C" fn single_to_half(x: f32) -> u32 {
    half::f16::from_f32(x).to_bits().into()
}

pub(super) extern "C" fn double_to_half(x: f64) -> u32 {
    Datum::float(Scalar::Float { bits: 16 }, x).bits().unwrap_or(0) as u32
}
