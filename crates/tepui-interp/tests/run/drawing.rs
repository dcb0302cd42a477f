//! Vertex and fragment shaders.

use tepui_interp::{Dispatch, Fault, Slot, Varyings};
use tepui_ir::Module;
use tepui_ir::spv::BuiltIn;

use crate::{OUT, dispatch};

const POSITION: Slot = Slot::BuiltIn(BuiltIn::Position, 0);

fn compile(name: &str, source: &str) -> Module {
    let extensions = "#extension GL_EXT_demote_to_helper_invocation : enable";
    let words = tepui_testing::compile(name, &format!("#version 460\n{extensions}\n{source}"), &[]);
    tepui_spirv::read(&words).unwrap()
}

fn floats(first: Slot, values: &[f32]) -> Varyings {
    (0..).zip(values).map(|(at, value)| (first.plus(at), value.to_bits())).collect()
}

/// A vertex whose first four locations hold its position on the screen, in pixels of a target of 4.
fn corner(x: f32, y: f32, w: f32) -> Varyings {
    let mut vertex = floats(POSITION, &[(x / 2.0 - 1.0) * w, (y / 2.0 - 1.0) * w, 0.25 * w, w]);
    vertex.extend((0..4).flat_map(|location| floats(Slot::Location(location, 0), &[x, y])));
    vertex
}

/// A triangle over all of a target of 4 by 4.
pub(crate) fn covered() -> Dispatch {
    let mut dispatch = dispatch(1);
    dispatch.draw.size = [4, 4];
    dispatch.draw.vertices =
        vec![corner(0.0, 0.0, 1.0), corner(0.0, 8.0, 1.0), corner(8.0, 0.0, 1.0)];
    dispatch
}

/// For each pixel, the `vec4 colour` of a shader that has `at` and `o[]`. -1 stands for a pixel without a
/// fragment, and -2 for what is undefined.
pub(crate) fn draw(source: &str, dispatch: &mut Dispatch) -> Result<Vec<[f32; 4]>, Fault> {
    let prelude = "layout(location = 0) in vec2 at; layout(location = 0) out vec4 colour;
                   layout(binding = 0) buffer Out { uint o[]; };";
    tepui_interp::run(&compile("a.frag", &format!("{prelude}{source}")), dispatch)?;
    let channel = |pixel: &Varyings, at| {
        pixel.get(&Slot::Location(0, at)).map_or(-2.0, |&bits| f32::from_bits(bits))
    };
    let colour = |pixel: &Option<Varyings>| {
        [0, 1, 2, 3].map(|at| pixel.as_ref().map_or(-1.0, |it| channel(it, at)))
    };
    Ok(dispatch.draw.outputs.iter().map(colour).collect())
}

#[test]
fn variables_take_their_locations_components_and_built_ins() {
    let module = compile(
        "a.vert",
        "layout(location = 1) in mat2 turn; layout(location = 3, component = 2) in float extra;
         layout(location = 0) out Block { float first[2]; layout(location = 5) dvec3 wide; int last; };
         void main() {
             gl_Position.yz = turn[1];
             first[1] = extra;
             wide.z = 2.0;
             last = gl_VertexIndex * 10 + gl_InstanceIndex;
         }",
    );
    let mut vertex = floats(Slot::Location(2, 0), &[3.0, 4.0, 0.0, 0.0, 0.0, 0.0, 5.0]);
    vertex.insert(Slot::BuiltIn(BuiltIn::InstanceIndex, 0), 7);
    let mut dispatch = dispatch(0);
    dispatch.draw.vertices = vec![vertex; 6];
    tepui_interp::run(&module, &mut dispatch).unwrap();
    let mut expected = floats(POSITION.plus(1), &[3.0, 4.0]);
    expected.extend(floats(Slot::Location(1, 0), &[5.0]));
    expected.extend([
        (Slot::Location(6, 0), 0),
        (Slot::Location(6, 1), 0x4000_0000),
        (Slot::Location(7, 0), 57),
    ]);
    assert_eq!(dispatch.draw.outputs[5], Some(expected));
}

