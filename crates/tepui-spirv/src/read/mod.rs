//! The reader. It takes a module in three steps: what stands before the first function, then every
//! function's signature, then their bodies.

mod annotations;
mod blocks;
mod body;
mod classes;
mod decode;
mod function;
mod globals;
mod graphs;
mod ids;
mod locals;
mod phis;
mod stream;
mod structure;

use std::ops::Range;

use smallvec::SmallVec;
use tepui_ir::spv::{
    self, AddressingModel, Capability, ExecutionModel, FunctionControl, MemoryModel,
};
use tepui_ir::{EntryPoint, Error, Func, Header, Module, Type};

use crate::encoding::{HEADER_WORDS, MAGIC, opcode};
use decode::Decoder;
use ids::{Ids, Meaning};
use stream::{Instruction, Stream, malformed};

/// Sixteen times the bound that SPIR-V asks every consumer to take.
const MAX_ID_BOUND: u32 = 1 << 26;
/// 256 MiB, which keeps every handle well within its 31 bits.
const MAX_WORDS: usize = 1 << 26;

/// Reads a shader module, and verifies it.
///
/// Blocks that no path reaches are left out, as are branch weights and the source lines of
/// globals.
///
/// # Errors
/// If the module is malformed, is an OpenCL kernel, or has an instruction or enumerant that is
/// newer than the op table. Not all that `spirv-val` rejects is an error. The limits are 256 MiB,
/// an id bound of 2²⁶, and constructs nested 4096 deep.
pub fn read(words: &[u32]) -> Result<Module, Error> {
    let module = decode(words)?;
    tepui_verify::verify_input(&module)?;
    Ok(module)
}

/// As [`read`], for a module that is yet to be legalized. Its pointers may be of the wrong storage
/// class, as when DXC passes a `groupshared` variable to a function, and get the right one.
///
/// # Errors
/// As [`read`].
pub fn read_unlegalized(words: &[u32]) -> Result<Module, Error> {
    let mut module = decode(words)?;
    if tepui_verify::verify_input(&module).is_err() {
        classes::mend(&mut module)?;
        tepui_verify::verify_input(&module)?;
    }
    Ok(module)
}

fn decode(words: &[u32]) -> Result<Module, Error> {
    let (header, bound) = read_header(words)?;
    let mut reader = Reader {
        words,
        module: Module::new(header),
        ids: Ids::new(bound, words.len()),
        decoder: Decoder { operands: Vec::with_capacity(16), literals: Vec::with_capacity(16) },
        late: Vec::new(),
        reserved: Vec::new(),
        bodies: Vec::new(),
        blocks: Vec::new(),
        has_memory_model: false,
        has_groups: false,
    };
    let mut stream = Stream::new(words, HEADER_WORDS);
    while let Some(at) = stream.next()? {
        reader.top_level(at, &mut stream).map_err(|error| at.locate(error))?;
    }
    reader.finish()
}

fn read_header(words: &[u32]) -> Result<(Header, u32), Error> {
    let &[MAGIC, version, generator, bound, _, ..] = words else {
        return Err(match words.first() {
            Some(&MAGIC) => malformed("the module is cut off within its header", words.len()),
            _ => malformed("this is not SPIR-V: the magic number is missing", 0),
        });
    };
    let [0, major @ 1, minor @ 0..=6, 0] = version.to_be_bytes() else {
        return Err(malformed(&format!("version {version:#010x} is not SPIR-V 1.0 to 1.6"), 1));
    };
    if bound > MAX_ID_BOUND {
        return Err(malformed(
            &format!("the id bound {bound} is above the limit of {MAX_ID_BOUND}"),
            3,
        ));
    }
    if words.len() > MAX_WORDS {
        return Err(malformed("the module is larger than the limit of 256 MiB", MAX_WORDS));
    }
    let mut header = Header::default();
    header.capabilities.clear();
    (header.version, header.generator) = ((major, minor), generator);
    Ok((header, bound))
}

