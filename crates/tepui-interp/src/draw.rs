//! What a vertex or a fragment shader is run on, and the invocations that come of it.

use tepui_ir::Scalar;
use tepui_ir::eval::Datum;
use tepui_ir::spv::BuiltIn;

use crate::raster::Triangle;
use crate::varyings::{Interpolation, Slot, Varyings};

/// The vertices that a stage takes, and afterwards what it has made of them. The outputs of a
/// vertex shader can be the vertices of a fragment shader.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Draw {
    /// For a vertex shader, the attributes of each vertex. For a fragment shader, three vertices
    /// for each triangle, with their `Position` in clip space.
    ///
    /// A vertex may also hold built-in inputs. Without them `VertexIndex` and `PrimitiveId` count
    /// from 0, and `InstanceIndex`, `ViewIndex` and their like are 0.
    pub vertices: Vec<Varyings>,
    /// The width and the height of a fragment shader's target, which has one sample a pixel.
    pub size: [u32; 2],
    /// What a run has given for each vertex or, row by row from the top, for each pixel. A pixel
    /// holds the last fragment that was not discarded: there is no depth test and no blending.
    pub outputs: Vec<Option<Varyings>>,
}

impl Draw {
    /// How many pixels a target may have.
    pub const MAX_PIXELS: u64 = 1 << 22;

    /// The invocations of a vertex shader.
    pub fn vertex_invocations(&self) -> impl Iterator<Item = Invocation<'_>> {
        let invocation = |(index, vertex)| Invocation { index, source: Source::Vertex(vertex) };
        self.vertices.iter().enumerate().map(invocation)
    }

    /// The invocations of a fragment shader, triangle by triangle. Each four are a quad: the two
    /// pixels above, then the two below.
    pub fn fragment_invocations(&self) -> impl Iterator<Item = Invocation<'_>> {
        let triangles = self.vertices.as_chunks().0.iter().zip(0..);
        let triangles = triangles
            .filter_map(|(vertices, number)| Some((Triangle::new(vertices, self.size)?, number)));
        let quads = triangles.flat_map(move |(triangle, number)| {
            let [columns, rows] = [0, 1].map(|axis| {
                let span = triangle.span(axis, self.size[axis]);
                (span.start & !1..span.end).step_by(2)
            });
            let corners = rows.flat_map(move |y| columns.clone().map(move |x| (x, y)));
            corners.map(move |(x, y)| {
                [0, 1, 2, 3].map(|at| self.fragment(triangle, number, [x + at % 2, y + at / 2]))
            })
        });
        quads.filter(|quad| !quad.iter().all(Invocation::is_helper)).flatten()
    }

    fn fragment<'a>(&self, triangle: Triangle<'a>, number: u32, pixel: [u32; 2]) -> Invocation<'a> {
        let ([x, y], [width, height]) = (pixel, self.size);
        let is_covered = x < width && y < height && triangle.covers(point(pixel, [0.0; 2]));
        let fragment = Fragment { triangle, number, pixel, is_covered };
        Invocation {
            index: y as usize * width as usize + x as usize,
            source: Source::Fragment(fragment),
        }
    }
}

/// A vertex or a fragment that awaits its shader. Other engines can use it to feed theirs.
#[derive(Clone, Copy, Debug)]
pub struct Invocation<'a> {
    index: usize,
    source: Source<'a>,
}

#[derive(Clone, Copy, Debug)]
enum Source<'a> {
    Vertex(&'a Varyings),
    Fragment(Fragment<'a>),
}

#[derive(Clone, Copy, Debug)]
struct Fragment<'a> {
    triangle: Triangle<'a>,
    number: u32,
    pixel: [u32; 2],
    is_covered: bool,
}

fn point([x, y]: [u32; 2], [right, down]: [f32; 2]) -> [f64; 2] {
    [f64::from(x) + 0.5 + f64::from(right), f64::from(y) + 0.5 + f64::from(down)]
}

