//! Phis. A SPIR-V phi names blocks that branch straight to its own, but in the tree there may be
//! other blocks in between. So each is read as a variable that its parents set.

use tepui_dominance::SsaUpdater;
use tepui_ir::{Block, Editor, Error, Inst, Location, Table, Type, Value};

use super::ids::{Ids, Meaning};
use super::locals;
use super::stream::Instruction;

#[derive(Default)]
pub(super) struct Phis<'a> {
    /// The phis whose operands wait until every block is read.
    open: Vec<(Inst, Instruction<'a>)>,
    /// For each SPIR-V block, the block in which its terminator was met.
    ends: Vec<Option<Block>>,
    /// The SPIR-V block that ran last, at the ends of blocks where only one can have.
    pub(super) origins: Table<Block, Option<u32>>,
}

impl<'a> Phis<'a> {
    /// Notes that the SPIR-V block `raw` ends in `block`.
    pub(super) fn end(&mut self, raw: usize, block: Block) {
        if self.ends.len() <= raw {
            self.ends.resize(raw + 1, None);
        }
        (self.ends[raw], self.origins[block]) = (Some(block), Some(raw as u32));
    }

    pub(super) fn add_all(
        &mut self,
        function: &mut Editor<'_>,
        ids: &mut Ids,
        phis: &[(Instruction<'a>, Location)],
        block: Block,
    ) -> Result<(), Error> {
        for &(at, location) in phis.iter().rev() {
            self.add(function, ids, at, location, block).map_err(|error| at.locate(error))?;
        }
        Ok(())
    }

    fn add(
        &mut self,
        function: &mut Editor<'_>,
        ids: &mut Ids,
        at: Instruction<'a>,
        location: Location,
        block: Block,
    ) -> Result<(), Error> {
        let [ty, id] = at.split()?.0;
        let ty = ids.ty(ty)?;
        if let Some(previous) = self.origins[block].filter(|_| self.is_shared(block)) {
            let value =
                self.incoming(ids, at)?.into_iter().find(|&(raw, _)| raw == previous as usize);
            let (_, value) = value.ok_or_else(lacks_parent)?;
            return ids.define(id, Meaning::Local(function.func(), value)).map(drop);
        }
        let phi = function.add_open_phi(block, ty);
        function.set_location(phi, location);
        self.open.push((phi, at));
        locals::define(function, ids, id, phi)
    }

    /// Whether `block` already holds the SPIR-V block before the one being read.
    fn is_shared(&self, block: Block) -> bool {
        self.origins[block].is_some_and(|raw| self.ends[raw as usize] == Some(block))
    }

    /// The parents of a phi that have been read, each with its value.
    fn incoming(&self, ids: &Ids, phi: Instruction<'_>) -> Result<Vec<(usize, Value)>, Error> {
        let (pairs, []) = phi.split::<2>()?.1.as_chunks::<2>() else { return Err(phi.too_short()) };
        let mut incoming = Vec::with_capacity(pairs.len());
        for &[value, parent] in pairs {
            let parent = ids.label(parent)?;
            if self.ends.get(parent).is_some_and(Option::is_some) {
                incoming.push((parent, ids.value(value)?));
            }
        }
        Ok(incoming)
    }

    /// Gives the phis their operands, once the tree is complete.
    pub(super) fn close(&mut self, function: &mut Editor<'_>, ids: &Ids) -> Result<(), Error> {
        let mut given: Vec<Option<(Inst, Value)>> = vec![None; self.ends.len()];
        for (phi, at) in std::mem::take(&mut self.open) {
            let incoming = self.incoming(ids, at).map_err(|error| at.locate(error))?;
            incoming.iter().for_each(|&(raw, value)| given[raw] = Some((phi, value)));
            let block = function.block_of(phi);
            let mut variable: Option<SsaUpdater> = None;
            for index in 0..function.preds(block).len() {
                let pred = function.preds(block)[index];
                let value = match self.origins[pred].map(|raw| given[raw as usize]) {
                    Some(Some((owner, value))) if owner == phi => value,
                    Some(_) => return Err(at.locate(lacks_parent())),
                    None => {
                        let variable = variable
                            .get_or_insert_with(|| self.variable(function.ty(phi), &incoming));
                        variable.at_end(function, pred)
                    }
                };
                function.set_operand(phi, index, value);
            }
        }
        Ok(())
    }

    fn variable(&self, ty: Type, incoming: &[(usize, Value)]) -> SsaUpdater {
        let mut variable = SsaUpdater::new(ty);
        for &(raw, value) in incoming {
            self.ends[raw].into_iter().for_each(|block| variable.define(block, value));
        }
        variable
    }
}

fn lacks_parent() -> Error {
    Error::new("a phi has no value for a block that branches to it")
}
