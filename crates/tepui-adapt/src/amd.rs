//! Says in core SPIR-V what `SPV_AMD_shader_trinary_minmax`, `SPV_AMD_shader_ballot` and
//! `SPV_AMD_gcn_shader` add to it.
//!
//! ```text
//! FMax3AMD a, b, c      =>      FMax(FMax(a, b), c)
//! ```
//!
//! Subgroup ops raise the module's version to 1.3.

use tepui_ir::spv::{
    self, BuiltIn, Capability, Decoration, ExecutionModel, GroupOperation, Scope, StorageClass,
};
use tepui_ir::{Builder, Def, Error, Global, Module, Op, Scalar, Type, Value};
use tepui_pass::{Context, Pass};

use crate::census::Census;
use crate::code;

const EXTENSIONS: [&str; 3] =
    ["SPV_AMD_shader_trinary_minmax", "SPV_AMD_shader_ballot", "SPV_AMD_gcn_shader"];

/// Replaces the instructions of three of AMD's extensions with those of Khronos.
#[derive(Clone, Debug)]
pub struct AmdToKhr;

impl Pass for AmdToKhr {
    fn name(&self) -> &str {
        "amd-to-khr"
    }

    fn run(&self, module: &mut Module, _: &mut Context<'_>) -> Result<(), Error> {
        let mut needs = Needs::default();
        module.edit_each(|function| {
            for inst in code::insts(function) {
                let def = function.def(inst);
                let (op, ty, operands, literals) =
                    (def.op, def.ty, def.operands.to_vec(), def.literals.to_vec());
                let flags = function.flags(inst);
                let mut b = function.before(inst).with_flags(flags);
                let def = Def::new(op, ty, &operands).with_literals(&literals);
                if let Some(value) = trinary(&mut b, def)
                    .or_else(|| cube(&mut b, def))
                    .or_else(|| needs.subgroup(&mut b, def))
                {
                    function.replace(inst, value);
                }
            }
            Ok::<(), Error>(())
        })?;
        needs.declare(module);
        // Vulkan allows this capability only with the extension.
        if module.header().capabilities.contains(&Capability::Groups)
            && !Census::of(module).has_group_ops()
        {
            module.header_mut().capabilities.retain(|&it| it != Capability::Groups);
        }
        module.header_mut().extensions.retain(|name| !EXTENSIONS.contains(&name.as_str()));
        let globals = module.globals_mut();
        let is_theirs = |&global: &Global| {
            globals.op(global) == Op::ExtInstImport
                && EXTENSIONS.contains(&spv::unpack_text(globals.def(global).literals).as_str())
        };
        globals
            .iter()
            .filter(is_theirs)
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|import| globals.remove(import));
        Ok(())
    }
}

fn trinary(b: &mut Builder<'_>, def: Def<'_>) -> Option<Value> {
    let &[x, y, z] = def.operands else { return None };
    let [min, max] = match def.op {
        Op::FMin3AMD | Op::FMax3AMD | Op::FMid3AMD => [Op::FMin, Op::FMax],
        Op::UMin3AMD | Op::UMax3AMD | Op::UMid3AMD => [Op::UMin, Op::UMax],
        Op::SMin3AMD | Op::SMax3AMD | Op::SMid3AMD => [Op::SMin, Op::SMax],
        _ => return None,
    };
    let mut apply = |op, left, right| b.emit(op, def.ty, &[left, right]);
    let (first, op) = match def.op {
        Op::FMin3AMD | Op::UMin3AMD | Op::SMin3AMD => (apply(min, x, y), min),
        Op::FMax3AMD | Op::UMax3AMD | Op::SMax3AMD => (apply(max, x, y), max),
        _ => {
            let (low, high) = (apply(min, x, y), apply(max, x, y));
            let capped = apply(min, high, z);
            return Some(apply(max, low, capped));
        }
    };
    Some(apply(op, first, z))
}

