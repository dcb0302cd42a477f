//! The faces of a cube (Vulkan, Cube Map Face Selection and Cube Map Edge Handling).

/// For each face, the axes that s, t and the distance lie along, and their signs.
#[rustfmt::skip]
const FACES: [[(usize, f64); 3]; 6] = [
    [(2, -1.0), (1, -1.0), (0, 1.0)], [(2, 1.0), (1, -1.0), (0, -1.0)],
    [(0, 1.0), (2, 1.0), (1, 1.0)], [(0, 1.0), (2, -1.0), (1, -1.0)],
    [(0, 1.0), (1, -1.0), (2, 1.0)], [(0, -1.0), (1, -1.0), (2, -1.0)],
];

#[derive(Clone, Copy)]
pub(crate) struct Face(pub(crate) usize);

impl Face {
    /// The face that `direction` points at, and where on it, from 0 to 1.
    pub(crate) fn hit_by(direction: [f64; 3]) -> (Self, [f64; 2]) {
        let [x, y, z] = direction.map(f64::abs);
        let axis = if z >= x.max(y) { 2 } else { usize::from(y >= x) };
        let face = Self(2 * axis + usize::from(direction[axis] < 0.0));
        let [s, t, distance] = face.turn(direction);
        (face, [s, t].map(|along| 0.5 * along / distance + 0.5))
    }

    /// How far the point on this face moves when `direction` changes by `step`.
    pub(crate) fn gradient(self, direction: [f64; 3], step: [f64; 3]) -> [f64; 2] {
        let (at, step) = (self.turn(direction), self.turn(step));
        [0, 1].map(|axis| 0.5 * (at[2] * step[axis] - at[axis] * step[2]) / (at[2] * at[2]))
    }

    /// The texel of a neighbour that stands for one just beyond an edge of this face, which is so
    /// many texels to a `side`.
    pub(crate) fn across_edge(self, texel: [i64; 2], side: u32) -> (Self, [i64; 2]) {
        let side = f64::from(side);
        let [s, t] = texel.map(|at| (2.0 * at as f64 + 1.0) / side - 1.0);
        let mut direction = [0.0; 3];
        for ((axis, sign), along) in FACES[self.0].into_iter().zip([s, t, 1.0]) {
            direction[axis] = sign * along;
        }
        let (face, point) = Self::hit_by(direction);
        (face, point.map(|along| (along * side) as i64))
    }

    fn turn(self, vector: [f64; 3]) -> [f64; 3] {
        FACES[self.0].map(|(axis, sign)| sign * vector[axis])
    }
}
