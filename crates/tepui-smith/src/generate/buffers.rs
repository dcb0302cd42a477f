//! The buffers and push constants of a program, and what they hold at first.

use tepui_interp::{Binding, Dispatch};
use tepui_ir::spv::{AddressingModel, Capability, Decoration, StorageClass};
use tepui_ir::{Annotation, Def, Global, Globals, Module, Op, Scalar, Type, Value};

use crate::Choices;

/// The length of a row, the array of words that buffers are made of.
pub(super) const ROW: u32 = 4;
/// How many rows an input has, and how many buffers an array of them.
pub(super) const INPUT_ROWS: u32 = 2;

const OUTPUT: Binding = Binding::new(0, 0);
const INPUT: Binding = Binding::new(0, 1);
const FAR: Binding = Binding::new(0, 2);
const ARRAY: Binding = Binding::new(0, 3);
/// The buffer through which a program talks to another device. What it ends up holding depends
/// on how often it is read, and is no result.
pub(crate) const MAILBOX: Binding = Binding::new(0, 4);

/// The way to a block.
#[derive(Clone, Copy)]
pub(super) enum Root {
    Variable(Value),
    /// This variable's only member is the block's device address.
    Address(Value),
}

pub(super) struct Buffers {
    /// `{ tallies: row, rows: [row] }`. All invocations share the tallies, and each has a row.
    pub(super) output: Value,
    /// Another variable for the same buffer.
    pub(super) output_alias: Option<Value>,
    /// `{ rows: [row; INPUT_ROWS] }`, in a buffer or in push constants.
    pub(super) input: Option<Value>,
    /// An array of buffers like the input.
    pub(super) array: Option<Value>,
    /// A buffer like the output, behind a device address.
    pub(super) far: Option<Root>,
    /// `{ rows: [row] }`, coherent, with a row for each invocation.
    pub(super) mailbox: Option<Root>,
}

struct Maker<'a> {
    module: &'a mut Module,
    dispatch: &'a mut Dispatch,
    rng: fastrand::Rng,
    row: Type,
    /// The buffers that are reached by address.
    addressed: Vec<Binding>,
}

impl Buffers {
    /// There are fewer for a program that never `reads_back` what it has written.
    pub(super) fn new(
        module: &mut Module,
        dispatch: &mut Dispatch,
        choices: &mut Choices<'_>,
        invocations: u32,
        reads_back: bool,
    ) -> Self {
        let is_modern = module.header().version >= (1, 5);
        let word = module.globals_mut().scalar_type(Scalar::U32);
        let row = laid_out_array(module.globals_mut(), word, Some(ROW), 4);
        let rng = fastrand::Rng::with_seed(choices.word().into());
        let mut maker = Maker { module, dispatch, rng, row, addressed: Vec::new() };
        let outputs = maker.outputs(choices, invocations);
        let buffers = Self {
            output: outputs[0],
            output_alias: outputs.get(1).copied(),
            input: choices.one_in(2).then(|| maker.input(choices)),
            array: (is_modern && choices.one_in(4)).then(|| maker.array()),
            far: (reads_back && is_modern && choices.one_in(6))
                .then(|| maker.far(choices, invocations)),
            mailbox: (reads_back && choices.one_in(5))
                .then(|| maker.mailbox(choices, is_modern, invocations)),
        };
        // An address depends on which buffers there are.
        for binding in maker.addressed {
            let address = dispatch.address(binding).expect("the buffer is bound");
            dispatch.buffers.insert(address_of(binding), address.to_le_bytes().into());
        }
        buffers
    }
}

/// The buffer that holds the address of the one at `binding`.
fn address_of(binding: Binding) -> Binding {
    Binding::new(1, binding.binding)
}

