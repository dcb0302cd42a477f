//! What a module shows to the application, as C structs.

use std::any::Any;
use std::collections::HashMap;
use std::ffi::{CString, c_char};
use std::ptr;

use tepui::interface::{
    DescriptorKind, Interface, Reflection, Resource, Slot, SpecConstant, Varying,
};
use tepui::ir::{Globals, Scalar, Type, TypeKind};

use crate::boundary::{self, TepuiMessages, TepuiStatus, guard};

/// Stands for a number that there is none of, or that awaits specialization.
pub const TEPUI_NONE: u32 = 0xffff_ffff;

/// The interface of a module. All that it points to lasts until `tepui_reflection_free`. A name that
/// the module does not give is empty.
#[repr(C)]
#[derive(Debug)]
pub struct TepuiReflection {
    /// Its entry points.
    pub entry_points: *const TepuiEntryPoint,
    /// How many there are.
    pub entry_point_count: usize,
    /// Its specialization constants, by id.
    pub spec_constants: *const TepuiSpecConstant,
    /// How many there are.
    pub spec_constant_count: usize,
}

/// The interface of one entry point.
#[repr(C)]
#[derive(Debug)]
pub struct TepuiEntryPoint {
    /// The name that an application asks for.
    pub name: *const c_char,
    /// SPIR-V's execution model.
    pub stage: u32,
    /// The size of its workgroups, or `TEPUI_NONE`.
    pub workgroup_size: [u32; 3],
    /// Its inputs, by location and then by built-in. A block counts as its members.
    pub inputs: *const TepuiVarying,
    /// How many there are.
    pub input_count: usize,
    /// Its outputs, in the same way.
    pub outputs: *const TepuiVarying,
    /// How many there are.
    pub output_count: usize,
    /// What is bound, by set and binding.
    pub descriptors: *const TepuiDescriptor,
    /// How many there are.
    pub descriptor_count: usize,
    /// The block of its push constants, or null.
    pub push_constants: *const TepuiStruct,
}

/// An input or an output.
#[repr(C)]
#[derive(Debug)]
pub struct TepuiVarying {
    /// Its name.
    pub name: *const c_char,
    /// Its type, without an array that is indexed by vertex.
    pub shape: TepuiShape,
    /// Its first location, or `TEPUI_NONE`.
    pub location: u32,
    /// Its first component there.
    pub component: u32,
    /// How many locations it takes, or `TEPUI_NONE`.
    pub location_count: u32,
    /// SPIR-V's number for the built-in that it is, or `TEPUI_NONE`.
    pub built_in: u32,
}

/// What the application binds at one place.
#[repr(C)]
#[derive(Debug)]
pub struct TepuiDescriptor {
    /// The name of its variable.
    pub name: *const c_char,
    /// Its set.
    pub set: u32,
    /// Its binding.
    pub binding: u32,
    /// Its `VkDescriptorType`.
    pub descriptor_type: u32,
    /// How many are bound, or `TEPUI_NONE`.
    pub count: u32,
    /// 1 if the code of the entry point mentions it, and otherwise 0.
    pub is_used: u32,
    /// For a buffer, its block; otherwise null.
    pub block: *const TepuiStruct,
}

/// A struct in a buffer or in push constants.
#[repr(C)]
#[derive(Debug)]
pub struct TepuiStruct {
    /// Its name.
    pub name: *const c_char,
    /// Where its last member ends, or `TEPUI_NONE`. A runtime array counts as empty.
    pub size: u32,
    /// Its members.
    pub members: *const TepuiMember,
    /// How many there are.
    pub member_count: usize,
}

/// A member of such a struct.
#[repr(C)]
#[derive(Debug)]
pub struct TepuiMember {
    /// Its name.
    pub name: *const c_char,
    /// Its type.
    pub shape: TepuiShape,
    /// How many bytes into the struct it starts.
    pub offset: u32,
    /// How many it takes, or `TEPUI_NONE`.
    pub size: u32,
    /// From one element to the next, or `TEPUI_NONE`.
    pub array_stride: u32,
    /// From one column or row to the next, or `TEPUI_NONE`.
    pub matrix_stride: u32,
    /// 1 if its matrices are stored row by row, and otherwise 0.
    pub is_row_major: u32,
    /// The struct that it is or holds an array of, or null.
    pub inner: *const TepuiStruct,
}

