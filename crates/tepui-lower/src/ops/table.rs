//! The names, properties and fields of the ops that lowering declares.
//!
//! An instruction has every field of its op, in order. `OpDecl::with_fields` says how one is left out.

use tepui_ir::{Builder, Def, Globals, Inst, Op, OpDecl, Props, Type, Value, View};

macro_rules! table {
    ($($kind:ident = $name:literal, [$($prop:ident)*], $fields:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Lowered { $($kind),* }

        impl Lowered {
            pub(crate) fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$kind),)*
                    _ => None,
                }
            }

            fn row(self) -> (&'static str, Props, Fields) {
                match self {
                    $(Self::$kind => ($name, Props::empty()$(.union(Props::$prop))*, $fields),)*
                }
            }
        }
    };
}

/// The names of the operands, and those of the literals.
type Fields = [&'static [&'static str]; 2];

const IO: Fields = [
    &["value", "vertex", "offset", "at_sample", "at_offset"],
    &["built_in", "location", "component", "source", "interpolation", "sampling", "per_primitive"],
];
const DESCRIPTOR: Fields =
    [&["variable", "offset"], &["table", "first", "stride", "set", "binding"]];
const TEXTURE: Fields = [
    &[
        "image",
        "sampler",
        "coordinates",
        "reference",
        "component",
        "texel",
        "bias",
        "lod",
        "ddx",
        "ddy",
        "offset",
        "sample",
        "min_lod",
        "scope",
    ],
    &["projective", "volatile", "coherent", "signed"],
];

table! {
    Offset = "tepui.offset", [ADDRESS SPECULATABLE], [&[], &[]];
    Size = "tepui.size", [], [&[], &[]];

    Input = "tepui.input", [DIVERGENT], IO;
    Interpolate = "tepui.interpolate", [DIVERGENT CONVERGENT], IO;
    System = "tepui.system", [DIVERGENT], IO;
    UniformSystem = "tepui.uniform_system", [], IO;
    ChangingSystem = "tepui.changing_system", [READS ANY_MEMORY DIVERGENT CONVERGENT], IO;
    Output = "tepui.output", [READS ANY_MEMORY DIVERGENT], IO;
    SetOutput = "tepui.set_output", [WRITES EFFECT], IO;

    Buffer = "tepui.buffer", [ADDRESS], DESCRIPTOR;
    Handle = "tepui.handle", [], DESCRIPTOR;

    Sample = "tepui.sample", [CONVERGENT], TEXTURE;
    SampleLod = "tepui.sample_lod", [], TEXTURE;
    Gather = "tepui.gather", [CONVERGENT], TEXTURE;
    QueryLod = "tepui.query_lod", [CONVERGENT], TEXTURE;
    Fetch = "tepui.fetch", [], TEXTURE;
    Read = "tepui.read", [READS ANY_MEMORY DIVERGENT], TEXTURE;
    ReadShared = "tepui.read_shared", [READS ANY_MEMORY DIVERGENT EFFECT], TEXTURE;
    Write = "tepui.write", [WRITES ANY_MEMORY EFFECT], TEXTURE;
    TexelPointer = "tepui.texel_pointer", [], TEXTURE;
    QuerySize = "tepui.query_size", [], TEXTURE;
    QueryLevels = "tepui.query_levels", [], TEXTURE;
    QuerySamples = "tepui.query_samples", [], TEXTURE;
}

/// The operands or the literals of an op, each of which may be left out.
type Optional<T, const N: usize> = [Option<T>; N];

impl Lowered {
    #[inline]
    pub(crate) fn of(globals: &Globals, op: Op) -> Option<Self> {
        op.builtin().is_none().then(|| Self::from_name(globals.info(op).name()))?
    }

    /// The op in `globals`, which is declared when it is first needed.
    pub(crate) fn op(self, globals: &mut Globals) -> Op {
        let (name, props, [operands, literals]) = self.row();
        globals.declared_op(name).unwrap_or_else(|| {
            globals
                .declare_op(OpDecl::new(name).with_props(props).with_fields(operands, literals))
                .expect("the name is free")
        })
    }

    pub(super) fn emit<const N: usize, const M: usize>(
        self,
        b: &mut Builder<'_>,
        ty: Type,
        operands: Optional<Value, N>,
        literals: Optional<u32, M>,
    ) -> Value {
        let operands = operands.map(|operand| operand.unwrap_or(Type::VOID.into()));
        let (op, literals) =
            (self.op(b.globals_mut()), literals.map(|word| word.unwrap_or(u32::MAX)));
        b.emit_def(Def::new(op, ty, &operands).with_literals(&literals))
    }

    /// The kind and the fields of `inst`, if it has so many of them.
    #[inline]
    pub(super) fn read<const N: usize, const M: usize>(
        function: View<'_>,
        inst: Inst,
    ) -> Option<(Self, Optional<Value, N>, Optional<u32, M>)> {
        let def = function.def(inst);
        let (operands, literals): ([Value; N], [u32; M]) =
            (def.operands.try_into().ok()?, def.literals.try_into().ok()?);
        let operands = operands.map(|operand| (operand != Type::VOID.into()).then_some(operand));
        Some((
            Self::of(function.globals(), def.op)?,
            operands,
            literals.map(|word| (word != u32::MAX).then_some(word)),
        ))
    }
}
