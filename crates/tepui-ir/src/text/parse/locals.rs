//! The values and labels of a function, and what must wait until all of them are known.

use rustc_hash::FxHashMap;

use super::attributes::Attributes;
use super::fields::Fields;
use super::{Kind, Parser, Token};
use crate::text::syntax::named_edges;
use crate::{Block, Error, Func, Function, Inst, Type, Value};

/// A phi is made last, when its block has all its edges.
pub(super) struct Phi<'a> {
    pub(super) at: Token<'a>,
    pub(super) block: Block,
    pub(super) ty: Type,
    /// The name or label of the edge for each operand.
    pub(super) edges: Vec<Token<'a>>,
    pub(super) fields: Fields<'a>,
    pub(super) attributes: Attributes<'a>,
}

#[derive(Default)]
pub(super) struct Locals<'a> {
    values: FxHashMap<&'a str, Option<Inst>>,
    labels: FxHashMap<&'a str, Block>,
    pub(super) phis: Vec<Phi<'a>>,
    /// Operands that are stand-ins, each with the value that it is to be.
    unresolved: Vec<(Inst, usize, Token<'a>)>,
}

impl<'a> Locals<'a> {
    pub(super) fn value(&self, name: Token<'a>) -> Option<Value> {
        self.values.get(name.text).copied().flatten().map(Value::from)
    }

    /// Claims `name` for an instruction that [`Parser::finish_inst`] will get.
    pub(super) fn claim(&mut self, name: Token<'a>) -> Result<(), Error> {
        self.values
            .insert(name.text, None)
            .map_or(Ok(()), |_| Err(name.is_wrong("is defined twice")))
    }

    pub(super) fn label(&mut self, name: Token<'a>, block: Block) -> Result<(), Error> {
        self.labels
            .insert(name.text, block)
            .map_or(Ok(()), |_| Err(name.is_wrong("is defined twice")))
    }

    /// For each operand of `phi` as written, the position of its edge among the block's.
    fn edge_indices(&self, function: &Function, phi: &Phi<'a>) -> Result<Vec<usize>, Error> {
        let (preds, named) = (function.preds(phi.block), named_edges(function, phi.block));
        let mut is_given = vec![false; preds.len()];
        let mut indices = Vec::with_capacity(preds.len());
        for &edge in &phi.edges {
            let pred = match edge.kind {
                Kind::Label => Some(
                    *self.labels.get(edge.text).ok_or_else(|| edge.is_wrong("is not defined"))?,
                ),
                _ => named.iter().flatten().find(|name| name.0 == edge.text).map(|name| name.1),
            };
            // A switch has too many successors to search, but each has few predecessors.
            let is_edge = |&pred: &Block| match preds.len() {
                0..=2 => preds.contains(&pred),
                _ => function.succs(pred).any(|succ| succ == phi.block),
            };
            let pred = pred.filter(is_edge);
            let pred = pred.ok_or_else(|| edge.is_wrong("is not an edge into this block"))?;
            let index = function.pred_index(phi.block, pred);
            if std::mem::replace(&mut is_given[index], true) {
                return Err(edge.is_wrong("is an edge that has a value already"));
            }
            indices.push(index);
        }
        let Some(missing) = is_given.iter().position(|given| !given) else { return Ok(indices) };
        let labels = self.labels.iter().map(|(&label, &block)| (label, block));
        let names = named.into_iter().flatten().chain(labels);
        Err(phi.at.is_wrong(match names.filter(|name| name.1 == preds[missing]).max() {
            Some((name, _)) => format!("has no value for the edge `{name}`"),
            None => format!(
                "has values for {} of {} edges; name the others with labels, as in `^a: break`",
                indices.len(),
                preds.len()
            ),
        }))
    }
}

impl<'a> Parser<'a> {
    /// Gives `inst` all that the statement starting with `first` says beyond its definition.
    pub(super) fn finish_inst(
        &mut self,
        (func, inst): (Func, Inst),
        first: Token<'a>,
        fields: &Fields<'a>,
        attributes: &Attributes<'a>,
    ) {
        if first.kind == Kind::Local {
            self.locals.values.insert(first.text, Some(inst));
        }
        self.positions.0[func][inst] = Some(first.place());
        let unresolved = fields.unresolved.iter().map(|&(index, name)| (inst, index, name));
        self.locals.unresolved.extend(unresolved);
        let mut editor = self.module.edit(func);
        attributes.annotations().for_each(|annotation| editor.annotate(inst, annotation));
        let location = editor.globals_mut().location(attributes.source);
        editor.set_location(inst, location);
    }

    /// Makes the phis of `func`, and replaces the stand-ins among its operands.
    pub(super) fn resolve_locals(&mut self, func: Func) -> Result<(), Error> {
        let mut phis = std::mem::take(&mut self.locals.phis);
        for phi in &mut phis {
            let indices = self.locals.edge_indices(&self.module.view(func), phi)?;
            let Fields { operands, unresolved, .. } = &mut phi.fields;
            operands
                .clone()
                .into_iter()
                .zip(&indices)
                .for_each(|(value, &to)| operands[to] = value);
            unresolved.iter_mut().for_each(|(index, _)| *index = indices[*index]);
        }
        // Each new phi becomes the first of its block.
        for phi in phis.iter().rev() {
            let mut operands = phi.fields.operands.iter().copied();
            let operand = |_| operands.next().expect("a phi has an operand for each edge");
            let inst = self.module.edit(func).add_phi(phi.block, phi.ty, operand);
            self.finish_inst((func, inst), phi.at, &phi.fields, &phi.attributes);
        }
        let locals = std::mem::take(&mut self.locals);
        let mut editor = self.module.edit(func);
        for &(inst, index, name) in &locals.unresolved {
            let value = locals.value(name).ok_or_else(|| name.is_wrong("is not defined"))?;
            editor.set_operand(inst, index, value);
        }
        Ok(())
    }
}
