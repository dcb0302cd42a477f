//! Takes offsets and strides off the types of all memory that the host does not see.
//!
//! ```text
//! type Row = [u32; 8], stride 4          type Row = [u32; 8]
//! buffer: Row                            type HostRow = [u32; 8], stride 4
//! shared: Row                      =>    buffer: HostRow
//! shared = buffer                        shared: Row
//!                                        shared = convert(buffer)
//! ```
//!
//! naga lays out every array and struct, which Vulkan forbids in workgroup memory and, from SPIR-V
//! 1.5 on, in private and local variables (VUID-StandaloneSpirv-None-10684). Each type keeps its
//! handle and loses its layout. Pointers to host memory move on to twins that have it, and values
//! are converted as they are loaded and stored.

use std::collections::HashMap;

use tepui_ir::spv::{Decoration, StorageClass};
use tepui_ir::{
    AnnotationKind, Builder, Def, Global, Globals, Module, Op, Table, Type, TypeKind, Value,
};

use super::code::mend_each;

const HOST_CLASSES: [StorageClass; 3] =
    [StorageClass::Uniform, StorageClass::StorageBuffer, StorageClass::PushConstant];

const LAYOUT: [Decoration; 5] = [
    Decoration::ArrayStride,
    Decoration::Offset,
    Decoration::MatrixStride,
    Decoration::ColMajor,
    Decoration::RowMajor,
];

/// An array that is longer is converted by a loop.
const MAX_UNROLLED: u32 = 64;

pub(super) fn mend(module: &mut Module) {
    split_types(module.globals_mut());
    let mut converters = Converters::default();
    let mut needed = Vec::new();
    mend_each(module, |b, inst| {
        if let (Op::Load | Op::Store, &[pointer, ref stored @ ..]) = (b.op(inst), b.operands(inst))
            && let Some(held) = b.globals().pointee(b.ty(pointer))
        {
            let loaded = (held, b.ty(inst));
            needed.push(stored.first().map_or(loaded, |&value| (b.ty(value), held)));
        }
    });
    needed.into_iter().for_each(|(from, to)| converters.prepare(module, from, to));
    mend_each(module, |b, inst| {
        let Some(&pointer) = b.operands(inst).first() else { return };
        match (b.op(inst), b.globals().pointee(b.ty(pointer))) {
            (Op::Load, Some(held)) if held != b.ty(inst) => {
                let (literals, ty) = (b.literals(inst).to_vec(), b.ty(inst));
                let loaded =
                    b.emit_def(Def::new(Op::Load, held, &[pointer]).with_literals(&literals));
                if let Some(loaded) = loaded.as_inst() {
                    b.copy_metadata(inst, loaded);
                }
                let value = converters.convert(b, loaded, ty);
                b.replace(inst, value);
            }
            (Op::Store, Some(held)) => {
                let value = b.operands(inst)[1];
                let value = converters.convert(b, value, held);
                b.set_operand(inst, 1, value);
            }
            _ => {}
        }
    });
}

fn is_layout(kind: AnnotationKind) -> bool {
    LAYOUT.map(AnnotationKind::Decoration).contains(&kind)
}

fn parts(globals: &Globals, ty: Global) -> impl Iterator<Item = Global> {
    globals.def(ty).operands.iter().filter_map(|part| part.as_global())
}

