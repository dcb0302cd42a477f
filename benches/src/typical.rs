//! A shader such as applications have many of.

use tepui::ir::spv::{
    Decoration, Dim, ExecutionMode, ExecutionModel, ImageFormat, LoopControl, StorageClass,
};
use tepui::ir::{Def, Globals, Op, Scalar, Type};

use crate::code::{Program, block, resource, strided};
use crate::expr::{Expr, Var, apply, call, less};

/// The id of the specialization constant of [`typical`], which is how many lights it adds up.
pub const LIGHT_COUNT_ID: u32 = 0;

const MAX_LIGHTS: u32 = 8;

/// A textured and lit fragment shader, as SPIR-V. It has a loop, a call and an early return.
pub fn typical() -> Vec<u32> {
    let mut p = Program::new();
    let globals = p.module.globals_mut();
    let float = globals.scalar_type(Scalar::F32);
    let [vec2, vec4] = [2, 4].map(|count| globals.vector_type(float, count));
    let position = interface(globals, StorageClass::Input, 0, "position", vec4);
    let normal = interface(globals, StorageClass::Input, 1, "normal", vec4);
    let uv = interface(globals, StorageClass::Input, 2, "uv", vec2);
    let color = interface(globals, StorageClass::Output, 0, "color", vec4);

    let per_light = strided(globals, vec4, Some(MAX_LIGHTS), 16);
    let members = [(vec4, 0), (vec4, 16), (per_light, 32), (per_light, 32 + 16 * MAX_LIGHTS)];
    let scene = block(globals, StorageClass::Uniform, 1, &members);
    let [eye, ambient, light_positions, light_colors] = [0, 1, 2, 3].map(|at| scene.at(at));
    let texture = sampled_image(globals, float);
    let texture = resource(globals, StorageClass::UniformConstant, 2, texture);
    let light_count = globals.add(Def::new(Op::SpecConstant, p.uint, &[]).with_literals(&[4]));
    globals.decorate(light_count, Decoration::SpecId, &[LIGHT_COUNT_ID]);

    let dot = |a: Var, b: Var| Expr::Typed(Op::Dot, float, vec![a.into(), b.into()]);
    let normalize = |vector: Expr| Expr::Apply(Op::Normalize, vec![vector]);
    let brightness = p.function([vec4; 3], float, |f, [normal, to_light, to_eye]| {
        let direction = f.local(normalize(to_light.into()));
        let diffuse = f.local(dot(normal, direction));
        f.return_if(less(diffuse, 0.0), 0.0.into());
        let halfway = f.local(normalize(direction + to_eye));
        let gloss = f.local(apply(Op::Pow, apply(Op::FMax, dot(normal, halfway), 0.0), 32.0));
        f.ret(apply(Op::FDiv, diffuse + gloss * 0.5, dot(to_light, to_light) + 1.0));
    });
    let main = p.function([], Type::VOID, |f, []| {
        let sample = Expr::Typed(Op::ImageSampleImplicitLod, vec4, vec![texture.into(), uv.into()]);
        let (albedo, light) = (f.local(sample), f.local(ambient));
        let normal = f.local(normalize(normal.into()));
        let to_eye = f.local(normalize(eye - position));
        let i = f.open_for(Expr::Value(light_count.into()), LoopControl::None);
        let to_light = light_positions.at(i) - position;
        let strength = call(brightness, [normal.into(), to_light, to_eye.into()]);
        f.set(light, light + apply(Op::VectorTimesScalar, light_colors.at(i), strength));
        f.close();
        f.set(color, albedo * light);
        f.set(color.at(3), albedo.at(3));
    });
    p.entry_point(ExecutionModel::Fragment, main, &[position, normal, uv, color]);
    p.mode(main, ExecutionMode::OriginUpperLeft, &[]);
    tepui::spirv::write(&p.module).expect("the shader is valid")
}

fn interface(globals: &mut Globals, class: StorageClass, at: u32, name: &str, ty: Type) -> Var {
    let variable = globals.variable(class, ty, None);
    globals.decorate(variable, Decoration::Location, &[at]);
    globals.set_name(variable, name);
    Var(variable.into())
}

/// The type that GLSL calls `sampler2D`.
fn sampled_image(globals: &mut Globals, float: Type) -> Type {
    let (depth, arrayed, multisampled, sampled) = (0, 0, 0, 1);
    let form = [Dim::_2D.0, depth, arrayed, multisampled, sampled, ImageFormat::Unknown.0];
    let image =
        globals.intern(Def::new(Op::TypeImage, Type::VOID, &[float.into()]).with_literals(&form));
    let combined = globals.intern(Def::new(Op::TypeSampledImage, Type::VOID, &[image.into()]));
    globals.as_type(combined.into()).expect("a type")
}
