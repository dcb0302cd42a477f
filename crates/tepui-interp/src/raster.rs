//! Which pixels a triangle covers, and where in it each lies (Vulkan, Basic Polygon Rasterization).
//!
//! Triangles are not cut. Edges are planes in homogeneous coordinates, which also holds for a
//! vertex behind the eye, and each pixel is clipped by itself.

use std::array::from_fn;
use std::ops::Range;

use tepui_ir::spv::BuiltIn;

use crate::varyings::{Slot, Varyings};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Triangle<'a> {
    pub(crate) vertices: &'a [Varyings; 3],
    /// For each vertex: x and y in pixels times w, then z and w.
    positions: [[f64; 4]; 3],
    /// For each vertex, the edge across from it: `a x + b y + c` is positive inside.
    edges: [[f64; 3]; 3],
    determinant: f64,
}

fn float(vertex: &Varyings, which: BuiltIn, word: u32) -> Option<f64> {
    Some(f32::from_bits(*vertex.get(&Slot::BuiltIn(which, word))?).into())
}

impl<'a> Triangle<'a> {
    /// The triangle in a target of `size`, unless it has no area, is culled or lacks a position.
    pub(crate) fn new(vertices: &'a [Varyings; 3], size: [u32; 2]) -> Option<Self> {
        let position = |vertex| {
            let [x, y, z, w] = from_fn(|word| float(vertex, BuiltIn::Position, word as u32));
            let [width, height] = size.map(|pixels| f64::from(pixels) / 2.0);
            Some([(x? + w?) * width, (y? + w?) * height, z?, w?])
        };
        let positions = [position(&vertices[0])?, position(&vertices[1])?, position(&vertices[2])?];
        let edges: [[f64; 3]; 3] = from_fn(|at| {
            let ([x, y, _, w], [nx, ny, _, nw]) =
                (positions[(at + 1) % 3], positions[(at + 2) % 3]);
            [y * nw - w * ny, w * nx - x * nw, x * ny - y * nx]
        });
        let ([x, y, _, w], [a, b, c]) = (positions[0], edges[0]);
        let determinant = a * x + b * y + c * w;
        let edges = edges.map(|edge| edge.map(|factor| factor * determinant.signum()));
        let triangle = Self { vertices, positions, edges, determinant };
        let is_culled = |distances: [f64; 3]| distances.iter().all(|&distance| distance < 0.0);
        let is_culled = triangle.distances(BuiltIn::CullDistance).any(is_culled);
        (determinant.is_normal() && !is_culled).then_some(triangle)
    }

    /// Whether its vertices go counter-clockwise on the screen.
    pub(crate) fn faces_front(&self) -> bool {
        self.determinant < 0.0
    }

    /// The columns or rows of a target so many `pixels` long that it may reach.
    pub(crate) fn span(&self, axis: usize, pixels: u32) -> Range<u32> {
        if self.positions.iter().any(|position| position[3] <= 0.0) {
            return 0..pixels;
        }
        let [a, b, c] = self.positions.map(|position| position[axis] / position[3]);
        a.min(b).min(c) as u32..pixels.min(a.max(b).max(c).ceil() as u32)
    }

    /// A point on an edge belongs to the triangle on the right of it, or else below.
    pub(crate) fn covers(&self, point: [f64; 2]) -> bool {
        let is_inside = |(weight, [a, b, _]): (f64, [f64; 3])| (weight, a, b) > (0.0, 0.0, 0.0);
        let is_kept = |distances| self.mix(point, distances) >= 0.0;
        self.weights(point).into_iter().zip(self.edges).all(is_inside)
            && is_kept(self.positions.map(|[.., z, _]| z))
            && is_kept(self.positions.map(|[.., z, w]| w - z))
            && self.distances(BuiltIn::ClipDistance).all(is_kept)
    }

    /// `FragCoord`
    pub(crate) fn coordinates(&self, point @ [x, y]: [f64; 2]) -> [f64; 4] {
        [x, y, self.mix(point, self.positions.map(|[.., z, _]| z)), self.mix(point, [1.0; 3])]
    }

    /// How much each vertex counts at `point`.
    pub(crate) fn barycentrics(&self, point: [f64; 2], has_perspective: bool) -> [f64; 3] {
        let weights = self.weights(point);
        match has_perspective {
            true => weights.map(|weight| weight / weights.iter().sum::<f64>()),
            false => from_fn(|at| weights[at] * self.positions[at][3]),
        }
    }

    /// The barycentric coordinates on the screen, each over its vertex's w.
    fn weights(&self, [x, y]: [f64; 2]) -> [f64; 3] {
        self.edges.map(|[a, b, c]| (a * x + b * y + c) / self.determinant.abs())
    }

    /// What has `values` at the vertices, over w.
    fn mix(&self, point: [f64; 2], values: [f64; 3]) -> f64 {
        self.weights(point).into_iter().zip(values).map(|(weight, value)| weight * value).sum()
    }

    fn distances(&self, which: BuiltIn) -> impl Iterator<Item = [f64; 3]> {
        (0..).map_while(move |word| {
            let [a, b, c] = self.vertices.each_ref().map(|vertex| float(vertex, which, word));
            Some([a?, b?, c?])
        })
    }
}
