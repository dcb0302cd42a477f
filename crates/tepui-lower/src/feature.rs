//! What a target may lack, besides ops and types.

/// Something that a [`Target`](crate::Target) may lack, and that is then lowered away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Feature {
    /// Matrices as values.
    Matrices,
    /// Structs and arrays as values.
    Aggregates,
    /// Arithmetic on 64-bit integers.
    Int64,
    /// Switches.
    Switches,
    /// Continues.
    Continues,
    /// Returns anywhere but at the end of a function.
    EarlyReturns,
    /// Calls.
    Calls,
    /// Specialization constants. Without them, each becomes the value that
    /// [the options](crate::Target::tuned) give it, or its default.
    SpecConstants,
    /// Phis. Without them, code has [`Registers`](crate::Registers).
    Phis,
    /// Arithmetic on 8- and 16-bit integers.
    NarrowIntegers,
    /// Arithmetic on 16-bit floats.
    Float16,
    /// Dividing integers by a constant, where a multiplication could do it.
    ConstantDivisors,
    /// Inputs and outputs as variables. Without them, code has [`Io`](crate::Io) ops.
    InterfaceVariables,
    /// Loading an output, or indexing one by a value. Without that, such an output gets a temporary.
    OutputLoads,
    /// Storing an output before the shader ends or emits a vertex. Without that, it gets a temporary.
    EarlyOutputs,
    /// SPIR-V's ops on images. Without them, or without any of the five features that follow, code has
    /// [`Texture`](crate::Texture) ops.
    ImageOps,
    /// Dividing the coordinates of a sample by one more.
    Projection,
    /// Samples with gradients. Without them, those take a level of detail, and so lose anisotropy.
    Gradients,
    /// Offsets of fetches, reads and writes.
    FetchOffsets,
    /// Offsets of gathers.
    GatherOffsets,
    /// Offsets of filtered samples. Without them, the coordinates move by texels of the nearest level. That
    /// is off for the other level of a blend, and where a sampler biases or clamps a level that is given.
    SampleOffsets,
}
