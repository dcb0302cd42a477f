//! From text to a module.

mod attributes;
mod body;
mod declarations;
mod fields;
mod locals;
mod tokens;
mod values;

use declarations::Declared;
use locals::Locals;
use rustc_hash::FxHashMap;
use tokens::{Kind, Token, Tokens};

use super::syntax::{PROPS, VERSION};
use crate::spv::{AddressingModel, Capability, EnumKind, ExecutionModel, MemoryModel};
use crate::{EntryPoint, Error, Func, Inst, Module, Op, OpDecl, Place, Props, Table};

/// The module that `text` describes.
///
/// This checks syntax, names, the layout of operands, and that phis match their edges. Types,
/// dominance and where jumps stand are left to the verifier.
///
/// # Errors
/// If the text is malformed or in a newer version of the format. The error has a [`Place::Text`].
pub fn parse(text: &str) -> Result<Module, Error> {
    parse_with_positions(text).map(|(module, _)| module)
}

/// As [`parse()`], and also where each instruction stands in the text.
///
/// # Errors
/// As [`parse()`].
pub fn parse_with_positions(text: &str) -> Result<(Module, Positions), Error> {
    let (tokens, malformed) = Tokens::new(text);
    let mut parser = Parser {
        tokens,
        module: Module::default(),
        positions: Positions::default(),
        ops: Op::all().filter_map(|op| Some((op.builtin()?.name(), op))).collect(),
        declared: FxHashMap::default(),
        locals: Locals::default(),
        has_capabilities: false,
        nesting: 0,
    };
    // The version comes first, since a newer format may have tokens that this one lacks.
    parser.version(malformed.is_none())?;
    malformed.map_or(Ok(()), Err)?;
    parser.reserve_names()?;
    while parser.tokens.peek().kind != Kind::End {
        parser.item()?;
    }
    Ok((parser.module, parser.positions))
}

/// Where the instructions of a parsed module stand in its text.
#[derive(Clone, Debug, Default)]
pub struct Positions(Table<Func, Table<Inst, Option<Place>>>);

impl Positions {
    /// The [`Place::Text`] of `inst`, unless it was added after parsing.
    pub fn get(&self, func: Func, inst: Inst) -> Option<Place> {
        self.0[func][inst]
    }

    /// `error` at its line and column, if it is about an instruction of the text.
    #[must_use]
    pub fn locate(&self, error: Error) -> Error {
        let Some(Place::Inst(func, inst)) = error.place() else { return error };
        match self.get(func, inst) {
            Some(place) => Error::new(error.message()).at(place),
            None => error,
        }
    }
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    module: Module,
    positions: Positions,
    ops: FxHashMap<&'a str, Op>,
    /// Every global and function of the text, by identifier.
    declared: FxHashMap<&'a str, Declared<'a>>,
    locals: Locals<'a>,
    has_capabilities: bool,
    /// How many inline types and constants are open.
    nesting: usize,
}

impl<'a> Parser<'a> {
    fn version(&mut self, is_complete: bool) -> Result<(), Error> {
        if !self.tokens.eat("tir") {
            let (first, wanted) = (self.tokens.peek(), "the line `tir 1`");
            return Err(match first.kind {
                Kind::End if is_complete => {
                    first.error(format!("the text is empty, and lacks {wanted}"))
                }
                _ => first.error(format!("the text must start with {wanted}")),
            });
        }
        let token = self.tokens.peek();
        match self.word("the version of the format")? {
            1..=VERSION => self.tokens.end_statement(),
            0 => Err(token.error("versions of the format start at 1")),
            version => Err(token.error(format!(
                "this is version {version} of the format, and this release reads up to {VERSION}"
            ))),
        }
    }

    fn item(&mut self) -> Result<(), Error> {
        let first = self.tokens.take();
        match first.text {
            _ if first.kind == Kind::Global => self.declaration(first)?,
            "fn" => self.function(false)?,
            "import" => {
                self.tokens.expect("fn")?;
                self.function(true)?;
            }
            "entry" => self.entry_point()?,
            "op" => self.declared_op()?,
            _ => self.header_line(first)?,
        }
        self.tokens.end_statement()
    }

