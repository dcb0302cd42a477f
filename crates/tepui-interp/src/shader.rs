//! An entry point made ready to run: its constants worked out and its variables placed.

use std::borrow::Cow;
use std::cell::OnceCell;

use tepui_ir::eval::Datum;
use tepui_ir::spv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, StorageClass};
use tepui_ir::{
    AnnotationKind, Block, Func, Global, Globals, Handle, Inst, Module, Op, Table, Type, View,
};

use crate::fault::{Fault, Result};
use crate::layout::Layouts;
use crate::memory::{FIRST_BUFFER, MAX_BYTES, OWN, PUSH_CONSTANTS, Pointer, SHARED};
use crate::{Binding, Dispatch};

const MAX_INVOCATIONS: u32 = 1 << 14;

pub(crate) struct Shader<'a> {
    module: &'a Module,
    pub(crate) globals: Cow<'a, Globals>,
    pub(crate) layouts: Layouts,
    pub(crate) entry: Func,
    pub(crate) local_size: [u32; 3],
    pub(crate) subgroup_size: u32,
    /// Constants, and pointers to variables.
    values: Table<Global, Option<Datum>>,
    /// The variables that start with a value.
    pub(crate) starts: Vec<(Pointer, Type, Start)>,
    /// How much global variables take of each invocation's memory, and of the workgroup's.
    pub(crate) sizes: [u32; 2],
    numberings: Vec<OnceCell<Numbering>>,
}

pub(crate) enum Start {
    Constant(Datum),
    BuiltIn(BuiltIn),
}

/// Dense numbers for the parts of a function.
pub(crate) struct Numbering {
    /// Only back edges lead to a lower number.
    pub(crate) blocks: Table<Block, u32>,
    pub(crate) registers: Table<Inst, u32>,
    pub(crate) register_count: usize,
}

impl<'a> Shader<'a> {
    pub(crate) fn new(module: &'a Module, dispatch: &Dispatch) -> Result<Self> {
        let Dispatch { subgroup_size, ref specialization, ref buffers, .. } = *dispatch;
        if !subgroup_size.is_power_of_two() || subgroup_size > u128::BITS {
            let cause = format!("a subgroup size of {subgroup_size} is no power of two up to 128");
            return Err(Fault::bad_dispatch(cause));
        }
        if buffers.len() > usize::from(u16::MAX - FIRST_BUFFER) {
            return Err(Fault::unsupported("there are too many buffers"));
        }
        let mut order = module.globals().definition_order();
        let globals = crate::specialize::specialize(module.globals(), &order, specialization);
        if let Cow::Owned(globals) = &globals {
            order = globals.definition_order();
        }
        let funcs = module.funcs().next_back().map_or(0, |last| last.index() + 1);
        let mut shader = Self {
            module,
            layouts: Layouts::new(&globals, &order),
            values: Table::with_len(globals.bound()),
            globals,
            entry: entry_point(module, dispatch.entry_point.as_deref())?,
            local_size: [1; 3],
            subgroup_size,
            starts: Vec::new(),
            sizes: [0; 2],
            numberings: (0..funcs).map(|_| OnceCell::new()).collect(),
        };
        for global in order {
            shader.values[global] = shader.define(global, dispatch);
        }
        shader.local_size = shader.find_local_size()?;
        Ok(shader)
    }

