//! A function's storage, and the questions that need nothing else.

mod audit;
mod census;
mod insts;
mod structure;

use cranelift_entity::PrimaryMap;
pub use insts::Use;
pub(crate) use insts::{InstData, Link, NONE};
use smallvec::SmallVec;
pub(crate) use structure::{BlockData, ConstructData, RegionData};
pub use structure::{ConstructKind, Exit, Labels};

use crate::handles::sized_table;
use crate::spv::FunctionControl;
use crate::{Block, Construct, Def, Func, Global, Inst, Op, Region, Table, Type, Value};

/// A discipline that a function's code follows beyond the IR's own rules.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// None.
    #[default]
    Plain,
    /// A value defined in a loop is used after it only through a phi in the block that follows it.
    LoopClosed,
    /// As [`Self::LoopClosed`], except for values that are the same on every trip.
    LoopClosedVariants,
}

/// Parameters and a tree of control flow.
///
/// Edges follow from the tree, whether or not anything reaches them, and a phi has one operand
/// for each of its block's [predecessors](Self::preds), in that order. Local variables stand in
/// the entry block.
///
/// [Debug instructions](crate::Props::DEBUG) travel with the code around them but show only in
/// [`Self::insts_with_debug`] and [`Self::debug_users`], so that they cannot change what a pass
/// decides.
#[derive(Clone, Debug)]
pub struct Function {
    func: Func,
    global: Global,
    pub(crate) returns: Type,
    pub(crate) params: Vec<Inst>,
    pub(crate) control: FunctionControl,
    pub(crate) is_import: bool,
    pub(crate) form: Form,
    pub(crate) insts: PrimaryMap<Inst, InstData>,
    pub(crate) blocks: PrimaryMap<Block, BlockData>,
    pub(crate) regions: PrimaryMap<Region, RegionData>,
    pub(crate) constructs: PrimaryMap<Construct, ConstructData>,
    /// All operand lists, and in step with them their places in use lists.
    pub(crate) operands: Vec<Value>,
    pub(crate) links: Vec<Link>,
    pub(crate) literals: Vec<u32>,
    pub(crate) size: usize,
    pub(crate) census: census::Census,
    pub(crate) revision: u64,
    pub(crate) control_revision: u64,
}

impl Function {
    pub(crate) fn new(func: Func, global: Global, params: &[Type], returns: Type) -> Self {
        let mut function = Self {
            func,
            global,
            returns,
            params: Vec::new(),
            control: FunctionControl::None,
            is_import: false,
            form: Form::Plain,
            insts: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            regions: PrimaryMap::new(),
            constructs: PrimaryMap::new(),
            operands: Vec::new(),
            links: Vec::new(),
            literals: Vec::new(),
            size: 0,
            census: census::Census::new(),
            revision: 0,
            control_revision: 0,
        };
        let exit = if returns == Type::VOID { Exit::Return } else { Exit::Unreachable };
        function.new_region(None, exit);
        params.iter().for_each(|&ty| _ = function.new_param(ty));
        function
    }

    /// Leaves a new function no parameter and no instruction, but room for `insts` of them and for `blocks`.
    pub(crate) fn start_over(&mut self, insts: usize, blocks: usize) {
        (self.size, self.census) = (0, census::Census::new());
        self.params.clear();
        self.insts = PrimaryMap::with_capacity(insts);
        (self.operands, self.links) =
            (Vec::with_capacity(2 * insts), Vec::with_capacity(2 * insts));
        self.blocks.reserve(blocks.saturating_sub(1));
        (self.blocks[Block(0)].first, self.blocks[Block(0)].last) = (NONE, NONE);
    }

    /// Keeps only its identity and the type of its result.
    pub(crate) fn take_code_of(&mut self, source: &Self) {
        *self = Self {
            func: self.func,
            global: self.global,
            returns: self.returns,
            revision: self.revision + source.revision + 1,
            control_revision: self.control_revision + 1,
            ..source.clone()
        };
    }

    pub(crate) fn new_param(&mut self, ty: Type) -> Inst {
        let param = self.new_inst(Def::new(Op::FunctionParameter, ty, &[]), false);
        self.insts[param].block = self.entry().0;
        self.params.push(param);
        param
    }

    /// The handle of this function.
    #[inline]
    pub fn func(&self) -> Func {
        self.func
    }

    /// The global that stands for this function in calls, and carries its annotations.
    #[inline]
    pub fn global(&self) -> Global {
        self.global
    }

    /// The type of the result.
    #[inline]
    pub fn returns(&self) -> Type {
        self.returns
    }

    /// The parameters. They belong to the entry block, but are not among its instructions.
    #[inline]
    pub fn params(&self) -> &[Inst] {
        &self.params
    }

    /// The `Inline`, `DontInline` and other hints.
    pub fn control(&self) -> FunctionControl {
        self.control
    }

    /// Whether another module defines this function, so that its body here means nothing.
    #[inline]
    pub fn is_import(&self) -> bool {
        self.is_import
    }

    /// The form that the code is in.
    #[inline]
    pub fn form(&self) -> Form {
        self.form
    }

    /// The number of instructions, terminators and parameters included.
    #[inline]
    pub fn size(&self) -> usize {
        self.size
    }

    /// A bound on the number of instructions with `op`, in constant time. It is exact for phis,
    /// variables, calls, loads, stores, access chains and the ops on composites.
    #[inline]
    pub fn count(&self, op: Op) -> usize {
        self.census.most(op)
    }

    /// Whether there is any if, loop or switch.
    #[inline]
    pub fn has_branches(&self) -> bool {
        self.next_block(self.entry()).is_some()
    }

    /// Grows with every change.
    #[inline]
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Grows with every change to blocks and edges.
    #[inline]
    pub fn control_revision(&self) -> u64 {
        self.control_revision
    }

    /// A bound on the indices of instructions.
    #[inline]
    pub fn inst_bound(&self) -> usize {
        self.insts.len()
    }

    /// A bound on the indices of blocks.
    #[inline]
    pub fn block_bound(&self) -> usize {
        self.blocks.len()
    }

    /// A table with room for every instruction.
    pub fn inst_table<V: Clone + Default>(&self) -> Table<Inst, V> {
        sized_table(self.inst_bound())
    }

    /// A table with room for every block.
    pub fn block_table<V: Clone + Default>(&self) -> Table<Block, V> {
        sized_table(self.block_bound())
    }

    pub(crate) fn touch_control(&mut self) {
        self.revision += 1;
        self.control_revision += 1;
    }
}

/// A list that needs no heap while it has at most four items.
pub type Short<T> = SmallVec<[T; 4]>;
