//! Dominance of a function's blocks.

use fastrand::Rng;
use tepui_dominance::{Dominance, DominatorTree, PostDominance};
use tepui_ir::{Block, Builder, Construct, Exit, Func, Handle, Labels, Module, Type};
use tepui_pass::Analyses;

use crate::graphs::Edges;

/// A function of nothing but control flow, some of which cannot be reached or never ends.
pub(crate) fn random(rng: &mut Rng) -> (Module, Func) {
    let mut module = Module::default();
    let func = module.add_function(&[], Type::VOID);
    fill(&mut module.edit(func).into_builder(), rng, 3, None);
    (module, func)
}

fn fill(b: &mut Builder<'_>, rng: &mut Rng, depth: u32, in_loop: Option<Construct>) {
    let (position, condition, selector) = (b.position(), b.bool(true), b.u32(0));
    for _ in 0..rng.u32(depth / 3..=depth) {
        let kind = rng.u8(..4);
        let construct = match kind {
            0 => b.insert_loop(position),
            1 => b.insert_switch(position, selector),
            _ => b.insert_if(position, condition),
        };
        let mut regions = b.regions(construct).to_vec();
        let last = b.last_block(regions[regions.len() - 1]);
        match kind {
            0 if rng.bool() => b.set_exit(last, Exit::RepeatIf(true), Some(condition), |_| None),
            1 => {
                regions.push(b.add_case(construct, Labels { values: vec![1], is_default: false }));
                b.set_exit(last, Exit::Fallthrough, None, |_| None);
            }
            _ => {}
        }
        regions.truncate(if kind == 0 { 1 } else { 2 });
        let in_loop = if kind == 0 { Some(construct) } else { in_loop };
        for region in regions {
            b.in_region(region, |b| {
                fill(b, rng, depth - 1, in_loop);
                match (rng.u8(..12), in_loop) {
                    (0, _) => b.ret(None),
                    (1 | 2, Some(target)) => b.jump(Exit::Break(target)),
                    (3, Some(target)) => b.jump(Exit::Continue(target)),
                    _ => {}
                }
            });
        }
    }
}

#[test]
fn dominators_and_post_dominators_are_petgraphs() {
    for seed in 0..300 {
        let (module, func) = random(&mut Rng::with_seed(seed));
        let function = module.view(func);
        let check = |tree: &DominatorTree<Block>, graph: &Edges| {
            let parents = graph.parents();
            for block in function.blocks() {
                let parent = tree.parent(block).map(Block::index);
                assert_eq!(parent, parents[block.index()], "seed {seed}");
            }
        };
        let edges = function.blocks().flat_map(|from| {
            function.function().succs(from).map(move |to| (from.index(), to.index()))
        });
        let mut graph =
            Edges { nodes: function.block_bound(), roots: vec![0], edges: edges.collect() };
        let (tree, reachable) = (Analyses::new().get(Dominance, function), function.reachable());
        check(&tree, &graph);
        assert!(function.blocks().all(|block| tree.contains(block) == reachable[block]));

        let returns = function.blocks().filter(|&block| function.exit(block) == Exit::Return);
        graph.roots = returns.map(Block::index).collect();
        graph.edges.iter_mut().for_each(|edge| *edge = (edge.1, edge.0));
        check(&Analyses::new().get(PostDominance, function), &graph);
    }
}

#[test]
fn a_long_function_needs_no_deep_stack() {
    let mut module = Module::default();
    let func = module.add_function(&[], Type::VOID);
    let mut b = module.edit(func).into_builder();
    let condition = b.bool(true);
    let last = (0..20_000).map(|_| b.if_then(condition, |_| {})).last().unwrap();
    let tree = DominatorTree::new(module.view(func).function());
    assert_eq!(tree.parent(module.view(func).merge(last)), Some(module.view(func).head(last)));
}
