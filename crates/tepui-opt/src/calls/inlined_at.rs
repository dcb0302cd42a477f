//! Tells debuggers through which calls a copy of some code came to be where it is.

use rustc_hash::FxHashMap;
use tepui_ir::{Def, Global, Globals, Location, Op, Type, Value};

/// Gives the locations of a callee's code for its copy at one call.
#[derive(Debug)]
pub(super) struct InlinedAt {
    /// The `DebugInlinedAt` that stands for the call.
    call: Value,
    /// For each `DebugInlinedAt` of the callee, the one whose chain goes on to the call.
    chains: FxHashMap<Global, Value>,
    locations: FxHashMap<Location, Location>,
}

impl InlinedAt {
    /// For a call at `location`, if that has a debug scope.
    pub(super) fn new(globals: &mut Globals, location: Location) -> Option<Self> {
        let scope = globals.source(location).debug_scope?;
        let scope = Some(globals.def(scope)).filter(|def| def.op == Op::DebugScope)?;
        let mut operands = scope.operands.to_vec();
        let line = globals.file_and_line(location).map_or(0, |(_, line)| line);
        operands.insert(0, globals.u32(line));
        let call = globals.add(Def::new(Op::DebugInlinedAt, Type::VOID, &operands)).into();
        Some(Self { call, chains: FxHashMap::default(), locations: FxHashMap::default() })
    }

    /// What `location` becomes in the copy.
    pub(super) fn locate(&mut self, globals: &mut Globals, location: Location) -> Location {
        if let Some(&known) = self.locations.get(&location) {
            return known;
        }
        let mut source = globals.source(location);
        if let Some(def) = source.debug_scope.map(|scope| globals.def(scope))
            && let (Op::DebugScope, &[scope, ref chain @ ..]) = (def.op, def.operands)
        {
            let chain = chain.first().and_then(|link| link.as_global());
            let operands = [scope, self.extend(globals, chain)];
            source.debug_scope =
                Some(globals.intern(Def::new(Op::DebugScope, Type::VOID, &operands)));
        }
        let located = globals.location(source);
        self.locations.insert(location, located);
        located
    }

    /// A copy of the chain from `link`, with the call at its far end.
    fn extend(&mut self, globals: &mut Globals, mut link: Option<Global>) -> Value {
        let mut links: Vec<(Global, Value, Value)> = Vec::new();
        let mut outer = self.call;
        while let Some(inner) = link {
            if let Some(&known) = self.chains.get(&inner) {
                outer = known;
                break;
            }
            let def = globals.def(inner);
            let (Op::DebugInlinedAt, [line, scope, rest @ ..]) = (def.op, def.operands) else {
                break;
            };
            // Recorded at once, so that a malformed chain that runs in a circle ends.
            self.chains.insert(inner, self.call);
            links.push((inner, *line, *scope));
            link = rest.first().and_then(|next| next.as_global());
        }
        for (inner, line, scope) in links.into_iter().rev() {
            let operands = [line, scope, outer];
            outer = globals.add(Def::new(Op::DebugInlinedAt, Type::VOID, &operands)).into();
            self.chains.insert(inner, outer);
        }
        outer
    }
}