impl Invocation<'_> {
    /// Where in [`Draw::outputs`] its outputs go, unless it is a helper.
    pub fn index(&self) -> usize {
        self.index
    }

    /// Whether it runs only to complete its quad.
    pub fn is_helper(&self) -> bool {
        self.fragment().is_some_and(|fragment| !fragment.is_covered)
    }

    /// The column and the row of a fragment.
    pub fn pixel(&self) -> Option<[u32; 2]> {
        self.fragment().map(|fragment| fragment.pixel)
    }

    /// The word of an input that holds a `scalar`, if it is defined. What is interpolated is taken
    /// at `offset` from the centre of the pixel.
    pub fn input(
        &self,
        slot: Slot,
        scalar: Scalar,
        how: Interpolation,
        offset: [f32; 2],
    ) -> Option<u32> {
        match (self.source, how) {
            (Source::Vertex(vertex), _) => vertex.get(&slot).copied().or_else(|| match slot {
                Slot::BuiltIn(BuiltIn::VertexIndex, 0) => Some(self.index as u32),
                _ => usual_value(slot),
            }),
            (Source::Fragment(fragment), Interpolation::Flat) => fragment.flat(slot),
            (Source::Fragment(fragment), Interpolation::Vertex(vertex)) => {
                fragment.triangle.vertices.get(vertex as usize)?.get(&slot).copied()
            }
            _ => {
                let weights = self.barycentrics(how == Interpolation::Perspective, offset)?;
                self.interpolate(slot, scalar, weights)
            }
        }
    }

    /// How much the second and the third vertex count, at `offset` from the centre of a fragment.
    pub fn barycentrics(&self, has_perspective: bool, offset: [f32; 2]) -> Option<[f32; 2]> {
        let Fragment { triangle, pixel, .. } = self.fragment()?;
        let [_, second, third] = triangle.barycentrics(point(*pixel, offset), has_perspective);
        Some([second as f32, third as f32])
    }

    /// The float input of a fragment at these [barycentric coordinates](Self::barycentrics).
    pub fn interpolate(&self, slot: Slot, scalar: Scalar, [i, j]: [f32; 2]) -> Option<u32> {
        let value =
            |vertex: &Varyings| Datum::scalar(scalar, (*vertex.get(&slot)?).into()).to_f64();
        let [a, b, c] = self.fragment()?.triangle.vertices.each_ref().map(value);
        let mixed = a? + f64::from(i) * (b? - a?) + f64::from(j) * (c? - a?);
        Some(Datum::float(scalar, mixed).bits()? as u32)
    }

    fn fragment(&self) -> Option<&Fragment<'_>> {
        match &self.source {
            Source::Fragment(fragment) => Some(fragment),
            Source::Vertex(_) => None,
        }
    }
}

impl Fragment<'_> {
    fn flat(&self, slot: Slot) -> Option<u32> {
        let (triangle, centre) = (&self.triangle, point(self.pixel, [0.0; 2]));
        let given = triangle.vertices[0].get(&slot).copied();
        let Slot::BuiltIn(which, word) = slot else { return given };
        let float = |all: &[f64]| Some((*all.get(word as usize)? as f32).to_bits());
        match which {
            BuiltIn::FragCoord => float(&triangle.coordinates(centre)),
            BuiltIn::BaryCoordKHR => float(&triangle.barycentrics(centre, true)),
            BuiltIn::BaryCoordNoPerspKHR => float(&triangle.barycentrics(centre, false)),
            BuiltIn::SamplePosition => float(&[0.5; 2]),
            BuiltIn::FrontFacing => Some(triangle.faces_front().into()),
            BuiltIn::HelperInvocation => Some((!self.is_covered).into()),
            BuiltIn::SampleMask => Some((self.is_covered && word == 0).into()),
            BuiltIn::PrimitiveId => given.or(Some(self.number)),
            BuiltIn::ClipDistance | BuiltIn::CullDistance | BuiltIn::PointCoord => {
                let [a, b, c] = triangle.vertices.each_ref().map(|vertex| vertex.get(&slot));
                let values = [a?, b?, c?].map(|&bits| f64::from(f32::from_bits(bits)));
                let terms = values.into_iter().zip(triangle.barycentrics(centre, true));
                Some((terms.map(|(value, weight)| value * weight).sum::<f64>() as f32).to_bits())
            }
            _ => given.or_else(|| usual_value(slot)),
        }
    }
}

/// The built-ins that are 0 in a plain draw.
fn usual_value(slot: Slot) -> Option<u32> {
    let is_zero = matches!(
        slot,
        Slot::BuiltIn(
            BuiltIn::InstanceIndex
                | BuiltIn::BaseVertex
                | BuiltIn::BaseInstance
                | BuiltIn::DrawIndex
                | BuiltIn::ViewIndex
                | BuiltIn::Layer
                | BuiltIn::ViewportIndex
                | BuiltIn::SampleId
                | BuiltIn::ShadingRateKHR,
            0
        )
    );
    is_zero.then_some(0)
}