/// Vulkan, Cube Map Face Selection. Of equal axes, z wins over y, and y over x.
fn cube(b: &mut Builder<'_>, def: Def<'_>) -> Option<Value> {
    let (Op::CubeFaceIndexAMD | Op::CubeFaceCoordAMD, &[direction]) = (def.op, def.operands) else {
        return None;
    };
    let axes = [0, 1, 2].map(|axis| b.extract(direction, &[axis]));
    let (zero, [size_x, size_y, size_z]) = (b.f32(0.0), axes.map(|axis| b.unary(Op::FAbs, axis)));
    let [back_x, back_y, back_z] = axes.map(|axis| b.binary(Op::FOrdLessThan, axis, zero));
    let size_xy = b.binary(Op::FMax, size_x, size_y);
    let (is_z, is_y) = (
        b.binary(Op::FOrdGreaterThanEqual, size_z, size_xy),
        b.binary(Op::FOrdGreaterThanEqual, size_y, size_x),
    );
    let by_face = |b: &mut Builder<'_>, faces: [Value; 6]| {
        let [on_x, on_y, on_z] = [(back_x, 0), (back_y, 2), (back_z, 4)]
            .map(|(is_back, at)| b.select(is_back, faces[at + 1], faces[at]));
        let on_xy = b.select(is_y, on_y, on_x);
        b.select(is_z, on_z, on_xy)
    };
    if def.op == Op::CubeFaceIndexAMD {
        let numbers = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0].map(|face| b.f32(face));
        return Some(by_face(b, numbers));
    }
    let ([x, _, z], [minus_x, minus_y, minus_z]) =
        (axes, axes.map(|axis| b.unary(Op::FNegate, axis)));
    let (size, half) = (b.binary(Op::FMax, size_z, size_xy), b.f32(0.5));
    let width = b.binary(Op::FAdd, size, size);
    let coordinates =
        [[minus_z, z, x, x, x, minus_x], [minus_y, minus_y, z, minus_z, minus_y, minus_y]].map(
            |faces| {
                let along = by_face(b, faces);
                let scaled = b.binary(Op::FDiv, along, width);
                b.binary(Op::FAdd, scaled, half)
            },
        );
    Some(b.construct(def.ty, &coordinates))
}

/// What the new code needs the module to declare.
#[derive(Default)]
struct Needs {
    capabilities: Vec<Capability>,
    /// The variable for `SubgroupLocalInvocationId`.
    lane: Option<Global>,
}

impl Needs {
    fn subgroup(&mut self, b: &mut Builder<'_>, def: Def<'_>) -> Option<Value> {
        let core = match def.op {
            Op::GroupIAddNonUniformAMD => Op::GroupNonUniformIAdd,
            Op::GroupFAddNonUniformAMD => Op::GroupNonUniformFAdd,
            Op::GroupFMinNonUniformAMD => Op::GroupNonUniformFMin,
            Op::GroupUMinNonUniformAMD => Op::GroupNonUniformUMin,
            Op::GroupSMinNonUniformAMD => Op::GroupNonUniformSMin,
            Op::GroupFMaxNonUniformAMD => Op::GroupNonUniformFMax,
            Op::GroupUMaxNonUniformAMD => Op::GroupNonUniformUMax,
            Op::GroupSMaxNonUniformAMD => Op::GroupNonUniformSMax,
            Op::SwizzleInvocationsAMD | Op::SwizzleInvocationsMaskedAMD => {
                return Some(self.swizzle(b, def));
            }
            Op::WriteInvocationAMD => {
                let (boolean, lane) = (b.globals_mut().scalar_type(Scalar::Bool), self.lane(b));
                let is_meant = b.emit(Op::IEqual, boolean, &[lane, def.operands[2]]);
                return Some(choose(b, is_meant, def.operands[1], def.operands[0]));
            }
            Op::MbcntAMD => return Some(self.count_below(b, def)),
            Op::TimeAMD => {
                self.capabilities.push(Capability::ShaderClockKHR);
                let scope = b.u32(Scope::Subgroup.0);
                return Some(b.emit(Op::ReadClockKHR, def.ty, &[scope]));
            }
            _ => return None,
        };
        self.capabilities.push(Capability::GroupNonUniformArithmetic);
        Some(b.emit_def(Def::new(core, def.ty, def.operands).with_literals(def.literals)))
    }