    pub(crate) fn view(&self, func: Func) -> View<'a> {
        self.module.view(func)
    }

    pub(crate) fn invocations(&self) -> u32 {
        self.local_size.iter().product()
    }

    pub(crate) fn numbering(&self, func: Func) -> &Numbering {
        self.numberings[func.index()].get_or_init(|| {
            let function = self.view(func);
            let mut blocks = Table::with_len(function.block_bound());
            let mut registers = Table::with_len(function.inst_bound());
            function.blocks().zip(0..).for_each(|(block, number)| blocks[block] = number);
            // Whatever gives no value shares register 0.
            let mut count = 1;
            let insts = function.blocks().flat_map(|block| function.function().insts(block));
            for inst in function.params().iter().copied().chain(insts) {
                if function.ty(inst) != Type::VOID {
                    registers[inst] = count;
                    count += 1;
                }
            }
            Numbering { blocks, registers, register_count: count as usize }
        })
    }

    /// The value of a constant, or a pointer to a variable.
    #[inline]
    pub(crate) fn value(&self, global: Global) -> Result<&Datum> {
        self.values[global].as_ref().ok_or_else(|| self.explain_absence(global))
    }

    #[cold]
    fn explain_absence(&self, global: Global) -> Fault {
        let globals = &*self.globals;
        let name = globals.name(global).filter(|name| !name.is_empty());
        let name = name.map_or(String::new(), |name| format!(" `{name}`"));
        let class = globals.storage_class(globals.ty(global));
        match (self.binding(global), class, self.built_in(global)) {
            (Some(binding), ..) => Fault::bad_dispatch(format!("no buffer is bound at {binding}")),
            (_, Some(_), Some(which)) => {
                Fault::unsupported(format!("the interpreter has no built-in {which:?}"))
            }
            (_, Some(class), _) => Fault::unsupported(format!(
                "the interpreter has no place for the {class:?} variable{name}"
            )),
            _ => Fault::unsupported(format!(
                "the interpreter cannot work out the {}{name}",
                globals.info(globals.op(global)).name()
            )),
        }
    }

    fn define(&mut self, global: Global, dispatch: &Dispatch) -> Option<Datum> {
        let def = self.globals.def(global);
        match def.op {
            Op::Variable => self.place(global, dispatch).map(Datum::from),
            Op::Undef => self.undefined(def.ty).ok(),
            Op::ConstantComposite => {
                self.layouts.size(def.ty).ok()?;
                let members =
                    def.operands.iter().map_while(|m| self.values[m.as_global()?].clone());
                Datum::composite(&self.globals, def.ty, members)
            }
            _ if def.ty == Type::VOID => None,
            _ => Datum::from_constant(&self.globals, global.into()),
        }
    }

    pub(crate) fn undefined(&self, ty: Type) -> Result<Datum> {
        match self.globals.storage_class(ty) {
            Some(_) => Ok(Pointer::undefined()),
            None => Datum::undefined(&self.globals, ty).ok_or_else(crate::layout::unfit_type),
        }
    }

    fn place(&mut self, variable: Global, dispatch: &Dispatch) -> Option<Pointer> {
        let def = self.globals.def(variable);
        let pointee = self.globals.pointee(def.ty)?;
        let mut start = match def.operands.first() {
            Some(init) => Some(Start::Constant(self.values[init.as_global()?].clone()?)),
            None => None,
        };
        let allocation = match self.globals.storage_class(def.ty)? {
            StorageClass::Private => OWN,
            StorageClass::Input => {
                let which = self.built_in(variable).filter(|b| crate::workgroup::is_known(*b))?;
                start = Some(Start::BuiltIn(which));
                OWN
            }
            // Blocks have an explicit layout, and all start at one place.
            StorageClass::Workgroup if !self.layouts.is_block(pointee) => SHARED,
            StorageClass::PushConstant => return Some(Pointer::new(PUSH_CONSTANTS, 0)),
            _ => return dispatch.address(self.binding(variable)?).map(Pointer::from_bits),
        };
        let used = &mut self.sizes[usize::from(allocation)];
        let end = used.checked_add(self.layouts.size(pointee).ok()?).filter(|&e| e <= MAX_BYTES)?;
        let pointer = Pointer::new(allocation, std::mem::replace(used, end));
        self.starts.extend(start.map(|start| (pointer, pointee, start)));
        Some(pointer)
    }

    fn binding(&self, variable: Global) -> Option<Binding> {
        let class = self.globals.storage_class(self.globals.ty(variable))?;
        let number = |decoration| self.globals.decoration(variable, decoration)?.first().copied();
        matches!(class, StorageClass::StorageBuffer | StorageClass::Uniform).then_some(
            Binding::new(
                number(Decoration::DescriptorSet).unwrap_or(0),
                number(Decoration::Binding)?,
            ),
        )
    }

    fn built_in(&self, global: Global) -> Option<BuiltIn> {
        self.globals.decoration(global, Decoration::BuiltIn)?.first().map(|&code| BuiltIn(code))
    }

    fn find_local_size(&self) -> Result<[u32; 3]> {
        let globals = &*self.globals;
        let is_size = |&global: &Global| {
            globals.is_constant(global.into())
                && self.built_in(global) == Some(BuiltIn::WorkgroupSize)
        };
        let constant = globals.iter().find(is_size).and_then(|size| self.values[size].as_ref());
        let mut modes = globals.entries(globals.annotations(self.view(self.entry).global()));
        let size: Option<Vec<u64>> = match constant {
            Some(constant) => constant.components().collect(),
            None => modes.find_map(|mode| match mode.kind {
                AnnotationKind::Mode(ExecutionMode::LocalSize) => {
                    Some(mode.literals.iter().map(|&size| size.into()).collect())
                }
                AnnotationKind::Mode(ExecutionMode::LocalSizeId) => {
                    mode.operands.iter().map(|&size| globals.bits(size)).collect()
                }
                _ => None,
            }),
        };
        let size: [u64; 3] = (size.and_then(|size| size.try_into().ok()))
            .ok_or_else(|| Fault::bad_dispatch("the entry point has no workgroup size"))?;
        let invocations = size.into_iter().fold(1, u64::saturating_mul);
        if !(1..=MAX_INVOCATIONS.into()).contains(&invocations) {
            let cause = format!("a workgroup of {size:?} is empty or above {MAX_INVOCATIONS}");
            return Err(Fault::bad_dispatch(cause));
        }
        Ok(size.map(|size| size as u32))
    }
}

fn entry_point(module: &Module, name: Option<&str>) -> Result<Func> {
    let all = module.entry_points().iter().filter(|entry| entry.model == ExecutionModel::GLCompute);
    let mut wanted = all.clone().filter(|entry| name.is_none_or(|name| entry.name == name));
    let names = || all.map(|entry| format!("`{}`", entry.name)).collect::<Vec<_>>().join(", ");
    let cause = match (wanted.next(), wanted.next(), name) {
        (Some(entry), None, _) => return Ok(entry.func),
        (Some(_), Some(_), _) => format!("choose one of the entry points {}", names()),
        (None, _, Some(name)) => format!("the module has no compute entry point `{name}`"),
        (None, _, None) => "the module has no compute entry point".to_owned(),
    };
    Err(Fault::bad_dispatch(cause))
}