/// A constant that the application may set.
#[repr(C)]
#[derive(Debug)]
pub struct TepuiSpecConstant {
    /// Its name.
    pub name: *const c_char,
    /// Its type.
    pub shape: TepuiShape,
    /// Its `SpecId`.
    pub id: u32,
    /// The bits that it has unless it is set.
    pub default_bits: u64,
}

/// A type, or that of the innermost elements of an array.
#[repr(C)]
#[derive(Debug)]
pub struct TepuiShape {
    /// What it is made of.
    pub scalar: TepuiScalar,
    /// The width of that.
    pub bits: u32,
    /// The components of a vector or of a column; 1 for a scalar.
    pub rows: u32,
    /// The columns of a matrix; otherwise 1.
    pub columns: u32,
}

/// A kind of scalar.
#[repr(C)]
#[derive(Debug)]
pub enum TepuiScalar {
    /// None of the others: a struct or a device address, for example.
    Other,
    /// A Boolean.
    Bool,
    /// A signed integer.
    Int,
    /// An unsigned integer.
    Uint,
    /// A floating-point number.
    Float,
}

/// Gives the interface of the module of `count` words. `*reflection` becomes null if this fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tepui_reflect(
    words: *const u32,
    count: usize,
    messages: *const TepuiMessages,
    reflection: *mut *mut TepuiReflection,
) -> TepuiStatus {
    // SAFETY: the caller's pointers are null or valid.
    unsafe {
        guard(messages, || {
            let reflection = boundary::result(reflection, "reflection", ptr::null_mut())?;
            let module = tepui::spirv::read(&boundary::module(words, count)?)?;
            *reflection =
                Box::into_raw(Box::new(Owner::of(module.globals(), &Reflection::of(&module))))
                    .cast();
            Ok(Vec::new())
        })
    }
}

/// Frees a reflection, unless it is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tepui_reflection_free(reflection: *mut TepuiReflection) {
    if !reflection.is_null() {
        // SAFETY: it is the first field of a box from `tepui_reflect`.
        drop(unsafe { Box::from_raw(reflection.cast::<Owner>()) });
    }
}

/// What C sees, followed by all that it points to.
#[repr(C)]
struct Owner {
    seen: TepuiReflection,
    lists: Vec<Box<dyn Any>>,
}

impl Owner {
    fn of(globals: &Globals, reflection: &Reflection) -> Self {
        let mut maker = Maker { globals, lists: Vec::new(), structs: HashMap::new() };
        // A struct comes after those that it holds.
        for ty in globals.definition_order().into_iter().filter_map(|it| globals.as_type(it.into()))
        {
            maker.add_struct(reflection, ty);
        }
        let (entry_points, entry_point_count) =
            maker.list(&reflection.entry_points, Maker::entry_point);
        let (spec_constants, spec_constant_count) =
            maker.list(&reflection.spec_constants, Maker::spec_constant);
        Self {
            seen: TepuiReflection {
                entry_points,
                entry_point_count,
                spec_constants,
                spec_constant_count,
            },
            lists: maker.lists,
        }
    }
}

struct Maker<'a> {
    globals: &'a Globals,
    lists: Vec<Box<dyn Any>>,
    structs: HashMap<Type, *const TepuiStruct>,
}