struct Reader<'a> {
    words: &'a [u32],
    module: Module,
    ids: Ids,
    decoder: Decoder,
    /// Instructions that may refer to what is defined after them, and wait until all of it is.
    late: Vec<Instruction<'a>>,
    /// The ids that were referred to ahead of their definitions, and where.
    reserved: Vec<(u32, Instruction<'a>)>,
    /// Each function, with its `OpFunction` and its part of `blocks`.
    bodies: Vec<(Func, Instruction<'a>, Range<usize>)>,
    blocks: Vec<blocks::RawBlock<'a>>,
    has_memory_model: bool,
    has_groups: bool,
}

impl<'a> Reader<'a> {
    fn top_level(&mut self, at: Instruction<'a>, stream: &mut Stream<'a>) -> Result<(), Error> {
        match at.opcode {
            opcode::NOP | opcode::LINE | opcode::NO_LINE => {}
            opcode::CAPABILITY => {
                let capability = Capability(at.split::<1>()?.0[0]);
                if capability == Capability::Kernel {
                    return Err(Error::new("this is an OpenCL kernel; only shaders are supported"));
                }
                self.module.header_mut().capabilities.push(capability);
            }
            opcode::EXTENSION => {
                self.module.header_mut().extensions.push(spv::unpack_text(at.words))
            }
            opcode::MEMORY_MODEL => {
                let (header, ([addressing, model], _)) = (self.module.header_mut(), at.split()?);
                (header.addressing, header.memory_model) =
                    (AddressingModel(addressing), MemoryModel(model));
                self.has_memory_model = true;
            }
            opcode::FUNCTION => self.declare_function(at, stream)?,
            opcode::ENTRY_POINT
            | opcode::EXECUTION_MODE
            | opcode::EXECUTION_MODE_ID
            | opcode::GRAPH_ENTRY_POINT
            | opcode::EXT_INST
            | opcode::EXT_INST_WITH_FORWARD_REFS => self.late.push(at),
            opcode::GRAPH => self.pass_over_graph(at, stream)?,
            opcode::TYPE_FORWARD_POINTER => self.reserve(at.split::<1>()?.0[0], at)?,
            _ if annotations::is_annotation(at.opcode) => self.early_annotation(at)?,
            _ => _ = self.global(at)?,
        }
        Ok(())
    }

    /// Adds a function without its body, which `stream` passes over.
    fn declare_function(
        &mut self,
        at: Instruction<'a>,
        stream: &mut Stream<'a>,
    ) -> Result<(), Error> {
        let ([returns, id, control, _], _) = at.split()?;
        let mut params: SmallVec<[Type; 8]> = SmallVec::new();
        *stream = loop {
            let (rest, inner) = (*stream, stream.expect()?);
            match inner.opcode {
                opcode::LABEL | opcode::FUNCTION_END => break rest,
                opcode::FUNCTION_PARAMETER => params.push(self.ids.ty(inner.split::<1>()?.0[0])?),
                opcode::LINE | opcode::NO_LINE | opcode::NOP | opcode::EXT_INST => {}
                _ => return Err(inner.error("an instruction stands before the first block")),
            }
        };
        let func = self.module.add_function(&params, self.ids.ty(returns)?);
        self.module.edit(func).set_control(FunctionControl(control));
        let global = self.module.view(func).global();
        let annotations = self.ids.define(id, Meaning::Global(global))?;
        self.module.globals_mut().set_annotations(global, annotations);
        let first = self.blocks.len();
        let insts = blocks::scan(stream, func, &mut self.ids, &mut self.blocks)?;
        let blocks = self.blocks.len() - first;
        // Passes add instructions, and the tree has more blocks than SPIR-V.
        self.module.edit(func).reserve(insts + insts / 2, (blocks * 2).saturating_sub(2));
        self.bodies.push((func, at, first..first + blocks));
        Ok(())
    }

    fn finish(mut self) -> Result<Module, Error> {
        for at in std::mem::take(&mut self.late) {
            match at.opcode {
                opcode::ENTRY_POINT => self.entry_point(at),
                opcode::GRAPH => self.graph(at),
                opcode::GRAPH_ENTRY_POINT => self.graph_entry_point(at),
                opcode::EXT_INST | opcode::EXT_INST_WITH_FORWARD_REFS => self.global(at).map(drop),
                _ => self.late_annotation(at),
            }
            .map_err(|error| at.locate(error))?;
        }
        let is_undefined =
            |(id, _): &&(u32, _)| matches!(self.ids.get(*id).meaning, Meaning::Reserved(_));
        if let Some((id, at)) = self.reserved.iter().find(is_undefined) {
            return Err(at.error(format!("id {id} is never defined")));
        }
        let has = |capability| self.module.header().capabilities.contains(&capability);
        let needs_entry = || !has(Capability::Linkage) && !has(Capability::GraphARM);
        if !self.has_memory_model || self.module.entry_points().is_empty() && needs_entry() {
            let message = "the module is cut off, or lacks a memory model or an entry point";
            return Err(malformed(message, self.words.len()));
        }
        for (func, at, blocks) in self.bodies {
            let function = self.module.edit(func);
            self.ids.scope = Some(func);
            function::read(
                function,
                self.words,
                at.end(),
                &mut self.blocks[blocks],
                &mut self.ids,
                &mut self.decoder,
            )
            .map_err(|error| at.locate(error))?;
        }

        Ok(self.module)
    }

    fn entry_point(&mut self, at: Instruction<'_>) -> Result<(), Error> {
        let ([model, id], rest) = at.split()?;
        let Some(func) = self.ids.value(id).ok().and_then(|f| self.module.globals().as_func(f))
        else {
            return Err(Error::new(format!(
                "the entry point's function, id {id}, is missing: the module may be cut off"
            )));
        };
        let (name, interface) = rest.split_at(spv::text_len(rest).ok_or_else(|| at.too_short())?);
        let mut entry = EntryPoint::new(ExecutionModel(model), spv::unpack_text(name), func);
        entry.interface =
            interface.iter().map(|&id| self.ids.global(id)).collect::<Result<_, _>>()?;
        self.module.entry_points_mut().push(entry);
        Ok(())
    }
}
