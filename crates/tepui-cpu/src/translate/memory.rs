//! Pointers, and accesses that are checked against the bounds of what they point into.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData};
use smallvec::smallvec;
use tepui::ir::spv::StorageClass;
use tepui::ir::{Op, Type, Value};
use tepui::lower::BytePointer;

use super::state::{Attempt, Home, Parts, Translator};
use crate::abi::{Contents, DEVICE, Hazard, NOTHING, Region, UNKNOWN_OP};

/// For memory that has been checked, but that need not be aligned.
pub(super) const CHECKED: MemFlagsData = MemFlagsData::new().with_notrap();

const BASE: i32 = offset_of!(Region, base) as i32;
const LEN: i32 = offset_of!(Region, len) as i32;
const REGION_SIZE: i64 = size_of::<Region>() as i64;

impl Translator<'_> {
    /// The address of the region with this `number`.
    pub(super) fn region(&mut self, number: u32) -> clif::Value {
        self.b.ins().iadd_imm_u(self.regions, i64::from(number) * REGION_SIZE)
    }

    fn field(&mut self, region: clif::Value, field: i32) -> clif::Value {
        self.b.ins().load(I64, MemFlagsData::trusted(), region, field)
    }

    /// The region at `index` in the `list`, or else the one without bytes.
    fn pick(&mut self, list: u32, index: clif::Value) -> clif::Value {
        let (list, nothing, index) = (self.region(list), self.region(NOTHING), self.widen(index));
        let (first, len) = (self.field(list, BASE), self.field(list, LEN));
        let offset = self.b.ins().imul_imm_u(index, REGION_SIZE);
        let picked = self.b.ins().iadd(first, offset);
        let is_listed = self.b.ins().icmp(IntCC::UnsignedLessThan, index, len);
        self.b.ins().select(is_listed, picked, nothing)
    }

    /// The region and the offset that `pointer` leads to.
    fn target(&mut self, pointer: Value) -> Attempt<[clif::Value; 2]> {
        self.class(pointer).ok_or(UNKNOWN_OP)?;
        Ok(match (&*self.parts(pointer)?, self.home(pointer)) {
            (&[address], _) => {
                let [offset, buffer] = self.halves(address);
                [self.pick(DEVICE, buffer), offset]
            }
            // Made afresh, the region takes no register in between.
            (&[_, offset], Some(Home::Region(number))) => [self.region(number), offset],
            (&[region, offset], _) => [region, offset],
            _ => return Err(UNKNOWN_OP.into()),
        })
    }

    fn advance(&mut self, base: Value, bytes: clif::Value) -> Attempt<Parts> {
        let [region, offset] = self.target(base)?;
        let is_start = self.known_bits(offset) == Some(0);
        Ok(smallvec![region, if is_start { bytes } else { self.b.ins().iadd(offset, bytes) }])
    }

    pub(super) fn offset(&mut self, pointer: BytePointer) -> Attempt<Parts> {
        let bytes = self.scalar(pointer.offset)?;
        // The verifier knows no types for a declared op, and the class says what may be written.
        if self.type_of(bytes) != I32 || self.class(pointer.base) != self.class(self.inst.into()) {
            return Err(UNKNOWN_OP.into());
        }
        self.advance(pointer.base, bytes)
    }

    /// The access chains that lowering leaves pick a buffer, or a component of an input.
    pub(super) fn chain(&mut self, base: Value, index: Value) -> Attempt<Parts> {
        let (class, index) = (self.class(base), self.scalar(index)?);
        match self.homes.get(&base) {
            Some(&Home::List(list)) => Ok(smallvec![self.pick(list, index), self.constant(I32, 0)]),
            _ if class == Some(StorageClass::Input) => {
                let bytes = match self.known_bits(index) {
                    Some(index) => self.constant(I32, index.wrapping_mul(4)),
                    None => {
                        let index = self.resize(index, I32, true);
                        self.b.ins().ishl_imm_u(index, 2)
                    }
                };
                self.advance(base, bytes)
            }
            _ => Err(UNKNOWN_OP.into()),
        }
    }

    pub(super) fn class(&self, pointer: Value) -> Option<StorageClass> {
        self.function.globals().storage_class(self.function.ty(pointer))
    }

    pub(super) fn compare_pointers(&mut self, op: Op, a: Value, b: Value) -> Attempt<Parts> {
        let [a, b] = [self.target(a)?, self.target(b)?].map(|[region, offset]| {
            let (base, offset) = (self.field(region, BASE), self.widen(offset));
            self.b.ins().iadd(base, offset)
        });
        let condition = if op == Op::PtrEqual { IntCC::Equal } else { IntCC::NotEqual };
        Ok(smallvec![self.b.ins().icmp(condition, a, b)])
    }

    pub(super) fn size(&mut self, buffer: Value) -> Attempt<Parts> {
        let [region, offset] = self.target(buffer)?;
        let (base, len) = (self.field(region, BASE), self.field(region, LEN));
        let is_unbound = self.b.ins().icmp_imm_u(IntCC::Equal, base, 0);
        self.fail_if(is_unbound, Hazard::Bounds(0), Some([region, offset]));
        Ok(smallvec![self.b.ins().ireduce(I32, len)])
    }

    /// The address of the `bytes` at `pointer`, once it is certain that they are within bounds.
    pub(super) fn address(&mut self, pointer: Value, bytes: u32) -> Attempt<clif::Value> {
        let [region, offset] = self.target(pointer)?;
        let known = self.known_bits(offset);
        let start = match known {
            Some(start) => self.constant(I64, start),
            None => self.widen(offset),
        };
        let (home, known_end) = (self.home(pointer), known.map(|start| start + u64::from(bytes)));
        let least_len = match home {
            Some(Home::Frame { len, .. }) => len,
            Some(Home::Region(number)) => self.least_len(number, known, bytes),
            _ => 0,
        };
        if known_end.is_none_or(|end| end > least_len.into()) {
            let (len, hazard, access) = match home {
                Some(Home::Frame { len, .. }) => {
                    (self.constant(I64, len.into()), Hazard::OwnBounds, None)
                }
                _ => (self.field(region, LEN), Hazard::Bounds(bytes), Some([region, offset])),
            };
            let end = self.b.ins().iadd_imm_u(start, i64::from(bytes));
            let is_beyond = self.b.ins().icmp(IntCC::UnsignedGreaterThan, end, len);
            self.fail_if(is_beyond, hazard, access);
        }
        let base = match home {
            Some(Home::Frame { start, .. }) => {
                self.b.ins().iadd_imm_u(self.frame, i64::from(start))
            }
            _ => self.field(region, BASE),
        };
        Ok(self.b.ins().iadd(base, start))
    }

    /// How long the region with this `number` is sure to be, given an access to so many `bytes`.
    fn least_len(&mut self, number: u32, start: Option<u64>, bytes: u32) -> u32 {
        match &mut self.interface.regions[number as usize] {
            Contents::Shared(len) => *len,
            Contents::PushConstants { last_member, needed } => {
                // Further on, this may be an index out of bounds in code that never runs.
                if let Some(start) = start.filter(|&start| start <= u64::from(*last_member)) {
                    *needed = (start as u32).saturating_add(bytes).max(*needed);
                }
                *needed
            }
            _ => 0,
        }
    }

    /// As [`Self::address`], for a write.
    pub(super) fn address_to_write(&mut self, pointer: Value, bytes: u32) -> Attempt<clif::Value> {
        let is_table = matches!(self.home(pointer), Some(Home::Region(number))
            if matches!(self.interface.regions[number as usize], Contents::Table(_)));
        let is_read_only = match self.class(pointer) {
            Some(StorageClass::Private) => is_table || self.home(pointer).is_none(),
            class => class == Some(StorageClass::PushConstant),
        };
        if is_read_only {
            return Err("this memory cannot be written".into());
        }
        self.address(pointer, bytes)
    }

    pub(super) fn load(&mut self, from: Value, ty: Type) -> Attempt<Parts> {
        let types = self.data_types(ty)?;
        let address = self.address(from, types.iter().map(|ty| ty.bytes()).sum())?;
        let mut at = 0;
        let load = |ty: clif::Type| {
            let part = self.b.ins().load(ty, CHECKED, address, at);
            at += ty.bytes().cast_signed();
            part
        };
        Ok(types.into_iter().map(load).collect())
    }

    pub(super) fn store(&mut self, to: Value, value: Value) -> Attempt<()> {
        let value = self.scalar(value)?;
        let address = self.address_to_write(to, self.type_of(value).bytes())?;
        self.b.ins().store(CHECKED, value, address, 0);
        Ok(())
    }
}
