//! What stands in `#[…]`, and the names that identifiers spell.

use super::fields::Fields;
use super::values::Reach;
use super::{Kind, Parser, Token};
use crate::function::Short;
use crate::spv::{self, Decoration, EnumKind, ExecutionMode, FunctionControl};
use crate::text::syntax::{ANY_SLOTS, FORMS, SCOPES, hint_slots, without_suffix};
use crate::{
    Annotation, AnnotationKind, ConstructKind, Error, Form, Line, Op, Slot, SlotKind, Source, Type,
};

/// What a list of attributes belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Owner {
    Global,
    Function,
    Inst,
    Construct(ConstructKind),
}

pub(super) struct Entry<'a> {
    pub(super) kind: AnnotationKind,
    member: Option<u32>,
    fields: Fields<'a>,
}

#[derive(Default)]
pub(super) struct Attributes<'a> {
    pub(super) annotations: Vec<Entry<'a>>,
    pub(super) source: Source,
    /// The hints of a construct or a function.
    pub(super) control: Short<u32>,
    pub(super) form: Form,
}

impl Attributes<'_> {
    pub(super) fn annotations(&self) -> impl Iterator<Item = Annotation<'_>> {
        self.annotations.iter().map(|Entry { kind, member, fields }| {
            Annotation::new(*kind, &fields.literals)
                .of_member(*member)
                .with_operands(&fields.operands)
        })
    }

    pub(super) fn function_control(&self) -> FunctionControl {
        FunctionControl(self.control.first().copied().unwrap_or(0))
    }
}

impl<'a> Parser<'a> {
    /// The attributes that follow, if any do, and last the name that `identifier` spells.
    pub(super) fn attributes(
        &mut self,
        owner: Owner,
        identifier: Option<Token<'a>>,
    ) -> Result<Attributes<'a>, Error> {
        let mut attributes = Attributes::default();
        if self.tokens.eat_on_line("#[") {
            let mut member = None;
            self.list_until("]", |p| {
                if p.tokens.look(1).text == ":" && owner == Owner::Global {
                    member = Some(p.word("the index of a member")?);
                    p.tokens.take();
                }
                p.attribute(owner, member, &mut attributes)
            })?;
        }
        if let Some(name) = identifier.map(spelled_name).transpose()?.flatten() {
            let fields = Fields { literals: spv::pack_text(&name).into(), ..Fields::default() };
            attributes.annotations.push(Entry { kind: AnnotationKind::Name, member: None, fields });
        }
        Ok(attributes)
    }

    fn attribute(
        &mut self,
        owner: Owner,
        member: Option<u32>,
        into: &mut Attributes<'a>,
    ) -> Result<(), Error> {
        let token = self.tokens.peek();
        if token.kind != Kind::Word {
            return Err(self.tokens.missing("an attribute"));
        }
        let kind = if self.tokens.eat("Name") {
            AnnotationKind::Name
        } else if self.tokens.eat("mode") {
            AnnotationKind::Mode(ExecutionMode(self.enumerant(EnumKind::ExecutionMode)?))
        } else if self.tokens.eat("decoration") || is_named(EnumKind::Decoration, token) {
            AnnotationKind::Decoration(Decoration(self.enumerant(EnumKind::Decoration)?))
        } else {
            self.tokens.take();
            return self.setting(token, owner, into);
        };
        let fields = self.arguments(token, kind.slots().unwrap_or(ANY_SLOTS), Reach::Ahead)?;
        into.annotations.push(Entry { kind, member, fields });
        Ok(())
    }

    /// An attribute that is not an annotation.
    fn setting(
        &mut self,
        token: Token<'a>,
        owner: Owner,
        into: &mut Attributes<'a>,
    ) -> Result<(), Error> {
        use SlotKind::{Id, Word};
        let form = FORMS.iter().find(|form| form.0 == token.text);
        match (token.text, owner, form) {
            (_, Owner::Function, Some(&(_, form))) => into.form = form,
            ("control", Owner::Function, _) => {
                self.tokens.expect("(")?;
                into.control = Short::from_slice(&[self.enumerant(EnumKind::FunctionControl)?]);
                self.tokens.expect(")")?;
            }
            ("control", Owner::Construct(kind), _) => {
                into.control = self.arguments(token, hint_slots(kind), Reach::Earlier)?.literals;
            }
            ("line", Owner::Inst | Owner::Construct(_), _) => {
                let slots = &[Slot::One(Id), Slot::One(Word), Slot::One(Word)];
                let Fields { operands, literals, .. } =
                    self.arguments(token, slots, Reach::Earlier)?;
                let file = operands[0].global();
                into.source.line = Some(Line { file, line: literals[0], column: literals[1] });
            }
            ("debug_line" | "debug_scope", Owner::Inst | Owner::Construct(_), _) => {
                let (op, record) = match token.text {
                    "debug_line" => (Op::DebugLine, &mut into.source.debug_line),
                    _ => (self.scope_op()?, &mut into.source.debug_scope),
                };
                let slots = self.module.globals().info(op).slots();
                let fields = self.arguments(token, slots, Reach::Earlier)?;
                *record = self.intern(fields.def(op, Type::VOID)).as_global();
            }
            ("control" | "line" | "debug_line" | "debug_scope", ..) | (_, _, Some(_)) => {
                return Err(token.is_wrong("does not apply here"));
            }
            _ if is_named(EnumKind::ExecutionMode, token) => {
                return Err(token.is_wrong("is an execution mode, so it needs `mode` before it"));
            }
            _ => return Err(token.is_wrong("is neither a decoration nor another attribute")),
        }
        Ok(())
    }

    fn scope_op(&mut self) -> Result<Op, Error> {
        let token = self.tokens.peek();
        let op = if token.kind == Kind::Word { self.op()? } else { Op::DebugScope };
        if SCOPES.contains(&op) { Ok(op) } else { Err(token.is_not("an op that sets a scope")) }
    }
}

fn is_named(kind: EnumKind, token: Token<'_>) -> bool {
    kind.enumerants().iter().any(|known| known.name() == token.text)
}

/// The name that `identifier` gives to what it stands for. A number gives none.
fn spelled_name(identifier: Token<'_>) -> Result<Option<Vec<u8>>, Error> {
    let name = without_suffix(&identifier.text[1..]);
    if name.starts_with('"') {
        if !name.ends_with('"') {
            return Err(identifier.is_wrong("may have only a suffix such as `.1` after its quotes"));
        }
        return identifier.unquote(name).map(Some);
    }
    Ok((!name.starts_with(|c: char| c.is_ascii_digit())).then(|| name.into()))
}
