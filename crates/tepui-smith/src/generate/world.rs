//! What all functions of a program share: its types, global variables and interface.

use tepui_interp::Dispatch;
use tepui_ir::spv::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, StorageClass};
use tepui_ir::{
    Annotation, AnnotationKind, Def, EntryPoint, Func, Global, Globals, Module, Op, Scalar, Type,
    Value,
};

use super::buffers::{Buffers, ROW};
use super::calls::Callee;
use super::interface::{Interface, TARGET, built_in};
use super::textures::{Texture, storage_image};
use crate::Choices;

pub(super) struct World {
    pub(super) word: Type,
    pub(super) bool: Type,
    /// The types that variables may have. Most programs use only a few kinds, so that those
    /// meet each other often.
    pub(super) types: Vec<Type>,
    stage: ExecutionModel,
    pub(super) buffers: Buffers,
    /// Unless the stage is compute.
    pub(super) interface: Option<Interface>,
    pub(super) textures: Vec<Texture>,
    pub(super) storage_image: Option<Value>,
    /// A row for each invocation of the workgroup.
    pub(super) shared: Option<Value>,
    pub(super) privates: Vec<Value>,
    pub(super) spec_constants: Vec<Value>,
    /// The global invocation id and the local index, for a workgroup of several.
    pub(super) ids: Option<(Value, Value)>,
    /// How many invocations a workgroup or the draw has.
    pub(super) local_size: u32,
    pub(super) subgroup_size: u32,
    pub(super) has_subgroups: bool,
    pub(super) has_atomics: bool,
    pub(super) has_floats: bool,
    pub(super) has_halves: bool,
    /// Whether single loads and stores say that they are volatile.
    pub(super) has_volatile: bool,
    /// How 32-bit floats round, or what becomes of their denormals.
    pub(super) float_mode: Option<ExecutionMode>,
    /// Whether the entry points are `MaximallyReconvergesKHR`.
    pub(super) reconverges: bool,
    /// Whether the version is 1.4 or later.
    pub(super) is_modern: bool,
    pub(super) callees: Vec<Callee>,
    dispatch: Dispatch,
}

impl World {
    pub(super) fn new(
        module: &mut Module,
        choices: &mut Choices<'_>,
        stage: ExecutionModel,
    ) -> Self {
        let mut dispatch = Dispatch::default();
        let (is_compute, is_fragment) =
            (stage == ExecutionModel::GLCompute, stage == ExecutionModel::Fragment);
        let is_parallel = is_compute && choices.one_in(4);
        let local_size = match is_compute {
            true if is_parallel => choices.pick(&[2, 3, 4, 4, 8, 12]),
            true => 1,
            false => TARGET[0] * TARGET[1],
        };
        dispatch.groups[0] = if is_parallel && choices.one_in(4) { 2 } else { 1 };
        dispatch.subgroup_size = choices.pick(&[8, 4]);
        dispatch.fuel = 400_000 * u64::from(local_size * dispatch.groups[0]);
        let has_subgroups = match is_compute {
            true => is_parallel && !choices.one_in(4),
            false => !is_fragment && choices.one_in(4),
        };
        let (has_floats, is_modern) = (!is_compute || choices.one_in(3), choices.one_in(2));
        if is_modern {
            module.header_mut().version = (1, 5);
        }
        if has_subgroups {
            module.header_mut().capabilities.extend([
                Capability::GroupNonUniform,
                Capability::GroupNonUniformVote,
                Capability::GroupNonUniformArithmetic,
                Capability::GroupNonUniformBallot,
                Capability::GroupNonUniformShuffle,
            ]);
        }
        let types = choose_types(module, choices, has_floats);

        let invocations = local_size * dispatch.groups[0];
        let buffers = Buffers::new(module, &mut dispatch, choices, invocations, !is_fragment);
        let interface =
            (!is_compute).then(|| Interface::new(module, &mut dispatch.draw, choices, stage));
        let textures = 0..if is_compute { 0 } else { choices.below(3) };
        let textures =
            textures.map(|at| Texture::new(module, &mut dispatch, choices, at)).collect();
        let storage_image = (!is_compute && choices.one_in(3))
            .then(|| storage_image(module.globals_mut(), &mut dispatch, invocations));
        let float_mode = (has_floats && is_modern && choices.one_in(2)).then(|| {
            let (mode, needed) = choices.pick(&[
                (ExecutionMode::RoundingModeRTZ, Capability::RoundingModeRTZ),
                (ExecutionMode::DenormFlushToZero, Capability::DenormFlushToZero),
                (ExecutionMode::DenormPreserve, Capability::DenormPreserve),
            ]);
            module.header_mut().capabilities.push(needed);
            mode
        });
        let has_halves = has_floats && choices.one_in(4);
        module.header_mut().capabilities.extend(has_halves.then_some(Capability::Float16));
        let reconverges = is_parallel && choices.one_in(3);
        if reconverges {
            module.header_mut().extensions.push("SPV_KHR_maximal_reconvergence".to_owned());
        }
        let globals = module.globals_mut();
        let (word, bool) = (globals.scalar_type(Scalar::U32), globals.scalar_type(Scalar::Bool));
        let shared = (is_compute && choices.one_in(if is_parallel { 2 } else { 8 })).then(|| {
            let row = globals.array_type(word, ROW);
            let rows = globals.array_type(row, local_size);
            globals.variable(StorageClass::Workgroup, rows, None).into()
        });
        let privates = (0..choices.pick(&[0, 0, 1, 2])).map(|_| {
            let ty = choices.pick(&types);
            let init = choices.one_in(2).then(|| globals.zero(ty));
            globals.variable(StorageClass::Private, ty, init).into()
        });
        let privates = privates.collect();
        let ids = is_parallel.then(|| {
            let triple = globals.vector_type(word, 3);
            let id = built_in(globals, StorageClass::Input, triple, BuiltIn::GlobalInvocationId);
            (id, built_in(globals, StorageClass::Input, word, BuiltIn::LocalInvocationIndex))
        });
        Self {
            word,
            bool,
            types,
            stage,
            buffers,
            interface,
            textures,
            storage_image,
            shared,
            privates,
            spec_constants: spec_constants(globals, choices, &mut dispatch),
            ids,
            local_size,
            subgroup_size: dispatch.subgroup_size,
            has_subgroups,
            has_atomics: choices.one_in(4),
            has_floats,
            has_halves,
            has_volatile: choices.one_in(6),
            float_mode,
            reconverges,
            is_modern,
            callees: Vec::new(),
            dispatch,
        }
    }

