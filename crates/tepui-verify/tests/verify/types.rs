//! Each type rule, on an instruction that follows it and on some that do not.

use tepui_ir::{Op, Props, TypeRule};

use crate::{accepts, rejects};

const PRELUDE: &str = "
@n: u32 = SpecConstant 4
@Pair = TypeStruct u32, u32
@Halves = TypeStruct f32, f32
@Mixed = TypeStruct f32, i32
@Buffer = TypeStruct u32, [f32]
@Laid = TypeArray @Pair, 2u32 #[ArrayStride(8)]
@Twin = TypeStruct u32, u32
@bf16 = TypeFloat 16, BFloat16KHR
@Long = TypeVectorIdEXT f32, @n
@Three = TypeVectorIdEXT f32, 3u32
@Coop = TypeCooperativeMatrixKHR f32, 3u32, 16u32, 16u32, 0u32
@CoopInt = TypeCooperativeMatrixKHR i32, 3u32, 16u32, 16u32, 0u32
@Raw = TypeUntypedPointerKHR StorageBuffer
fn @f(%b: bool, %u: u32, %i: i32, %l: u64, %f: f32, %d: f64, %h: @bf16, \
%b2: vec2<bool>, %u2: vec2<u32>, %f2: vec2<f32>, %f3: vec3<f32>, %f4: vec4<f32>, \
%m2: mat2<vec2<f32>>, %m3x2: mat3<vec2<f32>>, %m2x3: mat2<vec3<f32>>, \
%pair: @Pair, %laid: @Laid, %long: @Long, %three: @Three, %coop: @Coop, %raw: @Raw, \
%pu: ptr<Function, u32>, %pf: ptr<Function, f32>, %buffer: ptr<StorageBuffer, @Buffer>, \
%far: ptr<PhysicalStorageBuffer, u32>) {";

/// Each paragraph has valid instructions, after `+`, then a rule and instructions that break it.
const CASES: &str = "
+ u32 = IAdd %u, %i
+ @CoopInt = IAdd undef<@CoopInt>, undef<@CoopInt>
operands and result must be integers of one width and count
u32 = IAdd %u, %l
u32 = IAdd %u, %f
f32 = IAdd %f, %f
vec2<u32> = IAdd %u2, %u

+ @Coop = FAdd %coop, %coop
+ @Long = FMul %long, %long
+ @bf16 = FNegate %h
operands and result must be floats of one type
f32 = FAdd %f, %d
@Coop = FAdd %coop, %f
mat2<vec2<f32>> = FAdd %m2, %m2
@bf16 = FAdd %h, 1.0f16

+ vec2<bool> = LogicalOr %b2, %b2
operands and result must be Booleans of one type
bool = LogicalOr %b, %u

+ vec3<f32> = Cross %f3, %f3
it takes vectors of three components
vec2<f32> = Cross %f2, %f2

+ bool = IEqual %u, %i
operands must be integers of one width and count
bool = IEqual %u, %l

+ vec2<bool> = IsNan %f2
the result must have a Boolean for each component
bool = IsNan %f2
u32 = IsNan %f

+ u32 = ShiftLeftLogical %i, %l
it takes integers like its result, and an integer amount for each
u32 = ShiftLeftLogical %l, %u
vec2<u32> = ShiftLeftLogical %u2, %u

+ @CoopInt = ConvertFToS %coop
+ u64 = ConvertFToU %h
it takes floats and gives as many integers
u32 = ConvertFToU %u
u32 = ConvertFToU %f2
f32 = ConvertFToU %f

+ vec2<u32> = Select %b2, %u2, %u2
+ @Pair = Select %b, %pair, %pair
the condition must be a Boolean, or one for each component
u32 = Select %u, %u, %u
vec3<f32> = Select %b2, %f3, %f3

both choices must have the type of the result
u32 = Select %b, %u, %i

+ u64 = Bitcast %f2
+ @CoopInt = Bitcast %coop
+ u16 = Bitcast %h
operand and result must have the same number of bits
u64 = Bitcast %f
u32 = Bitcast %coop

+ vec2<u32> = Bitcast %far
+ ptr<PhysicalStorageBuffer, f32> = Bitcast %far
it casts between numbers, or between a pointer and a pointer or integers
f64 = Bitcast %far
u32 = Bitcast %b
u64 = Bitcast %pair

+ bool = Any %b2
it takes a vector of Booleans and gives a Boolean
bool = All %b
vec2<bool> = Any %b2

+ vec2<u32> = BitFieldInsert %u2, %u2, %i, %l
it takes integers of the result's type, then a scalar offset and count
vec2<u32> = BitFieldUExtract %u2, %u2, %u
u32 = BitFieldInsert %u, %l, %u, %u

+ @Pair = IAddCarry %u, %u
it takes integers of one type and gives a struct of two of them
@Mixed = SMulExtended %i, %i
@Pair = ISubBorrow %u, %l
vec2<u32> = UMulExtended %u, %u

+ vec2<f32> = Ldexp %f2, %u2
it takes floats of the result's type, and an integer for each
vec2<f32> = Ldexp %f2, %u

+ f32 = Dot %f3, %f3
it takes two vectors of floats of one type and gives such a float
f32 = Dot %f3, %f2
f32 = Dot %f, %f
f64 = Dot %f2, %f2

+ f32 = Length %f
+ f32 = Distance %f2, %f2
it takes floats of one type and gives one such float
vec2<f32> = Length %f2
f32 = Distance %f2, %f3

+ vec3<f32> = Refract %f3, %f3, %d
it takes two operands of the result's float type, and a scalar float
vec3<f32> = Refract %f3, %f3, %f3

+ @Long = VectorTimesScalar %long, %f
it takes a vector of floats of the result's type, and one such float
vec2<f32> = VectorTimesScalar %f2, %d

+ @Halves = ModfStruct %f
it takes floats and gives a struct of two of their type
@Mixed = ModfStruct %f

+ @Mixed = FrexpStruct %f
it takes floats and gives a struct of their type and as many integers
@Halves = FrexpStruct %f

+ f32 = Modf %f, %pf
+ f32 = Frexp %f, %pu
it takes floats of the result's type, and a pointer to their other part
f32 = Modf %f, %pu
f32 = Frexp %f, %pf

+ u32 = PackUnorm4x8 %f4
+ vec2<f32> = UnpackHalf2x16 %i
it converts between a 32-bit integer and as many 32-bit floats as its name says
u32 = PackSnorm4x8 %f2
vec2<f32> = UnpackUnorm2x16 %l

+ f64 = PackDouble2x32 %u2
it converts between a 64-bit float and two 32-bit integers
vec2<u32> = UnpackDouble2x32 %f

+ vec3<f32> = VectorTimesMatrix %f2, %m3x2
+ vec2<f32> = MatrixTimesVector %m3x2, %f3
+ mat2<vec2<f32>> = MatrixTimesMatrix %m3x2, %m2x3
+ mat3<vec2<f32>> = OuterProduct %f2, %f3
the sizes and floats of the factors and their product must agree
vec3<f32> = VectorTimesMatrix %f3, %m3x2
vec3<f32> = MatrixTimesVector %m3x2, %f3
mat2<vec2<f32>> = MatrixTimesMatrix %m2x3, %m3x2
mat3<vec2<f32>> = OuterProduct %f3, %f2

+ mat2<vec2<f32>> = MatrixTimesScalar %m2, %f
+ @CoopInt = MatrixTimesScalar undef<@CoopInt>, %i
it takes a matrix of the result's type, and one of its numbers
vec2<f32> = MatrixTimesScalar %f2, %f

+ mat2<vec3<f32>> = Transpose %m3x2
it takes a matrix and gives one with rows and columns swapped
mat3<vec2<f32>> = Transpose %m3x2

+ f32 = Determinant %m2
+ mat2<vec2<f32>> = MatrixInverse %m2
it takes a square matrix
f32 = Determinant %m3x2
mat3<vec2<f32>> = MatrixInverse %m3x2

+ u32 = CompositeExtract %laid, 1, 1
+ f32 = CompositeExtract %coop, 100
+ f32 = CompositeExtract %long, 100
an index is out of range, or leads into no composite
f32 = CompositeExtract %f2, 2
f32 = CompositeExtract %three, 3
u32 = CompositeExtract %laid, 2, 0
u32 = CompositeExtract %pair, 0, 0

it needs an index
u32 = CompositeExtract %u

+ vec2<f32> = CompositeInsert %f, %f2, 1
the part must have the type that the indices lead to
i32 = CompositeExtract %pair, 0
vec2<f32> = CompositeInsert %u, %f2, 1

the composite must have the type of the result
vec3<f32> = CompositeInsert %f, %f2, 1

+ vec3<f32> = CompositeConstruct %f2, %f
+ @Long = CompositeConstruct %f2, %f
there must be as many components as the vector has
vec3<f32> = CompositeConstruct %f2, %f2

each operand must hold the vector's components
vec2<f32> = CompositeConstruct %f, %u
vec2<f32> = CompositeConstruct %f, %coop

+ @Coop = CompositeConstruct %f
+ [u32; @n] = CompositeConstruct %u, %u
there must be one operand for each member
@Pair = CompositeConstruct %u
@Coop = CompositeConstruct %f, %f

+ @Mixed = CompositeConstruct %f, %i
each operand must have the type of its member
@Mixed = CompositeConstruct %i, %f

the result must be a composite
u32 = CompositeConstruct %u

a runtime array cannot be put together
[u32] = CompositeConstruct %u

+ @Pair = CompositeConstructReplicateEXT %u
each member must have the operand's type
@Mixed = CompositeConstructReplicateEXT %f

+ vec2<f32> = VectorShuffle %f2, %f3, 4, 4294967295
an index is out of range
vec2<f32> = VectorShuffle %f2, %f3, 5, 0

there must be an index for each component of the result
vec2<f32> = VectorShuffle %f2, %f2, 0

operands and result must be vectors of one component type
vec2<f32> = VectorShuffle %f2, %u2, 0, 1

+ f32 = VectorExtractDynamic %long, %l
+ vec2<f32> = VectorInsertDynamic %f2, %f, %i
it takes a vector
f32 = VectorExtractDynamic %f2, %f
vec2<f32> = VectorInsertDynamic %f2, %u, %u

+ ptr<Function, u32> = CopyObject %pu
operands must have the type of the result
i32 = CopyObject %u

+ [@Twin; 2i32] = CopyLogical %laid
operand and result must differ only in their decorations
[@Twin; 3] = CopyLogical %laid
[@Mixed; 2] = CopyLogical %laid

+ vec4<f32> = Load %raw, Aligned, 16
it takes a pointer to the type of its result
i32 = Load %pu
u32 = Load %u

+ Store %raw, %pair
it takes a pointer, and a value of the type pointed to
Store %pu, %i

+ CopyMemory %raw, %pu
it takes pointers to one type
CopyMemory %pu, %pf
CopyMemory %raw, %raw

+ ptr<StorageBuffer, f32> = AccessChain %buffer, 1i32, %l
+ ptr<PhysicalStorageBuffer, u32> = PtrAccessChain %far, %u
the result must point to what the indices lead to, in the base's class
ptr<Function, u32> = AccessChain %buffer, 0u32
ptr<StorageBuffer, f32> = InBoundsAccessChain %buffer, 0u32

the base must be a typed pointer
@Raw = AccessChain %raw

indices must be integers
ptr<PhysicalStorageBuffer, u32> = InBoundsPtrAccessChain %far, %f

an index into a struct must be constant
ptr<StorageBuffer, u32> = AccessChain %buffer, @n

an index is past the end of a struct
ptr<StorageBuffer, u32> = AccessChain %buffer, 4294967296u64

an index leads into no composite
ptr<Function, u32> = AccessChain %pu, 0u32

+ u32 = ArrayLength %buffer, 1
+ @Raw = UntypedAccessChainKHR @Buffer, %raw, 0u32
it takes a pointer to a struct, and its last, runtime array
u32 = ArrayLength %buffer, 0

the result must be an integer
f32 = ArrayLength %buffer, 1

+ u32 = AtomicCompareExchange %pu, 1u32, 0u32, 0u32, %u, %u
+ AtomicStore %raw, 1u32, 0u32, %f
values and result must have the type pointed to
u32 = AtomicIAdd %pu, 1u32, 0u32, %i
AtomicStore %pu, 1u32, 0u32, %f

the scope and the semantics must be integers
u32 = AtomicLoad %pu, 1u32, %f

+ f32 = AtomicFAddEXT %pf, 1u32, 0u32, %f
it cannot work on this type
f32 = AtomicIAdd %pf, 1u32, 0u32, %f
u32 = AtomicFAddEXT %pu, 1u32, 0u32, %u

+ ptr<Function, u32> = Variable Function, @n
its type must be a pointer of its storage class
ptr<Private, u32> = Variable Function

its pointer must be typed exactly if its op is
ptr<Function, u32> = UntypedVariableKHR Function

its initializer must be a global
ptr<Function, u32> = Variable Function, %u

its initializer must have the type it holds
ptr<Function, u32> = Variable Function, 1i32
";

fn source(inst: &str) -> String {
    let result = if inst.contains(" = ") { "%result: " } else { "" };
    format!("{PRELUDE}\n{result}{inst} // here\n}}")
}

#[test]
fn instructions_follow_their_rules() {
    for paragraph in CASES.trim().split("\n\n") {
        let (valid, rest): (Vec<&str>, Vec<&str>) =
            paragraph.lines().partition(|l| l.starts_with('+'));
        valid.iter().for_each(|line| accepts(&source(&line[2..])));
        assert!(rest.len() > 1, "{paragraph}");
        rest[1..].iter().for_each(|inst| rejects(&source(inst), rest[0]));
    }
}

#[test]
fn a_message_names_the_place_the_rule_and_the_types() {
    rejects(
        "@file = String \"a.comp\"
        fn @f(%p: ptr<Function, [vec2<f32>; 3]>) {
          %a: u32 = Not 1u32
          Store %p, %a #[line(@file, 12, 1)] // here
        }",
        "function `f`, instruction 2 (Store), from a.comp:12: it takes a pointer, and a value of \
         the type pointed to; found (ptr<Function, [vec2<f32>; 3]>, u32) -> void",
    );
}

#[test]
fn every_op_with_its_own_rule_has_one() {
    for (op, info) in Op::all().filter_map(|op| Some((op, op.builtin()?))) {
        let is_special = info.props().contains(Props::CONSTANT)
            || info.name().starts_with("SpecConstant")
            || [Op::Exit, Op::Function, Op::FunctionParameter, Op::FunctionCall].contains(&op);
        if info.rule() == TypeRule::Own && !is_special {
            let message = crate::nonsense::verdict_on_slots_filled(op).unwrap_err().to_string();
            assert!(
                message.contains("; found (") && !message.contains("cannot stand"),
                "{message}"
            );
        }
    }
}
