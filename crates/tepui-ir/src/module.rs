//! A whole shader module.

use cranelift_entity::PrimaryMap;

use crate::spv::{AddressingModel, Capability, ExecutionModel, MemoryModel};
use crate::{Editor, Func, Function, Global, Globals, Type, View};

/// What a module says of itself before any definition.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header {
    /// The SPIR-V version, major and minor.
    pub version: (u8, u8),
    /// The capabilities declared.
    pub capabilities: Vec<Capability>,
    /// The extensions declared.
    pub extensions: Vec<String>,
    /// The addressing model.
    pub addressing: AddressingModel,
    /// The memory model.
    pub memory_model: MemoryModel,
    /// The number of the tool that first produced the module.
    pub generator: u32,
}

impl Default for Header {
    /// A SPIR-V 1.3 shader, as Vulkan 1.1 takes them.
    fn default() -> Self {
        Self {
            version: (1, 3),
            capabilities: vec![Capability::Shader],
            extensions: Vec::new(),
            addressing: AddressingModel::Logical,
            memory_model: MemoryModel::GLSL450,
            generator: 0,
        }
    }
}

/// A function that a pipeline can run. Its execution modes are annotations of that function.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EntryPoint {
    /// The stage.
    pub model: ExecutionModel,
    /// The name that an application asks for.
    pub name: String,
    /// What runs.
    pub func: Func,
    /// Its inputs and outputs, and from SPIR-V 1.4 on every global variable that it uses.
    pub interface: Vec<Global>,
}

impl EntryPoint {
    /// An entry point with an empty interface.
    pub fn new(model: ExecutionModel, name: impl Into<String>, func: Func) -> Self {
        Self { model, name: name.into(), func, interface: Vec::new() }
    }
}

/// What every function of a module can see of it, besides the globals.
#[derive(Clone, Debug)]
pub(crate) struct Preamble {
    pub(crate) header: Header,
    pub(crate) entry_points: Vec<EntryPoint>,
}

/// Globals, entry points and functions.
#[derive(Clone, Debug)]
pub struct Module {
    preamble: Preamble,
    globals: Globals,
    functions: PrimaryMap<Func, Option<Function>>,
    /// The function that was last handed out to be changed, and the totals of all others.
    open: Option<Func>,
    closed: Totals,
}

/// Sums over functions, which observers ask for after each run of a pass on any one.
#[derive(Clone, Copy, Debug, Default)]
struct Totals {
    size: usize,
    revision: u64,
}

impl Totals {
    fn with(self, function: &Function) -> Self {
        Self { size: self.size + function.size(), revision: self.revision + function.revision() }
    }

    fn without(self, function: &Function) -> Self {
        Self { size: self.size - function.size(), revision: self.revision - function.revision() }
    }
}

impl Default for Module {
    fn default() -> Self {
        Self::new(Header::default())
    }
}

impl Module {
    /// An empty module.
    pub fn new(header: Header) -> Self {
        let preamble = Preamble { header, entry_points: Vec::new() };
        Self {
            preamble,
            globals: Globals::new(),
            functions: PrimaryMap::new(),
            open: None,
            closed: Totals::default(),
        }
    }

    /// The header.
    pub fn header(&self) -> &Header {
        &self.preamble.header
    }

    /// The header, to be changed. This counts as a change to the globals.
    pub fn header_mut(&mut self) -> &mut Header {
        self.globals.touch();
        &mut self.preamble.header
    }

    /// The entry points.
    pub fn entry_points(&self) -> &[EntryPoint] {
        &self.preamble.entry_points
    }

    /// The entry points, to be changed. This counts as a change to the globals.
    pub fn entry_points_mut(&mut self) -> &mut Vec<EntryPoint> {
        self.globals.touch();
        &mut self.preamble.entry_points
    }

    /// The types, constants and global variables.
    #[inline]
    pub fn globals(&self) -> &Globals {
        &self.globals
    }

    /// The globals, to be changed.
    #[inline]
    pub fn globals_mut(&mut self) -> &mut Globals {
        &mut self.globals
    }

    /// Every function, oldest first.
    pub fn funcs(&self) -> impl DoubleEndedIterator<Item = Func> + '_ {
        self.functions.keys().filter(|&func| self.contains(func))
    }

    /// Whether `func` has not been removed.
    pub fn contains(&self, func: Func) -> bool {
        self.functions.get(func).is_some_and(Option::is_some)
    }

    /// Adds a function whose body is one empty block. That block returns if the function gives
    /// no value, and is unreachable otherwise.
    pub fn add_function(&mut self, params: &[Type], returns: Type) -> Func {
        let func = self.functions.next_key();
        let global = self.globals.add_function_name(func, returns);
        let function = Function::new(func, global, params, returns);
        self.closed = self.closed.with(&function);
        self.functions.push(Some(function))
    }

    /// Makes `func` a copy of `source`, a function of another module, with the same handles for its
    /// instructions and blocks.
    ///
    /// Its types, globals, declared ops, annotations and locations are still those of the other
    /// module, and the type of its result is the old one. They are the caller's to replace.
    pub fn transplant(&mut self, func: Func, source: &Function) -> Editor<'_> {
        self.parts_mut(func).1.take_code_of(source);
        self.edit(func)
    }

    /// Removes `func`, which nothing that stays may refer to.
    pub fn remove_function(&mut self, func: Func) {
        (self.closed, self.open) = (self.totals(), None);
        if let Some(function) = self.functions[func].take() {
            self.closed = self.closed.without(&function);
            self.globals.remove(function.global());
        }
    }

    /// `func`, to be read.
    #[inline]
    pub fn view(&self, func: Func) -> View<'_> {
        let function = self.functions[func].as_ref().expect("the function has been removed");
        View::new(&self.preamble, &self.globals, function)
    }

    /// `func`, to be changed.
    #[inline]
    pub fn edit(&mut self, func: Func) -> Editor<'_> {
        self.open(func);
        let function = self.functions[func].as_mut().expect("the function has been removed");
        Editor::new(&self.preamble, &mut self.globals, function)
    }

    pub(crate) fn parts_mut(&mut self, func: Func) -> (&mut Globals, &mut Function) {
        self.open(func);
        (&mut self.globals, self.functions[func].as_mut().expect("the function has been removed"))
    }

    #[inline]
    fn open(&mut self, func: Func) {
        if self.open != Some(func) {
            self.closed = self.totals().without(self.view(func).function());
            self.open = Some(func);
        }
    }

    #[inline]
    fn totals(&self) -> Totals {
        self.open.map_or(self.closed, |func| self.closed.with(self.view(func).function()))
    }

    /// Hands each function to `edit`, oldest first.
    ///
    /// # Errors
    /// The first that `edit` gives.
    pub fn edit_each<E>(
        &mut self,
        mut edit: impl FnMut(&mut Editor<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        for func in self.functions.keys() {
            if self.contains(func) {
                edit(&mut self.edit(func))?;
            }
        }
        Ok(())
    }

    /// The number of instructions in all functions, as [`Function::size`] counts them.
    pub fn size(&self) -> usize {
        self.totals().size
    }

    /// Differs after any change to the module.
    pub fn revision(&self) -> (u64, u64) {
        (self.globals.revision() + self.globals.turnover(), self.totals().revision)
    }
}
