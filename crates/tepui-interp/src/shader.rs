//! An entry point made ready to run: its constants worked out and its variables placed.

use std::borrow::Cow;
use std::cell::OnceCell;

use tepui_ir::eval::Datum;
use tepui_ir::spv::{BuiltIn, Decoration, StorageClass};
use tepui_ir::{
    Block, Func, Global, Globals, Handle, Inst, Module, Op, Table, Type, TypeKind, View,
};

use crate::fault::{Fault, Result};
use crate::layout::Layouts;
use crate::memory::{MAX_BYTES, OWN, PUSH_CONSTANTS, Pointer, SHARED};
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
        let Dispatch { subgroup_size, ref specialization, .. } = *dispatch;
        let entry = dispatch.entry_in(module)?;
        let mut order = module.globals().definition_order();
        let globals = crate::specialize::specialize(module.globals(), &order, specialization);
        if let Cow::Owned(globals) = &globals {
            order = globals.definition_order();
        }
        let funcs = module.funcs().next_back().map_or(0, |last| last.index() + 1);
        let mut shader = Self {
            module,
            layouts: Layouts::new(&globals, &order),
            values: globals.table(),
            globals,
            entry,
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
            let mut blocks = function.block_table();
            let mut registers = function.inst_table();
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
            _ => {
                // Any buffer of an array stands for it, until an index picks one.
                let first = self.binding(variable)?;
                let is_array = !matches!(self.globals.kind(pointee), TypeKind::Struct { .. });
                let last = first.with_element(if is_array { u32::MAX } else { 0 });
                let (&bound, _) = dispatch.buffers.range(first..=last).next()?;
                return dispatch.address(bound).map(Pointer::from_bits);
            }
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
        let size = (self.globals.workgroup_size(self.view(self.entry).global()))
            .ok_or_else(|| Fault::bad_dispatch("the entry point has no workgroup size"))?;
        let invocations = size.into_iter().fold(1, u32::saturating_mul);
        if !(1..=MAX_INVOCATIONS).contains(&invocations) {
            let cause = format!("a workgroup of {size:?} is empty or above {MAX_INVOCATIONS}");
            return Err(Fault::bad_dispatch(cause));
        }
        Ok(size)
    }
}
