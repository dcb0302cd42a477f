//! Functions: instructions, constructs and jumps.

use super::attributes::Owner;
use super::fields::Fields;
use super::locals::Phi;
use super::values::{Reach, bits_of};
use super::{Kind, Parser, Token};
use crate::text::numbers;
use crate::{
    Block, Construct, ConstructKind, Error, Exit, Func, Inst, Labels, Props, Region, Scalar, Type,
};

/// A construct whose closing brace is yet to come, and the innermost ones of their kinds there.
#[derive(Clone, Copy)]
struct Open {
    construct: Construct,
    in_loop: Option<Construct>,
    in_switch: Option<Construct>,
    breakable: Option<Construct>,
}

/// Where in a function the parser is.
struct Body {
    func: Func,
    block: Block,
    open: Vec<Open>,
    /// Whether the block has had more than phis.
    has_code: bool,
    /// Whether it has had its exit.
    has_ended: bool,
    /// Exits that are set last, because the regions that they lead to may not exist yet.
    deferred: Vec<(Block, Exit)>,
}

impl Body {
    fn go_to(&mut self, block: Block) {
        (self.block, self.has_code, self.has_ended) = (block, false, false);
    }
}

impl<'a> Parser<'a> {
    pub(super) fn function(&mut self, is_import: bool) -> Result<(), Error> {
        if self.tokens.peek().kind == Kind::Global && self.tokens.look(1).text != "(" {
            self.tokens.take();
            return Err(self.tokens.missing("`(`"));
        }
        let (name, func) = self.function_name()?;
        self.tokens.expect("(")?;
        self.list_until(")", |p| {
            let name = p.tokens.expect_kind(Kind::Local, "a parameter such as `%x: u32`")?;
            let ty = p.result_type(name)?;
            let attributes = p.attributes(Owner::Inst, Some(name))?;
            let param = p.module.edit(func).add_param(ty);
            p.finish_inst((func, param), name, &Fields::default(), &attributes);
            Ok(())
        })?;
        let returns = if self.tokens.eat("->") { self.ty()? } else { Type::VOID };
        let attributes = self.attributes(Owner::Function, Some(name))?;
        let mut editor = self.module.edit(func);
        editor.set_returns(returns);
        editor.set_import(is_import);
        editor.set_control(attributes.function_control());
        editor.set_form(attributes.form);
        let (global, block) = (editor.global(), editor.entry());
        attributes.annotations().for_each(|entry| editor.globals_mut().annotate(global, entry));
        if returns != Type::VOID {
            editor.set_exit(block, Exit::Unreachable, None, |_| None);
        }
        if !is_import {
            self.tokens.expect("{")?;
            let (open, deferred) = Default::default();
            let mut body = Body { func, block, open, has_code: false, has_ended: false, deferred };
            self.body(&mut body)?;
            for (block, exit) in body.deferred {
                self.module.edit(func).set_exit(block, exit, None, |_| None);
            }
        }
        self.resolve_locals(func)
    }

    fn result_type(&mut self, name: Token<'a>) -> Result<Type, Error> {
        self.locals.claim(name)?;
        if !self.tokens.eat(":") {
            return Err(name.is_wrong("needs a type after it, as in `%x: u32`"));
        }
        self.ty()
    }

    fn terminator(&self, body: &Body) -> Inst {
        self.module.view(body.func).terminator(body.block)
    }

    fn body(&mut self, body: &mut Body) -> Result<(), Error> {
        loop {
            let token = self.tokens.peek();
            if self.tokens.eat("}") {
                if !body.has_ended {
                    let terminator = self.terminator(body);
                    self.positions.0[body.func][terminator] = Some(token.place());
                }
                if let Some(&open) = body.open.last() {
                    self.close_region(body, open.construct, token)?;
                } else if body.has_ended || self.module.view(body.func).returns() == Type::VOID {
                    return Ok(());
                } else {
                    return Err(token.is_not("`return` with a value, or `unreachable`"));
                }
            } else if body.has_ended || token.kind == Kind::End {
                let why = if body.has_ended { ", as nothing can follow a jump" } else { "" };
                return Err(token.is_not(format_args!("`}}`{why}")));
            } else if token.kind == Kind::Label {
                self.locals.label(self.tokens.take(), body.block)?;
                self.tokens.expect(":")?;
            } else {
                self.statement(body)?;
            }
        }
    }