    fn header_line(&mut self, first: Token<'a>) -> Result<(), Error> {
        match first.text {
            "spirv" => {
                let token = self.tokens.take();
                let version = token.text.split_once('.');
                let version = version.and_then(|(a, b)| a.parse().ok().zip(b.parse().ok()));
                self.module.header_mut().version =
                    version.ok_or_else(|| token.is_not("a version such as `1.3`"))?;
            }
            "generator" => self.module.header_mut().generator = self.word("a number")?,
            "capabilities" => {
                if !std::mem::replace(&mut self.has_capabilities, true) {
                    self.module.header_mut().capabilities.clear();
                }
                self.list_on_line(|p| {
                    let capability = Capability(p.enumerant(EnumKind::Capability)?);
                    p.module.header_mut().capabilities.push(capability);
                    Ok(())
                })?;
            }
            "extension" => {
                let extension = self.utf8()?;
                self.module.header_mut().extensions.push(extension);
            }
            "addressing" => {
                let model = self.enumerant(EnumKind::AddressingModel)?;
                self.module.header_mut().addressing = AddressingModel(model);
            }
            "memory_model" => {
                let model = self.enumerant(EnumKind::MemoryModel)?;
                self.module.header_mut().memory_model = MemoryModel(model);
            }
            _ => return Err(first.is_not("a header line, `op`, `entry`, `fn` or `@name =`")),
        }
        Ok(())
    }

    fn declared_op(&mut self) -> Result<(), Error> {
        let token = self.tokens.take();
        let name = fields::op_name(token)?;
        if self.ops.contains_key(name) {
            return Err(token.is_wrong("is an op already"));
        }
        let mut props = Props::UNKNOWN;
        if self.tokens.eat_on_line("(") {
            props = Props::empty();
            self.list_until(")", |p| {
                let token = p.tokens.take();
                let found = PROPS.iter().find(|prop| prop.0 == token.text);
                props |= found.ok_or_else(|| token.is_not("a property such as `reads`"))?.1;
                Ok(())
            })?;
        }
        let mut fields = [Vec::new(), Vec::new()];
        for (word, names) in ["operands", "literals"].into_iter().zip(&mut fields) {
            if self.tokens.eat_on_line(word) {
                self.tokens.expect("(")?;
                self.list_until(")", |p| {
                    p.tokens.expect_kind(Kind::Word, "a name").map(|name| names.push(name.text))
                })?;
            }
        }
        let decl = OpDecl::new(name).with_props(props).with_fields(&fields[0], &fields[1]);
        let op = self.module.globals_mut().declare_op(decl);
        self.ops.insert(name, op.map_err(|error| error.at(token.place()))?);
        Ok(())
    }

    fn entry_point(&mut self) -> Result<(), Error> {
        let model = ExecutionModel(self.enumerant(EnumKind::ExecutionModel)?);
        let name = self.utf8()?;
        let mut entry = EntryPoint::new(model, name, self.function_name()?.1);
        if self.tokens.eat_on_line("(") {
            self.list_until(")", |p| {
                let token = p.tokens.expect_kind(Kind::Global, "a variable")?;
                entry.interface.push(p.global(token, values::Reach::Ahead)?);
                Ok(())
            })?;
        }
        self.module.entry_points_mut().push(entry);
        Ok(())
    }

    /// Items between commas, up to and including `closing`.
    fn list_until(
        &mut self,
        closing: &str,
        mut item: impl FnMut(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        while !self.tokens.eat(closing) {
            item(self)?;
            if !self.tokens.eat(",") && self.tokens.peek().text != closing {
                return Err(self.tokens.missing(format_args!("`,` or `{closing}`")));
            }
        }
        Ok(())
    }

    /// Items between commas, of which the first is on this line.
    fn list_on_line(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut goes_on = !self.tokens.at_end_of_fields();
        while goes_on {
            item(self)?;
            goes_on = self.tokens.eat(",");
        }
        Ok(())
    }
}
