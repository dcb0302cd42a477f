//! Random sequences of edits, each checked by the audit, against a model, and for its revisions.

mod edits;
mod model;

use std::collections::BTreeMap;

use fastrand::Rng;
use tepui_ir::{Block, Exit, Function, Inst, Module, Scalar, Type};

use edits::{EDITS, Trial};
use model::Model;

fn control_flow(function: &Function) -> Vec<(Block, Exit, Vec<Block>)> {
    function.blocks().map(|b| (b, function.exit(b), function.preds(b).to_vec())).collect()
}

/// Edits keep jumps where they are allowed, but know nothing of dominance.
fn forget_data_flow(module: &mut Module) {
    let func = module.funcs().next().unwrap();
    let mut function = module.edit(func);
    let zero = function.globals_mut().u32(0);
    let insts: Vec<Inst> = function.blocks().flat_map(|block| function.insts(block)).collect();
    insts.into_iter().for_each(|inst| function.replace_uses(inst, zero));
}

#[test]
fn random_edits_do_what_the_model_does() {
    let mut changes: BTreeMap<&str, usize> = BTreeMap::new();
    for seed in 0..120 {
        let mut module = Module::default();
        let ty = module.globals_mut().scalar_type(Scalar::U32);
        let func = module.add_function(&[ty], Type::VOID);
        let mut rng = Rng::with_seed(seed);
        for step in 0..90 {
            // The edits that add something come first in the list, and have the first steps.
            let (name, edit) = EDITS[rng.usize(..if step < 25 { 6 } else { EDITS.len() })];
            let old = module.view(func).function().clone();
            let before = Model::of(module.view(func));
            let mut trial = Trial::new(module.edit(func), &old, before.clone(), &mut rng);
            edit(&mut trial);
            let expected = trial.into_model();

            let (new, at) = (module.view(func), format!("seed {seed}, step {step}, {name}"));
            assert_eq!(new.audit(), Ok(()), "{at}");
            assert_eq!(Model::of(new), expected, "{at}");
            assert_eq!(new.revision() != old.revision(), expected != before, "{at}");
            let is_rewired = control_flow(&new) != control_flow(&old);
            assert_eq!(new.control_revision() != old.control_revision(), is_rewired, "{at}");
            let backwards = std::iter::successors(new.blocks().last(), |&b| new.prev_block(b));
            assert!(backwards.eq(new.blocks().collect::<Vec<Block>>().into_iter().rev()), "{at}");
            *changes.entry(name).or_default() += usize::from(expected != before);
        }
        forget_data_flow(&mut module);
        assert_eq!(tepui_verify::verify(&module), Ok(()), "seed {seed}");
    }
    assert!(EDITS.iter().all(|(name, _)| changes[name] >= 30), "too few of some: {changes:?}");
}
