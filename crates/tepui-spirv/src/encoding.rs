//! The numbers and names of SPIR-V that are not in the IR's op table.

use tepui_ir::OpSet;

pub(crate) const MAGIC: u32 = 0x0723_0203;
pub(crate) const HEADER_WORDS: usize = 5;

/// The instructions that the IR holds as structure, annotations or fields of a module.
pub(crate) mod opcode {
    pub(crate) const NOP: u16 = 0;
    pub(crate) const NAME: u16 = 5;
    pub(crate) const MEMBER_NAME: u16 = 6;
    pub(crate) const LINE: u16 = 8;
    pub(crate) const EXTENSION: u16 = 10;
    pub(crate) const EXT_INST_IMPORT: u16 = 11;
    pub(crate) const EXT_INST: u16 = 12;
    pub(crate) const MEMORY_MODEL: u16 = 14;
    pub(crate) const ENTRY_POINT: u16 = 15;
    pub(crate) const EXECUTION_MODE: u16 = 16;
    pub(crate) const CAPABILITY: u16 = 17;
    pub(crate) const TYPE_FUNCTION: u16 = 33;
    pub(crate) const TYPE_FORWARD_POINTER: u16 = 39;
    pub(crate) const FUNCTION: u16 = 54;
    pub(crate) const FUNCTION_PARAMETER: u16 = 55;
    pub(crate) const FUNCTION_END: u16 = 56;
    pub(crate) const DECORATE: u16 = 71;
    pub(crate) const MEMBER_DECORATE: u16 = 72;
    pub(crate) const DECORATION_GROUP: u16 = 73;
    pub(crate) const GROUP_DECORATE: u16 = 74;
    pub(crate) const GROUP_MEMBER_DECORATE: u16 = 75;
    pub(crate) const PHI: u16 = 245;
    pub(crate) const LOOP_MERGE: u16 = 246;
    pub(crate) const SELECTION_MERGE: u16 = 247;
    pub(crate) const LABEL: u16 = 248;
    pub(crate) const BRANCH: u16 = 249;
    pub(crate) const BRANCH_CONDITIONAL: u16 = 250;
    pub(crate) const SWITCH: u16 = 251;
    pub(crate) const RETURN: u16 = 253;
    pub(crate) const RETURN_VALUE: u16 = 254;
    pub(crate) const UNREACHABLE: u16 = 255;
    pub(crate) const NO_LINE: u16 = 317;
    pub(crate) const EXECUTION_MODE_ID: u16 = 331;
    pub(crate) const DECORATE_ID: u16 = 332;
    pub(crate) const GRAPH_ENTRY_POINT: u16 = 4182;
    pub(crate) const GRAPH: u16 = 4183;
    pub(crate) const GRAPH_END: u16 = 4186;
    pub(crate) const EXT_INST_WITH_FORWARD_REFS: u16 = 4433;
    pub(crate) const MEMBER_DECORATE_ID: u16 = 5127;
    pub(crate) const DECORATE_STRING: u16 = 5632;
    pub(crate) const MEMBER_DECORATE_STRING: u16 = 5633;
}

/// The extended instruction sets whose instructions are ops of their own.
const SETS: [(OpSet, &str); 9] = [
    (OpSet::Glsl, "GLSL.std.450"),
    (OpSet::ShaderDebugInfo, "NonSemantic.Shader.DebugInfo.100"),
    (OpSet::DebugPrintf, "NonSemantic.DebugPrintf"),
    (OpSet::AmdGcn, "SPV_AMD_gcn_shader"),
    (OpSet::AmdBallot, "SPV_AMD_shader_ballot"),
    (OpSet::AmdVertexParameter, "SPV_AMD_shader_explicit_vertex_parameter"),
    (OpSet::AmdMinMax, "SPV_AMD_shader_trinary_minmax"),
    (OpSet::OpenClDebugInfo, "OpenCL.DebugInfo.100"),
    (OpSet::LegacyDebugInfo, "DebugInfo"),
];

/// The set that is imported by the name packed in `words`.
pub(crate) fn set_named(words: &[u32]) -> Option<OpSet> {
    let name = || tepui_ir::spv::text_bytes(words);
    let revised = b"NonSemantic.Shader.DebugInfo.";
    let known = SETS.iter().find(|(_, known)| name().eq(known.bytes())).map(|&(set, _)| set);
    known.or_else(|| name().take(revised.len()).eq(*revised).then_some(OpSet::ShaderDebugInfo))
}

pub(crate) fn name_of_set(set: OpSet) -> &'static str {
    SETS.iter().find(|&&(known, _)| known == set).map_or("", |&(_, name)| name)
}
