//! Adding ops, and watching values.

use tepui_interp::{Fault, Host, Step, run_hosted};
use tepui_ir::eval::Datum;
use tepui_ir::{Op, Scalar};

use crate::{OUT, dispatch, glsl, run};

struct Successor;

impl Host for Successor {
    fn execute(&mut self, step: &mut Step<'_, '_>) -> Result<bool, Fault> {
        if step.globals().info(step.def().op).name() != "acme.next" {
            return Ok(false);
        }
        for lane in step.lanes() {
            if let Some(bits) = step.load(step.def().operands[0], lane)?.bits() {
                step.set_result(lane, Datum::scalar(Scalar::U32, bits + 1));
            }
        }
        Ok(true)
    }
}

#[test]
fn a_host_gives_a_declared_op_its_meaning() {
    let source = include_str!("../double.tir").replace("tir 1", "tir 1\nop acme.next");
    let module =
        tepui_ir::text::parse(&source.replace("IAdd %old, %old", "acme.next %word")).unwrap();
    let fault = run(&module, dispatch(1)).unwrap_err().to_string();
    assert!(fault.contains("the interpreter cannot run acme.next"), "{fault}");

    let mut dispatch = dispatch(1);
    run_hosted(&module, &mut dispatch, &mut Successor).unwrap();
    assert_eq!(dispatch.buffers[&OUT], [1, 0, 0, 0]);
}

/// For each multiplication, the local indices that ran it together and their products.
#[derive(Default)]
struct Products(Vec<Vec<(u32, u64)>>);

impl Host for Products {
    fn observe(&mut self, step: &Step<'_, '_>) -> Result<(), Fault> {
        if step.def().op == Op::IMul {
            let product = |lane| step.value(step.inst(), lane).unwrap().bits().unwrap();
            self.0.push(step.lanes().map(|lane| (step.local_index(lane), product(lane))).collect());
        }
        Ok(())
    }
}

#[test]
fn a_host_sees_the_values_of_the_active_invocations() {
    let module =
        glsl("layout(local_size_x = 6) in; void main() { if (id % 2 == 1) o[id] = id * 3; }");
    let mut products = Products::default();
    run_hosted(&module, &mut dispatch(6), &mut products).unwrap();
    assert_eq!(products.0, [vec![(1, 3), (3, 9)], vec![(5, 15)]]);
}