    fn statement(&mut self, body: &mut Body) -> Result<(), Error> {
        let first = self.tokens.peek();
        let (name, mut ty) = (Some(first).filter(|first| first.kind == Kind::Local), Type::VOID);
        if name.is_some() {
            self.tokens.take();
            ty = self.result_type(first)?;
            self.tokens.expect("=")?;
            if self.tokens.eat("Phi") {
                return self.phi(body, first, ty);
            }
        }
        body.has_code = true;
        let (at, mut fields, terminator) =
            (self.tokens.peek(), Fields::default(), self.terminator(body));
        let kind = match at.text {
            "if" => Some(ConstructKind::If),
            "loop" => Some(ConstructKind::Loop),
            "switch" => Some(ConstructKind::Switch),
            _ => None,
        };
        let exit = if kind.is_none() { self.exit(body, &mut fields)? } else { None };
        if ty != Type::VOID && (kind.is_some() || exit.is_some()) {
            return Err(at.is_wrong("gives no value"));
        }
        let inst = if let Some(kind) = kind {
            return self.construct(body, first, name, kind);
        } else if let Some(exit) = exit {
            let operand = fields.operands.first().copied();
            match exit {
                Exit::Fallthrough | Exit::Continue(_) => body.deferred.push((body.block, exit)),
                _ => self.module.edit(body.func).set_exit(body.block, exit, operand, |_| None),
            }
            body.has_ended = true;
            terminator
        } else {
            let op = self.op()?;
            fields = self.fields_of(at, op, ty, Reach::Local)?;
            let mut editor = self.module.edit(body.func);
            body.has_ended = editor.globals().info(op).props().contains(Props::TERMINATOR);
            if body.has_ended {
                editor.set_terminate(body.block, fields.def(op, ty));
                terminator
            } else {
                editor.insert(terminator, fields.def(op, ty))
            }
        };
        let attributes = self.attributes(Owner::Inst, name)?;
        self.finish_inst((body.func, inst), first, &fields, &attributes);
        self.tokens.end_statement()
    }

    fn phi(&mut self, body: &Body, at: Token<'a>, ty: Type) -> Result<(), Error> {
        if body.has_code {
            return Err(at.error("a phi must come before the other instructions of its block"));
        }
        let (mut edges, mut fields) = (Vec::new(), Fields::default());
        self.list_on_line(|p| {
            let edge = p.tokens.take();
            if !matches!(edge.kind, Kind::Word | Kind::Label) || !p.tokens.eat(":") {
                return Err(edge.is_not("an edge such as `then:`, `entry:` or `^label:`"));
            }
            edges.push(edge);
            p.operand(Reach::Local, &mut fields)
        })?;
        let attributes = self.attributes(Owner::Inst, Some(at))?;
        self.locals.phis.push(Phi { at, block: body.block, ty, edges, fields, attributes });
        self.tokens.end_statement()
    }

    /// The exit that comes next, if one does. Its operand goes into `fields`.
    fn exit(&mut self, body: &Body, fields: &mut Fields<'a>) -> Result<Option<Exit>, Error> {
        let token = self.tokens.peek();
        let simple = [
            ("end", Exit::End),
            ("fallthrough", Exit::Fallthrough),
            ("unreachable", Exit::Unreachable),
        ];
        let exit = if let Some((_, exit)) = simple.into_iter().find(|s| self.tokens.eat(s.0)) {
            exit
        } else if self.tokens.eat("break") {
            Exit::Break(self.target(body, token)?)
        } else if self.tokens.eat("continue") {
            Exit::Continue(self.target(body, token)?)
        } else if self.tokens.eat("return") {
            if !self.tokens.at_end_of_fields() {
                self.operand(Reach::Local, fields)?;
            }
            Exit::Return
        } else if self.tokens.eat("repeat") {
            let when = self.tokens.eat("if");
            if !when && !self.tokens.eat("unless") {
                return Err(self.tokens.missing("`if` or `unless`"));
            }
            self.operand(Reach::Local, fields)?;
            Exit::RepeatIf(when)
        } else {
            return Ok(None);
        };
        Ok(Some(exit))
    }