#[test]
fn triangles_that_share_an_edge_cover_each_pixel_once() {
    let mut dispatch = covered();
    let corners = [(0, 0), (0, 4), (4, 4), (0, 0), (4, 0), (4, 4)];
    dispatch.draw.vertices = corners.map(|(x, y)| corner(x as f32, y as f32, 1.0)).into();
    let source = "void main() { atomicAdd(o[0], 1); colour = vec4(gl_FrontFacing, gl_PrimitiveID, gl_FragCoord.xz); }";
    let pixels = draw(source, &mut dispatch).unwrap();
    assert_eq!(dispatch.buffers[&OUT], 16_u32.to_le_bytes());
    // The diagonal is the left edge of the upper triangle, which goes clockwise.
    assert_eq!(pixels[4..6], [[1.0, 0.0, 0.5, 0.25], [0.0, 1.0, 1.5, 0.25]]);
}

#[test]
fn pixels_are_clipped() {
    let mut dispatch = covered();
    for (vertex, distance) in dispatch.draw.vertices.iter_mut().zip([2.0, 2.0, -6.0]) {
        vertex.extend(floats(Slot::BuiltIn(BuiltIn::ClipDistance, 0), &[distance]));
    }
    dispatch.draw.vertices[1].extend(floats(POSITION.plus(2), &[-0.5]));
    let pixels = draw("void main() { colour = vec4(1); }", &mut dispatch).unwrap();
    let drawn: Vec<usize> = (0..16).filter(|&at| pixels[at][0] == 1.0).collect();
    assert_eq!(drawn, [0, 1, 4, 5, 8, 9]);
}

#[test]
fn inputs_are_interpolated_as_they_ask() {
    let mut dispatch = covered();
    dispatch.draw.vertices =
        vec![corner(-0.5, 0.5, 1.0), corner(-0.5, 8.5, 1.0), corner(7.5, 0.5, 3.0)];
    let source = "layout(location = 1) noperspective in vec2 linear; layout(location = 2) flat in vec2 first;
        void main() { colour = vec4(at.x, linear.x, first.x, interpolateAtOffset(linear, vec2(-0.25, 0)).x); }";
    // Halfway to a vertex that is three times as far is a quarter of the way in space.
    assert_eq!(draw(source, &mut dispatch).unwrap()[3], [1.5, 3.5, -0.5, 3.25]);
}

#[test]
fn helpers_complete_a_quad_and_write_nothing() {
    let mut dispatch = covered();
    dispatch.draw.vertices =
        vec![corner(1.0, 1.0, 1.0), corner(1.0, 3.0, 1.0), corner(3.0, 1.0, 1.0)];
    let source = "void main() {
        float product = at.x * at.y;
        colour = vec4(dFdxFine(product), dFdxCoarse(product), fwidth(product), dFdy(float(gl_HelperInvocation)));
        if (atomicAdd(o[0], 1) < 9) o[0] += 10;
    }";
    let pixels = draw(source, &mut dispatch).unwrap();
    assert_eq!((pixels[5], pixels[4]), ([1.5, 0.5, 3.0, -1.0], [-1.0; 4]));
    assert_eq!(dispatch.buffers[&OUT], 11_u32.to_le_bytes());
}

#[test]
fn derivatives_outlive_demotion_but_not_discard_or_divergence() {
    let second_pixel = |statement: &str| {
        let source = format!(
            "void leave() {{ {statement}; }}
             void main() {{
                 if (at.x < 1) leave();
                 colour.xy = vec2(dFdx(at.x), dFdx(float(helperInvocationEXT())));
                 if (at.y < 1) colour.z = dFdx(at.x);
                 atomicAdd(o[0], 1);
             }}"
        );
        let mut dispatch = covered();
        let pixels = draw(&source, &mut dispatch).unwrap();
        assert_eq!((pixels[0], dispatch.buffers[&OUT][0]), ([-1.0; 4], 12));
        pixels[1]
    };
    assert_eq!(second_pixel("demote"), [1.0, -1.0, -2.0, -2.0]);
    assert_eq!(second_pixel("discard"), [-2.0; 4]);
}

#[test]
fn a_fault_names_its_pixel() {
    let fault = draw("void main() { o[int(at.y)] = 1; }", &mut covered()).unwrap_err();
    assert!(fault.to_string().ends_with("(pixel 0,1)"), "{fault}");
}
