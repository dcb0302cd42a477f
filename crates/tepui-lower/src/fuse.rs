//! Fuses the products and sums that lowering has written out.
//!
//! ```text
//! a * b + c       =>      Fma(a, b, c)
//! ```

use tepui_ir::{Def, Editor, Error, Inst, Op};
use tepui_pass::{Context, FunctionPass};
use tepui_semantics::{FloatEnvironment, Floats};

pub(crate) struct Fuse;

impl FunctionPass for Fuse {
    fn name(&self) -> &str {
        "fuse"
    }

    fn run(&self, function: &mut Editor<'_>, _: &mut Context<'_>) -> Result<(), Error> {
        let (view, floats) = (function.view(), FloatEnvironment::new());
        let is_free = |inst| floats.at(view, inst) == Floats::Fast;
        // The later product first, so that a chain of sums needs one product at a time.
        let fusible = |sum: Inst| {
            let at = [1, 0].into_iter().find(|&at| {
                view.operands(sum)[at].as_inst().is_some_and(|product| {
                    view.op(product) == Op::FMul
                        && view.only_use(product).is_some()
                        && view.block_of(product) == view.block_of(sum)
                        && is_free(product)
                })
            })?;
            (is_free(sum) && view.globals().shape(view.ty(sum)).is_some()).then_some((sum, at))
        };
        let sums: Vec<_> = view
            .all_insts()
            .filter(|&inst| view.op(inst) == Op::FAdd)
            .filter_map(fusible)
            .collect();
        for (sum, at) in sums {
            let (product, addend) = (function.operands(sum)[at], function.operands(sum)[1 - at]);
            let product = product.as_inst().expect("it is a product");
            let operands = [function.operands(product)[0], function.operands(product)[1], addend];
            function.rewrite(sum, Def::new(Op::Fma, function.ty(sum), &operands));
            function.set_flags(sum, function.flags(sum).merged(function.flags(product)));
            function.remove(product);
        }
        Ok(())
    }
}