    /// An invocation that is not active gives zero.
    fn swizzle(&mut self, b: &mut Builder<'_>, def: Def<'_>) -> Value {
        self.capabilities
            .extend([Capability::GroupNonUniformBallot, Capability::GroupNonUniformShuffle]);
        let (data, pattern, lane) = (def.operands[0], def.operands[1], self.lane(b));
        let word = b.ty(lane);
        let source = if def.op == Op::SwizzleInvocationsAMD {
            let three = b.u32(3);
            let in_quad = b.binary(Op::BitwiseAnd, lane, three);
            let (quad, offset) = (
                b.binary(Op::ISub, lane, in_quad),
                b.emit(Op::VectorExtractDynamic, word, &[pattern, in_quad]),
            );
            b.binary(Op::IAdd, quad, offset)
        } else {
            // The masks act within each 32 invocations.
            let ([and, or, xor], high) =
                ([0, 1, 2].map(|index| b.extract(pattern, &[index])), b.u32(!31));
            let and = b.binary(Op::BitwiseOr, and, high);
            [(Op::BitwiseAnd, and), (Op::BitwiseOr, or), (Op::BitwiseXor, xor)]
                .into_iter()
                .fold(lane, |lane, (op, mask)| b.binary(op, lane, mask))
        };
        let (scope, yes, ballot) =
            (b.u32(Scope::Subgroup.0), b.bool(true), b.globals_mut().vector_type(word, 4));
        let (active, boolean) =
            (b.emit(Op::GroupNonUniformBallot, ballot, &[scope, yes]), b.ty(yes));
        let is_active =
            b.emit(Op::GroupNonUniformBallotBitExtract, boolean, &[scope, active, source]);
        let (taken, zero) = (
            b.emit(Op::GroupNonUniformShuffle, def.ty, &[scope, data, source]),
            b.globals_mut().zero(def.ty),
        );
        choose(b, is_active, taken, zero)
    }

    fn count_below(&mut self, b: &mut Builder<'_>, def: Def<'_>) -> Value {
        self.capabilities.push(Capability::GroupNonUniformBallot);
        let (mask, zero, scope) = (def.operands[0], b.u32(0), b.u32(Scope::Subgroup.0));
        let word = b.ty(zero);
        let [pair, ballot] = [2, 4].map(|count| b.globals_mut().vector_type(word, count));
        let is_wide = b.globals().shape(b.ty(mask)).is_some_and(|(scalar, _)| scalar.bits() == 64);
        let low = if is_wide {
            b.emit(Op::Bitcast, pair, &[mask])
        } else {
            b.construct(pair, &[mask, zero])
        };
        let bits = b.construct(ballot, &[low, zero, zero]);
        b.emit_def(
            Def::new(Op::GroupNonUniformBallotBitCount, def.ty, &[scope, bits])
                .with_literals(&[GroupOperation::ExclusiveScan.0]),
        )
    }

    fn lane(&mut self, b: &mut Builder<'_>) -> Value {
        self.capabilities.push(Capability::GroupNonUniform);
        let globals = b.globals_mut();
        let variable = *self.lane.get_or_insert_with(|| {
            let id = BuiltIn::SubgroupLocalInvocationId.0;
            let known = code::variables(globals)
                .into_iter()
                .find(|&it| code::number(globals, it, Decoration::BuiltIn) == Some(id));
            known.unwrap_or_else(|| {
                let word: Type = globals.scalar_type(Scalar::U32);
                let variable = globals.variable(StorageClass::Input, word, None);
                globals.decorate(variable, Decoration::BuiltIn, &[id]);
                variable
            })
        });
        b.load(variable.into())
    }

    fn declare(self, module: &mut Module) {
        for capability in self.capabilities {
            code::require(module, capability);
            match capability {
                Capability::ShaderClockKHR => {
                    code::require_extension(module, "SPV_KHR_shader_clock")
                }
                _ => module.header_mut().version = module.header().version.max((1, 3)),
            }
        }
        let Some(lane) = self.lane else { return };
        for entry in
            module.entry_points_mut().iter_mut().filter(|entry| !entry.interface.contains(&lane))
        {
            entry.interface.push(lane);
        }
        let is_interpolated =
            module.entry_points().iter().any(|entry| entry.model == ExecutionModel::Fragment);
        if is_interpolated && module.globals().decoration(lane, Decoration::Flat).is_none() {
            module.globals_mut().decorate(lane, Decoration::Flat, &[]);
        }
    }
}

/// Before SPIR-V 1.4, a vector is chosen by a vector.
fn choose(b: &mut Builder<'_>, condition: Value, yes: Value, no: Value) -> Value {
    let lanes = b.globals().member_count(b.ty(yes)).unwrap_or(1);
    let condition = code::splat(b, condition, lanes);
    b.select(condition, yes, no)
}