impl Maker<'_> {
    /// One or two variables for the output buffer.
    fn outputs(&mut self, choices: &mut Choices<'_>, invocations: u32) -> Vec<Value> {
        let block = self.block(&[self.row], None);
        self.fill(OUTPUT, 1 + invocations);
        let (count, decoration) = match choices.below(14) {
            7 | 8 => (2, Some(Decoration::Aliased)),
            9 => (1, Some(Decoration::Restrict)),
            10 => (1, Some(Decoration::Coherent)),
            11 => (1, Some(Decoration::Volatile)),
            12 => {
                self.decorate_member(block, 1, Decoration::Volatile);
                (1, None)
            }
            _ => (1, None),
        };
        (0..count).map(|_| self.variable("output", OUTPUT, block, decoration)).collect()
    }

    fn input(&mut self, choices: &mut Choices<'_>) -> Value {
        let block = self.block(&[], Some(INPUT_ROWS));
        if choices.one_in(3) {
            self.dispatch.push_constants = self.contents(INPUT_ROWS);
            return self.globals().variable(StorageClass::PushConstant, block, None).into();
        }
        self.fill(INPUT, INPUT_ROWS);
        let decorations = [Decoration::NonWritable, Decoration::Restrict];
        self.variable("input", INPUT, block, decorations.into_iter().filter(|_| choices.one_in(2)))
    }

    fn array(&mut self) -> Value {
        self.module.header_mut().capabilities.extend([
            Capability::ShaderNonUniform,
            Capability::StorageBufferArrayDynamicIndexing,
            Capability::StorageBufferArrayNonUniformIndexing,
        ]);
        let block = self.block(&[], Some(INPUT_ROWS));
        let array = self.globals().array_type(block, INPUT_ROWS);
        (0..INPUT_ROWS).for_each(|element| self.fill(ARRAY.with_element(element), INPUT_ROWS));
        self.variable("inputs", ARRAY, array, Some(Decoration::NonWritable))
    }

    fn far(&mut self, choices: &mut Choices<'_>, invocations: u32) -> Root {
        let block = self.block(&[self.row], None);
        if choices.one_in(4) {
            self.decorate_member(block, 1, Decoration::Volatile);
        }
        self.fill(FAR, 1 + invocations);
        self.address("far", FAR, block)
    }

    fn mailbox(&mut self, choices: &mut Choices<'_>, is_modern: bool, invocations: u32) -> Root {
        let block = self.block(&[], None);
        self.fill(MAILBOX, invocations);
        if choices.one_in(2) {
            let decorations = [Decoration::Coherent, Decoration::Restrict];
            let decorations = decorations.into_iter().take(1 + choices.index(2));
            return Root::Variable(self.variable("mailbox", MAILBOX, block, decorations));
        }
        self.decorate_member(block, 0, Decoration::Coherent);
        match is_modern && choices.one_in(2) {
            true => self.address("mailbox", MAILBOX, block),
            false => Root::Variable(self.variable("mailbox", MAILBOX, block, None)),
        }
    }

    fn address(&mut self, name: &str, binding: Binding, block: Type) -> Root {
        if self.addressed.is_empty() {
            let header = self.module.header_mut();
            header.addressing = AddressingModel::PhysicalStorageBuffer64;
            header.capabilities.push(Capability::PhysicalStorageBufferAddresses);
        }
        self.addressed.push(binding);
        self.dispatch.buffers.insert(address_of(binding), Vec::new());
        let pointer = self.globals().pointer_type(StorageClass::PhysicalStorageBuffer, block);
        let holder = laid_out_block(self.globals(), &[pointer]);
        Root::Address(self.variable(
            name,
            address_of(binding),
            holder,
            Some(Decoration::NonWritable),
        ))
    }

    fn globals(&mut self) -> &mut Globals {
        self.module.globals_mut()
    }

    /// A block of `members`, and then an array of `rows`.
    fn block(&mut self, members: &[Type], rows: Option<u32>) -> Type {
        let rows = laid_out_array(self.module.globals_mut(), self.row, rows, 4 * ROW);
        laid_out_block(self.globals(), &[members, &[rows]].concat())
    }

    fn decorate_member(&mut self, block: Type, member: u32, decoration: Decoration) {
        let annotation = Annotation::decoration(decoration, &[]).of_member(Some(member));
        self.globals().annotate(block.global(), annotation);
    }

    fn variable(
        &mut self,
        name: &str,
        binding: Binding,
        pointee: Type,
        decorations: impl IntoIterator<Item = Decoration>,
    ) -> Value {
        let globals = self.globals();
        let variable = globals.variable(StorageClass::StorageBuffer, pointee, None);
        bind(globals, variable, name, binding);
        decorations.into_iter().for_each(|decoration| globals.decorate(variable, decoration, &[]));
        variable.into()
    }

    fn fill(&mut self, binding: Binding, rows: u32) {
        let bytes = self.contents(rows);
        self.dispatch.buffers.insert(binding, bytes);
    }

    /// Rows of words, of which many are small, so that tests against constants go both ways.
    fn contents(&mut self, rows: u32) -> Vec<u8> {
        let word = |_| if self.rng.bool() { self.rng.u32(..6) } else { self.rng.u32(..) };
        (0..rows * ROW).map(word).flat_map(u32::to_le_bytes).collect()
    }
}

pub(super) fn bind(globals: &mut Globals, variable: Global, name: &str, binding: Binding) {
    globals.decorate(variable, Decoration::DescriptorSet, &[binding.set]);
    globals.decorate(variable, Decoration::Binding, &[binding.binding]);
    globals.set_name(variable, name);
}

fn laid_out_array(globals: &mut Globals, element: Type, length: Option<u32>, stride: u32) -> Type {
    let array = match length.map(|length| globals.u32(length)) {
        Some(length) => globals.add(Def::new(Op::TypeArray, Type::VOID, &[element.into(), length])),
        None => globals.add(Def::new(Op::TypeRuntimeArray, Type::VOID, &[element.into()])),
    };
    globals.decorate(array, Decoration::ArrayStride, &[stride]);
    globals.as_type(array.into()).expect("an array is a type")
}

/// A block whose members start a row apart.
fn laid_out_block(globals: &mut Globals, members: &[Type]) -> Type {
    let block = globals.struct_type(members);
    globals.decorate(block.global(), Decoration::Block, &[]);
    for member in 0..members.len() as u32 {
        let offset = [member * 4 * ROW];
        let offset = Annotation::decoration(Decoration::Offset, &offset).of_member(Some(member));
        globals.annotate(block.global(), offset);
    }
    block
}
