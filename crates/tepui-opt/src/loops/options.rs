//! What the user may choose about unrolling.

/// Which loops to unroll.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct UnrollOptions {
    /// The most trips that a loop may have to be unrolled in full; 0 for any number. A loop with
    /// the `Unroll` hint and an exact count may have more. The default is 32.
    pub max_iterations: u32,
    /// The number of instructions that unrolling never makes a function grow past, whatever the
    /// hints say. The default is 16,384. Nor does the module grow past twice this, plus six times
    /// the size that it came with.
    pub budget: usize,
    /// How many copies of its body to give an innermost loop that is not unrolled in full and has
    /// no hint. The default is 1, which leaves it alone.
    pub partial_factor: u32,
    /// Whether a hint is followed however little it gains, as legalization needs.
    pub(crate) hints_are_orders: bool,
}

impl Default for UnrollOptions {
    fn default() -> Self {
        Self { max_iterations: 32, budget: 16_384, partial_factor: 1, hints_are_orders: false }
    }
}