fn split_types(globals: &mut Globals) {
    let is_host_pointer = |globals: &Globals, global: Global| {
        let ty = globals.as_type(global.into());
        ty.and_then(|ty| globals.storage_class(ty)).is_some_and(|it| HOST_CLASSES.contains(&it))
    };
    let order = globals.definition_order();
    let mut is_in_host: Table<Global, bool> = Table::new();
    for &global in order.iter().rev() {
        let is_unsized = globals.op(global) == Op::TypeRuntimeArray;
        if globals.as_type(global.into()).is_some()
            && (is_in_host[global] || is_unsized || is_host_pointer(globals, global))
        {
            parts(globals, global).for_each(|part| is_in_host[part] = true);
        }
    }
    // A type without a size is never that of a value, and so is its own twin.
    let mut is_unsized: Table<Global, bool> = Table::new();
    let mut twins: Table<Global, Option<Value>> = Table::new();
    for global in order {
        let (op, annotations) = (globals.op(global), globals.annotations(global));
        if globals.as_type(global.into()).is_none() {
            continue;
        }
        is_unsized[global] = op == Op::TypeRuntimeArray
            || op != Op::TypePointer && parts(globals, global).any(|part| is_unsized[part]);
        let twin_of = |part: Global| twins[part].unwrap_or(part.into());
        let operands: Vec<Value> = parts(globals, global).map(twin_of).collect();
        let literals = globals.def(global).literals.to_vec();
        let laid_out = Def::new(op, Type::VOID, &operands).with_literals(&literals);
        let has_twin_parts = laid_out != globals.def(global);
        let has_layout = globals.entries(annotations).any(|entry| is_layout(entry.kind));
        if is_unsized[global] || is_host_pointer(globals, global) {
            if has_twin_parts {
                globals.define(global, laid_out);
            }
        } else if is_in_host[global] && (has_layout || has_twin_parts) {
            let twin = globals.add(laid_out);
            globals.set_annotations(twin, annotations);
            twins[global] = Some(twin.into());
            let names = globals.filtered(annotations, |entry| entry.kind == AnnotationKind::Name);
            globals.set_annotations(global, names);
        } else if has_layout {
            let rest = globals.filtered(annotations, |entry| !is_layout(entry.kind));
            globals.set_annotations(global, rest);
        }
    }
}

/// Before SPIR-V 1.4, which has `CopyLogical`, a function for each pair of types.
#[derive(Default)]
struct Converters(HashMap<(Type, Type), Global>);

impl Converters {
    /// Makes what [`Self::convert`] needs. It recurses as naga did on the same types.
    fn prepare(&mut self, module: &mut Module, from: Type, to: Type) {
        if from == to || module.header().version >= (1, 4) || self.0.contains_key(&(from, to)) {
            return;
        }
        let globals = module.globals();
        let count = globals.member_count(from).unwrap_or(0);
        let is_long = count > MAX_UNROLLED && matches!(globals.kind(from), TypeKind::Array { .. });
        let pair = |index| globals.member(from, index).zip(globals.member(to, index));
        let members: Vec<_> = (0..if is_long { 1 } else { count }).filter_map(pair).collect();
        members.iter().for_each(|&(from, to)| self.prepare(module, from, to));

        let func = module.add_function(&[from], to);
        let mut b = module.edit(func).into_builder();
        let value = b.param(0);
        let converted = if is_long {
            self.convert_in_loop(&mut b, value, to, count, members[0].1)
        } else {
            let convert = |(index, &(_, to))| {
                let member = b.extract(value, &[index]);
                self.convert(&mut b, member, to)
            };
            let members: Vec<Value> = (0..).zip(&members).map(convert).collect();
            b.construct(to, &members)
        };
        b.ret(Some(converted));
        self.0.insert((from, to), b.global());
    }

    fn convert_in_loop(
        &self,
        b: &mut Builder<'_>,
        array: Value,
        to: Type,
        count: u32,
        element: Type,
    ) -> Value {
        let from = b.ty(array);
        let (old, new) = (b.variable(from), b.variable(to));
        b.store(old, array);
        let [zero, one, count] = [0, 1, count].map(|number| b.u32(number));
        b.while_loop(
            [zero],
            |b, [index]| b.binary(Op::ULessThan, index, count),
            |b, [index]| {
                let (source, target) = (b.access(old, &[index]), b.access(new, &[index]));
                let value = b.load(source);
                let value = self.convert(b, value, element);
                b.store(target, value);
                [b.binary(Op::IAdd, index, one)]
            },
        );
        b.load(new)
    }

    fn convert(&self, b: &mut Builder<'_>, value: Value, to: Type) -> Value {
        match self.0.get(&(b.ty(value), to)) {
            Some(&converter) => b.call(converter, &[value]),
            None if b.ty(value) == to => value,
            None => b.emit(Op::CopyLogical, to, &[value]),
        }
    }
}