    /// The construct that the `break` or `continue` at `jump` refers to.
    fn target(&mut self, body: &Body, jump: Token<'a>) -> Result<Construct, Error> {
        let (open, is_break) = (body.open.last(), jump.text == "break");
        let (target, what) = if is_break && self.tokens.eat_on_line("switch") {
            (open.and_then(|open| open.in_switch), "a switch")
        } else if self.tokens.eat_on_line("loop") || (!is_break && self.tokens.at_end_of_fields()) {
            (open.and_then(|open| open.in_loop), "a loop")
        } else if self.tokens.at_end_of_fields() {
            (open.and_then(|open| open.breakable), "a loop or a switch")
        } else {
            let distance = self.word("the end of the line")? as usize;
            let open = body.open.len().checked_sub(distance).and_then(|at| body.open.get(at));
            (open.map(|open| open.construct), "that many constructs")
        };
        target.ok_or_else(|| jump.is_wrong(format_args!("is not inside {what}")))
    }

    fn construct(
        &mut self,
        body: &mut Body,
        first: Token<'a>,
        name: Option<Token<'a>>,
        kind: ConstructKind,
    ) -> Result<(), Error> {
        self.tokens.take();
        let mut fields = Fields::default();
        if kind != ConstructKind::Loop {
            self.operand(Reach::Local, &mut fields)?;
        }
        let attributes = self.attributes(Owner::Construct(kind), name)?;
        self.tokens.expect("{")?;
        let position = self.terminator(body);
        let mut editor = self.module.edit(body.func);
        let construct = match kind {
            ConstructKind::If => editor.insert_if(position, fields.operands[0]),
            ConstructKind::Loop => editor.insert_loop(position),
            ConstructKind::Switch => editor.insert_switch(position, fields.operands[0]),
        };
        editor.set_hints(construct, &attributes.control);
        let region = editor.regions(construct)[0];
        self.finish_inst((body.func, self.terminator(body)), first, &fields, &attributes);

        let outermost = Open { construct, in_loop: None, in_switch: None, breakable: None };
        let outer = Open { construct, ..body.open.last().copied().unwrap_or(outermost) };
        let this = Some(construct);
        body.open.push(match kind {
            ConstructKind::If => outer,
            ConstructKind::Loop => Open { in_loop: this, breakable: this, ..outer },
            ConstructKind::Switch => Open { in_switch: this, breakable: this, ..outer },
        });
        if kind == ConstructKind::Switch {
            let labels = self.case_labels()?;
            self.module.edit(body.func).set_labels(region, labels);
        }
        self.enter(body, region);
        Ok(())
    }

    fn enter(&self, body: &mut Body, region: Region) {
        body.go_to(self.module.view(body.func).first_block(region));
    }

    /// Goes on after the closing brace of a region of `construct`.
    fn close_region(
        &mut self,
        body: &mut Body,
        construct: Construct,
        brace: Token<'a>,
    ) -> Result<(), Error> {
        let view = self.module.view(body.func);
        let (merge, kind) = (view.merge(construct), view.kind(construct));
        if kind == ConstructKind::Switch {
            if !self.tokens.eat("}") {
                let labels = self.case_labels()?;
                let case = self.module.edit(body.func).add_case(construct, labels);
                self.enter(body, case);
                return Ok(());
            }
        } else if view.region_index(view.region_of(body.block)) == 0 {
            let second = view.regions(construct)[1];
            if self.tokens.eat(if kind == ConstructKind::If { "else" } else { "continuing" }) {
                self.enter(body, second);
                return self.tokens.expect("{");
            }
            let end = view.terminator(view.first_block(second));
            self.positions.0[body.func][end] = Some(brace.place());
        }
        body.open.pop();
        body.go_to(merge);
        Ok(())
    }

    /// The head of a case, up to and including its opening brace.
    fn case_labels(&mut self) -> Result<Labels, Error> {
        let mut labels = Labels::default();
        if self.tokens.peek().text != "default" && !self.tokens.eat("case") {
            return Err(self.tokens.peek().is_not("`case` or `default`"));
        }
        self.list_until("{", |p| {
            let token = p.tokens.take();
            if token.text == "default" {
                labels.is_default = true;
                return Ok(());
            }
            let widest = (token.text, Scalar::Int { bits: 64, signed: false });
            let (number, scalar) = match numbers::split_type(token.text) {
                None if token.text.starts_with('-') => {
                    return Err(token.is_wrong("needs a type after it, as in `-1i32`"));
                }
                typed => typed.unwrap_or(widest),
            };
            labels.values.push(bits_of(token, scalar, number)?);
            Ok(())
        })?;
        Ok(labels)
    }
}