impl Maker<'_> {
    fn keep<T: 'static>(&mut self, list: Vec<T>) -> *const T {
        let first = list.as_ptr();
        self.lists.push(Box::new(list));
        first
    }

    fn list<A, T: 'static>(
        &mut self,
        items: &[A],
        make: impl Fn(&mut Self, &A) -> T,
    ) -> (*const T, usize) {
        let list = items.iter().map(|item| make(self, item)).collect();
        (self.keep(list), items.len())
    }

    fn text(&mut self, text: Option<&String>) -> *const c_char {
        let text = CString::new(text.map_or("", String::as_str)).unwrap_or_default();
        self.keep(text.into_bytes_with_nul()).cast()
    }

    fn struct_in(&self, ty: Type) -> *const TepuiStruct {
        self.structs.get(&self.globals.innermost(ty)).copied().unwrap_or(ptr::null())
    }

    fn add_struct(&mut self, reflection: &Reflection, ty: Type) {
        let Some(layout) = reflection.structs.get(&ty) else { return };
        let (members, member_count) = self.list(&layout.members, |maker, member| TepuiMember {
            name: maker.text(member.name.as_ref()),
            shape: maker.shape(member.ty),
            offset: member.offset.unwrap_or(TEPUI_NONE),
            size: member.size.unwrap_or(TEPUI_NONE),
            array_stride: member.array_stride.unwrap_or(TEPUI_NONE),
            matrix_stride: member.matrix_stride.unwrap_or(TEPUI_NONE),
            is_row_major: member.is_row_major.into(),
            inner: maker.struct_in(member.ty),
        });
        let name = self.text(layout.name.as_ref());
        let made = self.keep(vec![TepuiStruct {
            name,
            size: layout.size.unwrap_or(TEPUI_NONE),
            members,
            member_count,
        }]);
        self.structs.insert(ty, made);
    }

    fn entry_point(&mut self, entry: &Interface) -> TepuiEntryPoint {
        let (inputs, input_count) = self.list(&entry.inputs, Self::varying);
        let (outputs, output_count) = self.list(&entry.outputs, Self::varying);
        let (descriptors, descriptor_count) = self.list(&entry.resources, Self::descriptor);
        TepuiEntryPoint {
            name: self.text(Some(&entry.name)),
            stage: entry.stage.0,
            workgroup_size: entry.workgroup_size.unwrap_or([TEPUI_NONE; 3]),
            inputs,
            input_count,
            outputs,
            output_count,
            descriptors,
            descriptor_count,
            push_constants: entry.push_constants.map_or(ptr::null(), |ty| self.struct_in(ty)),
        }
    }

    fn varying(&mut self, varying: &Varying) -> TepuiVarying {
        let (location, component, built_in) = match varying.placement.slot {
            Some(Slot::Location(location, component) | Slot::SecondSource(location, component)) => {
                (location, component, TEPUI_NONE)
            }
            Some(Slot::BuiltIn(which, _)) => (TEPUI_NONE, 0, which.0),
            None => (TEPUI_NONE, 0, TEPUI_NONE),
        };
        let (name, location_count) =
            (self.text(varying.name.as_ref()), varying.locations.unwrap_or(TEPUI_NONE));
        TepuiVarying {
            name,
            shape: self.shape(varying.ty),
            location,
            component,
            location_count,
            built_in,
        }
    }

    fn descriptor(&mut self, resource: &Resource) -> TepuiDescriptor {
        let descriptor = resource.descriptor;
        TepuiDescriptor {
            name: self.text(resource.name.as_ref()),
            set: descriptor.set,
            binding: descriptor.binding,
            descriptor_type: vulkan_type(descriptor.kind),
            count: descriptor.count.unwrap_or(TEPUI_NONE),
            is_used: resource.is_used.into(),
            block: self.struct_in(resource.ty),
        }
    }

    fn spec_constant(&mut self, constant: &SpecConstant) -> TepuiSpecConstant {
        let (name, shape) = (self.text(constant.name.as_ref()), shape(Some(constant.scalar), 1, 1));
        TepuiSpecConstant { name, shape, id: constant.id, default_bits: constant.default }
    }

    fn shape(&self, ty: Type) -> TepuiShape {
        let ty = self.globals.innermost(ty);
        let (column, columns) = match self.globals.kind(ty) {
            TypeKind::Matrix { column, count } => (column, count),
            _ => (ty, 1),
        };
        let (scalar, rows) = self.globals.shape(column).unzip();
        shape(scalar, rows.unwrap_or(1), columns)
    }
}

fn shape(scalar: Option<Scalar>, rows: u32, columns: u32) -> TepuiShape {
    let kind = match scalar {
        Some(Scalar::Bool) => TepuiScalar::Bool,
        Some(Scalar::Int { signed: true, .. }) => TepuiScalar::Int,
        Some(Scalar::Int { .. }) => TepuiScalar::Uint,
        Some(Scalar::Float { .. }) => TepuiScalar::Float,
        _ => TepuiScalar::Other,
    };
    TepuiShape { scalar: kind, bits: scalar.map_or(0, Scalar::bits), rows, columns }
}

fn vulkan_type(kind: DescriptorKind) -> u32 {
    match kind {
        DescriptorKind::Sampler => 0,
        DescriptorKind::CombinedImageSampler => 1,
        DescriptorKind::SampledImage => 2,
        DescriptorKind::StorageImage => 3,
        DescriptorKind::UniformTexelBuffer => 4,
        DescriptorKind::StorageTexelBuffer => 5,
        DescriptorKind::UniformBuffer => 6,
        DescriptorKind::StorageBuffer => 7,
        DescriptorKind::InputAttachment => 10,
        DescriptorKind::AccelerationStructure => 1_000_150_000,
        _ => TEPUI_NONE,
    }
}
