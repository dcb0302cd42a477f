//! Sampled and storage images. The red of each texel is its number in its image.

use tepui_interp::{Binding, Dispatch, Extent, Filter, Image, Sampler, Wrap};
use tepui_ir::spv::ImageFormat;

use crate::drawing::{covered, draw};
use crate::{OUT, dispatch, glsl};

const IMAGE: Binding = Binding::new(0, 1);

fn numbered(size: [u32; 3], layers: u32, levels: u32) -> Image {
    let extent = Extent { size, layers, levels, samples: 1 };
    Image::from_fn(extent, |number| {
        [number as f32, 100.0 + number as f32, 0.0, 1.0].map(f32::to_bits)
    })
}

fn with(image: Image, change: impl Fn(&mut Sampler)) -> Dispatch {
    let mut dispatch = covered();
    dispatch.images.insert(IMAGE, image);
    change(dispatch.samplers.entry(IMAGE).or_default());
    dispatch
}

/// What `expression` gives in the first pixel, where `t` is of the type `kind`.
fn first(kind: &str, expression: &str, mut dispatch: Dispatch) -> [f32; 4] {
    let source = format!(
        "layout(binding = 1) uniform {kind} t; void main() {{ colour = vec4({expression}); }}"
    );
    draw(&source, &mut dispatch).unwrap()[0]
}

#[test]
fn filters_and_address_modes() {
    let row =
        "texture(t, 0.5).r, texture(t, -0.375).r, texture(t, 1.0).r, textureOffset(t, 0.125, 2).r";
    let along = |filter, wrap| {
        first(
            "sampler1D",
            row,
            with(numbered([4, 1, 1], 1, 1), |it| (it.filter, it.wrap) = (filter, wrap)),
        )
    };
    assert_eq!(along(Filter::Linear, Wrap::Repeat), [1.5, 2.0, 1.5, 2.0]);
    assert_eq!(along(Filter::Nearest, Wrap::MirroredRepeat), [2.0, 1.0, 3.0, 2.0]);
    assert_eq!(along(Filter::Linear, Wrap::ClampToEdge), [1.5, 0.0, 3.0, 2.0]);
    assert_eq!(along(Filter::Linear, Wrap::ClampToBorder), [1.5, 0.0, 1.5, 2.0]);
}

#[test]
fn levels_follow_from_derivatives_bias_and_gradients() {
    // The levels start at the texels 0, 16 and 20.
    let mipmapped = || with(numbered([4, 4, 1], 1, 3), |it| it.filter = Filter::Nearest);
    let levels = "texture(t, at / 2).r, texture(t, at / 4, 2).r, textureLod(t, vec2(0), 0.25).r,
                  textureGrad(t, vec2(0), vec2(0), vec2(0, 0.5)).r";
    assert_eq!(first("sampler2D", levels, mipmapped()), [16.0, 20.0, 4.0, 16.0]);
    let queries = "textureQueryLod(t, at * 4), textureQueryLevels(t), textureSize(t, 1).y";
    assert_eq!(first("sampler2D", queries, mipmapped()), [2.0, 4.0, 3.0, 2.0]);
    let divergent = "at.x < 1 ? texture(t, at / 4).r : 0";
    assert_eq!(first("sampler2D", divergent, mipmapped())[0], -2.0);
    assert_eq!(first("sampler2D", divergent, with(numbered([4, 4, 1], 1, 1), |_| {}))[0], 0.0);
}

#[test]
fn gathers_fetches_comparisons_and_projection() {
    let plain = |layers| with(numbered([4, 4, 1], layers, 1), |_| {});
    assert_eq!(
        first("sampler2DArray", "textureGather(t, vec3(0.25, 0.25, 7), 1)", plain(2)),
        [120.0, 121.0, 117.0, 116.0]
    );
    let offsets = "textureGatherOffsets(t, vec2(0.25), ivec2[](ivec2(0), ivec2(1, 0), ivec2(0, 2), ivec2(-1)))";
    assert_eq!(first("sampler2D", offsets, plain(1)), [0.0, 1.0, 8.0, 15.0]);
    let fetches = "texelFetchOffset(t, ivec2(1), 0, ivec2(2, 0)).r, texelFetch(t, ivec2(4, 0), 0).r, textureProj(t, vec3(1, 1, 2)).rg";
    assert_eq!(first("sampler2D", fetches, plain(1)), [7.0, -2.0, 7.5, 107.5]);
    assert_eq!(first("sampler2DShadow", "textureProj(t, vec4(1, 1, 19, 2))", plain(1))[0], 0.25);
}

#[test]
fn the_faces_of_a_cube_meet() {
    let directions = "texture(t, vec3(0, 0, -1)).r, texture(t, vec3(2, 1, -1)).r, texture(t, vec3(1, 0.5, 1)).r, texture(t, vec3(1)).r";
    // Texel 0 borders on texel 17 along an edge, and on texel 11 too at a corner.
    let expected = [21.5, 1.0, 8.5, 28.0 / 3.0];
    assert_eq!(first("samplerCube", directions, with(numbered([2, 2, 1], 6, 1), |_| {})), expected);
}

#[test]
fn images_that_differ_between_invocations_are_non_uniform() {
    let outcome = |index: &str| {
        let source = format!(
            "\n#extension GL_EXT_nonuniform_qualifier : require
             layout(binding = 1) uniform texture2D all[2]; layout(binding = 2) uniform sampler s;
             void main() {{ colour = textureLod(sampler2D(all[{index}(int(at.x) & 1)], s), vec2(0), 0); }}"
        );
        let mut dispatch = with(numbered([1; 3], 1, 1), |_| {});
        dispatch.images.insert(IMAGE.with_element(1), numbered([2, 1, 1], 1, 1));
        draw(&source, &mut dispatch).map(|pixels| [pixels[0][0], pixels[1][0]])
    };
    assert_eq!(outcome("nonuniformEXT"), Ok([0.0, 0.5]));
    assert!(outcome("").unwrap_err().to_string().contains("not NonUniform"));
}

#[test]
fn storage_images_keep_what_their_format_holds() {
    let module = glsl(
        "layout(binding = 1, rg8) uniform image2D colours; layout(binding = 2, r32ui) uniform uimage1D counts;
         layout(local_size_x = 3) in;
         void main() {
             imageStore(colours, ivec2(id, 0), vec4(0.5, 7, 7, 7));
             o[id] = imageAtomicAdd(counts, 1, 5) + imageLoad(counts, 0).x;
         }",
    );
    let (mut dispatch, counts) = (dispatch(3), Binding::new(0, 2));
    dispatch.images.insert(IMAGE, numbered([2, 1, 1], 1, 1).with_format(ImageFormat::Rg8));
    dispatch.images.insert(
        counts,
        Image::from_fn(Extent { size: [2, 1, 1], ..Extent::default() }, |_| [1; 4]),
    );
    tepui_interp::run(&module, &mut dispatch).unwrap();
    assert_eq!(
        dispatch.images[&IMAGE].texels(),
        [[128.0 / 255.0, 1.0, 0.0, 1.0].map(f32::to_bits); 2]
    );
    assert_eq!(tepui_testing::words(&dispatch.buffers[&OUT]), [2, 7, 12]);
    assert_eq!(dispatch.images[&counts].texels()[1][0], 16);
}
