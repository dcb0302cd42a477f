//! An entry point made ready to run: its constants worked out and its variables placed.

use std::borrow::Cow;
use std::cell::OnceCell;

use tepui_ir::eval::{Datum, FloatModes};
use tepui_ir::spv::{BuiltIn, Decoration, ExecutionModel, StorageClass};
use tepui_ir::{
    EntryPoint, Func, Global, Globals, Handle, Module, Op, Table, Type, TypeKind, View,
};

use crate::binding::Binding;
use crate::built_ins::is_provided;
use crate::decorations::{Qualifiers, reconverges_maximally};
use crate::dispatch::Dispatch;
use crate::fault::{Fault, Result};
use crate::layout::{Layouts, is_handle, unsupported_type};
use crate::plan::Plan;
use crate::pointer::{MAX_BYTES, PRIVATE, PUSH_CONSTANTS, Pointer, SHARED};
use crate::ports::{Port, ports};
use crate::specialize::specialize;

const MAX_INVOCATIONS: u32 = 1 << 14;

pub(crate) struct Shader<'a> {
    module: &'a Module,
    pub(crate) globals: Cow<'a, Globals>,
    pub(crate) layouts: Layouts,
    pub(crate) entry: &'a EntryPoint,
    pub(crate) local_size: [u32; 3],
    pub(crate) subgroup_size: u32,
    pub(crate) float_modes: FloatModes,
    pub(crate) reconverges_maximally: bool,
    /// Constants, and pointers to variables.
    values: Table<Global, Option<Datum>>,
    /// The variables that start with a value.
    pub(crate) initial_values: Vec<(Pointer, Type, Datum)>,
    /// Each in the order of their addresses.
    pub(crate) inputs: Vec<Port>,
    pub(crate) outputs: Vec<Port>,
    /// Where each variable of images or samplers is bound. A pointer into one holds its position
    /// here, and the number of an element.
    pub(crate) descriptors: Vec<Binding>,
    /// How many bytes global variables take of each invocation's memory.
    pub(crate) private_size: u32,
    pub(crate) shared_size: u32,
    plans: Vec<OnceCell<Plan>>,
}

impl<'a> Shader<'a> {
    pub(crate) fn new(module: &'a Module, dispatch: &Dispatch) -> Result<Self> {
        let Dispatch { subgroup_size, ref specialization, .. } = *dispatch;
        let entry = dispatch.entry_in(module)?;
        let entry_name = module.view(entry.func).global();
        let float_modes = FloatModes::of(module.globals(), entry_name);
        let mut order = module.globals().definition_order();
        let globals = specialize(module.globals(), &order, specialization, float_modes);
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
            initial_values: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            descriptors: Vec::new(),
            private_size: 0,
            shared_size: 0,
            float_modes,
            reconverges_maximally: reconverges_maximally(module.globals(), entry_name),
            plans: (0..funcs).map(|_| OnceCell::new()).collect(),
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

    pub(crate) fn plan(&self, func: Func) -> &Plan {
        self.plans[func.index()]
            .get_or_init(|| Plan::new(self.view(func), &self.globals, &self.layouts))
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
            (Some(binding), Some(StorageClass::StorageBuffer | StorageClass::Uniform), _) => {
                Fault::bad_dispatch(format!("no buffer is bound at {binding}"))
            }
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
            Op::Variable => {
                let own = Qualifiers::of(&self.globals, self.globals.annotations(global));
                let block = self.globals.innermost(self.globals.pointee(def.ty)?);
                let qualifiers = own | self.layouts.common_qualifiers(block);
                Some(self.allocate(global, dispatch)?.qualified(qualifiers).into())
            }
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
        match self.globals.storage_class(ty).is_some() || is_handle(&self.globals, ty) {
            true => Ok(Pointer::undefined()),
            false => Datum::undefined(&self.globals, ty).ok_or_else(unsupported_type),
        }
    }

    fn allocate(&mut self, variable: Global, dispatch: &Dispatch) -> Option<Pointer> {
        let def = self.globals.def(variable);
        let pointee = self.globals.pointee(def.ty)?;
        let initial = match def.operands.first() {
            Some(init) => Some(self.values[init.as_global()?].clone()?),
            None => None,
        };
        let class = self.globals.storage_class(def.ty)?;
        let is_drawn = self.entry.model != ExecutionModel::GLCompute;
        let allocation = match class {
            StorageClass::Private => PRIVATE,
            StorageClass::Input if is_drawn || self.built_in(variable).is_some_and(is_provided) => {
                PRIVATE
            }
            StorageClass::Output if is_drawn => PRIVATE,
            StorageClass::UniformConstant
                if is_handle(&self.globals, self.globals.innermost(pointee)) =>
            {
                let pointer = Pointer::new(self.descriptors.len().try_into().ok()?, 0);
                self.descriptors.push(self.binding(variable)?);
                return Some(pointer);
            }
            // Blocks have an explicit layout, and all start at one place.
            StorageClass::Workgroup if !self.layouts.is_block(pointee) => SHARED,
            StorageClass::PushConstant => return Some(Pointer::new(PUSH_CONSTANTS, 0)),
            StorageClass::StorageBuffer | StorageClass::Uniform => {
                // Any buffer of an array stands for it, until an index picks one.
                let first = self.binding(variable)?;
                let is_array = !matches!(self.globals.kind(pointee), TypeKind::Struct { .. });
                let last = first.with_element(if is_array { u32::MAX } else { 0 });
                let (&bound, _) = dispatch.buffers.range(first..=last).next()?;
                return dispatch.address(bound).map(Pointer::from_bits);
            }
            _ => return None,
        };
        let used =
            if allocation == SHARED { &mut self.shared_size } else { &mut self.private_size };
        let end = used.checked_add(self.layouts.size(pointee).ok()?).filter(|&e| e <= MAX_BYTES)?;
        let pointer = Pointer::new(allocation, std::mem::replace(used, end));
        match class {
            StorageClass::Input => {
                self.inputs.extend(ports(&self.globals, &self.layouts, variable, pointer)?)
            }
            // The outputs of another entry point may have initializers.
            StorageClass::Output if self.entry.interface.contains(&variable) => {
                self.outputs.extend(ports(&self.globals, &self.layouts, variable, pointer)?)
            }
            _ => {}
        }
        self.initial_values.extend(initial.map(|initial| (pointer, pointee, initial)));
        Some(pointer)
    }

    fn binding(&self, variable: Global) -> Option<Binding> {
        let number = |decoration| self.globals.decoration(variable, decoration)?.first().copied();
        Some(Binding::new(
            number(Decoration::DescriptorSet).unwrap_or(0),
            number(Decoration::Binding)?,
        ))
    }

    fn built_in(&self, global: Global) -> Option<BuiltIn> {
        self.globals.decoration(global, Decoration::BuiltIn)?.first().map(|&code| BuiltIn(code))
    }

    fn find_local_size(&self) -> Result<[u32; 3]> {
        if self.entry.model != ExecutionModel::GLCompute {
            return Ok([self.subgroup_size, 1, 1]);
        }
        let size = (self.globals.workgroup_size(self.view(self.entry.func).global()))
            .ok_or_else(|| Fault::bad_dispatch("the entry point has no workgroup size"))?;
        let invocations = size.into_iter().fold(1, u32::saturating_mul);
        if !(1..=MAX_INVOCATIONS).contains(&invocations) {
            let cause = format!("a workgroup of {size:?} is empty or above {MAX_INVOCATIONS}");
            return Err(Fault::bad_dispatch(cause));
        }
        Ok(size)
    }
}