    pub(super) fn is_fragment(&self) -> bool {
        self.stage == ExecutionModel::Fragment
    }

    /// Makes entry points of `mains`, of which the first is the one to run.
    pub(super) fn finish(mut self, module: &mut Module, mains: &[Func]) -> Dispatch {
        for (&main, name) in mains.iter().zip(["main", "other"]) {
            let function = module.view(main).global();
            let globals = module.globals_mut();
            let modes: [(_, &[u32]); 4] = [
                (
                    self.interface.is_none().then_some(ExecutionMode::LocalSize),
                    &[self.local_size, 1, 1],
                ),
                (self.is_fragment().then_some(ExecutionMode::OriginUpperLeft), &[]),
                (self.float_mode, &[32]),
                (self.reconverges.then_some(ExecutionMode::MaximallyReconvergesKHR), &[]),
            ];
            for (mode, literals) in modes.into_iter().filter_map(|(mode, it)| Some((mode?, it))) {
                globals.annotate(function, Annotation::new(AnnotationKind::Mode(mode), literals));
            }
            globals.set_name(function, name);
            let is_listed = |&global: &Global| {
                let class = globals.storage_class(globals.ty(global));
                globals.op(global) == Op::Variable
                    && (self.is_modern
                        || matches!(class, Some(StorageClass::Input | StorageClass::Output)))
            };
            let mut entry = EntryPoint::new(self.stage, name, main);
            entry.interface = globals.iter().filter(is_listed).collect();
            module.entry_points_mut().push(entry);
        }
        self.dispatch.entry_point = Some("main".to_owned());
        self.dispatch
    }
}

fn choose_types(module: &mut Module, choices: &mut Choices<'_>, has_floats: bool) -> Vec<Type> {
    let mut scalars = vec![Scalar::U32, Scalar::U32, Scalar::U32, Scalar::I32, Scalar::Bool];
    for (bits, needed) in [(8, Capability::Int8), (16, Capability::Int16), (64, Capability::Int64)]
    {
        if choices.one_in(6) {
            module.header_mut().capabilities.push(needed);
            scalars.extend([false, true].map(|signed| Scalar::Int { bits, signed }));
        }
    }
    if has_floats {
        scalars.extend([Scalar::F32; 3]);
    }
    let globals = module.globals_mut();
    let mut types: Vec<Type> = scalars.iter().map(|&scalar| globals.scalar_type(scalar)).collect();
    for _ in 0..choices.pick(&[0, 0, 1, 3]) {
        let element = choices.pick(&types[..scalars.len()]);
        types.extend([globals.vector_type(element, 2 + choices.below(3)); 2]);
    }
    for _ in 0..choices.pick(&[0, 1, 1, 2]) {
        let aggregate = if choices.one_in(3) {
            let members: Vec<Type> = (0..=choices.below(3)).map(|_| choices.pick(&types)).collect();
            globals.struct_type(&members)
        } else {
            let element = choices.pick(&types);
            globals.array_type(element, choices.pick(&[ROW, ROW, 1, 2, 3, 5]))
        };
        types.extend([aggregate; 3]);
    }
    types
}

/// Words below 8 and Booleans, which the dispatch mostly gives other values than their defaults.
fn spec_constants(
    globals: &mut Globals,
    choices: &mut Choices<'_>,
    dispatch: &mut Dispatch,
) -> Vec<Value> {
    let (word, bool) = (globals.scalar_type(Scalar::U32), globals.scalar_type(Scalar::Bool));
    let mut constants = Vec::new();
    for id in 0..choices.pick(&[0, 0, 0, 1, 2]) {
        let default = [choices.below(8)];
        let (def, bound) = match choices.below(6) {
            4 => (Def::new(Op::SpecConstantTrue, bool, &[]), 2),
            5 => (Def::new(Op::SpecConstantFalse, bool, &[]), 2),
            _ => (Def::new(Op::SpecConstant, word, &[]).with_literals(&default), 8),
        };
        let constant = globals.add(def);
        globals.decorate(constant, Decoration::SpecId, &[id]);
        constants.push(constant.into());
        if !choices.one_in(4) {
            dispatch.specialization.insert(id, choices.below(bound).into());
        }
        if def.ty == word && choices.one_in(2) {
            let (op, ty) = choices.pick(&[(Op::BitwiseXor, word), (Op::ULessThan, bool)]);
            let (_, code) = globals.info(op).encoding().expect("SPIR-V has the op");
            let (operands, code) =
                ([constant.into(), globals.u32(choices.below(8))], [code.into()]);
            let def = Def::new(Op::SpecConstantOp, ty, &operands).with_literals(&code);
            constants.push(globals.add(def).into());
        }
    }
    constants
}
