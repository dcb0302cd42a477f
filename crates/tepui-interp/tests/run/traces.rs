//! The record of a run, and hosts that answer accesses.

use tepui_interp::{Access, Action, Binding, Host, Place, Step, Trace, run_hosted, run_traced};
use tepui_ir::{Module, Op};

use crate::{OUT, dispatch, glsl, tir};

const DATA: Binding = Binding::new(0, 1);

fn trace(module: &Module) -> Trace {
    let mut dispatch = dispatch(4);
    dispatch.buffers.insert(DATA, vec![0; 16]);
    run_traced(module, &mut dispatch, &mut ()).unwrap()
}

/// Where the last invocation's volatile accesses go, and whether each writes.
fn volatile(module: &Module) -> Vec<(Place, bool)> {
    let accesses = trace(module).volatile.pop_last().unwrap_or_default().1;
    accesses.iter().map(|access| (access.place, access.is_write)).collect()
}

#[test]
fn a_member_is_volatile_at_any_depth_and_its_neighbours_are_not() {
    let globals = "@Inner = TypeStruct u32, u32 #[0: Offset(0), 1: Offset(4), 1: Volatile]
        @Data = TypeStruct u32, @Inner #[Block, 0: Offset(0), 1: Offset(8)]
        @data: ptr<StorageBuffer, @Data> = Variable StorageBuffer #[DescriptorSet(0), Binding(1)]";
    let body = "%plain: ptr<StorageBuffer, u32> = AccessChain @data, 1u32, 0u32
        %clock: ptr<StorageBuffer, u32> = AccessChain @data, 1u32, 1u32
        %a: u32 = Load %plain
        %b: u32 = Load %clock
        Store %clock, %a
        %whole: @Data = Load @data";
    let expected = [false, true, false].map(|is_write| (Place::Buffer(DATA, 12), is_write));
    assert_eq!(volatile(&tir(globals, body)), expected);
}

#[test]
fn variables_operands_and_semantics_make_accesses_volatile() {
    let globals = "@again: ptr<StorageBuffer, @Out> = Variable StorageBuffer #[DescriptorSet(0), Binding(0), Volatile]";
    let body = "%local: ptr<Function, u32> = Variable Function
        %same: ptr<StorageBuffer, u32> = AccessChain @again, 0u32, %id
        Store %same, 1u32
        Store %out, 2u32
        %a: u32 = Load %out, Volatile
        CopyMemory %local, %out, Volatile, None
        %b: u32 = AtomicIAdd %out, 1u32, 0u32, 1u32
        %c: u32 = AtomicLoad %out, 1u32, 32768u32";
    let own = Place::Buffer(OUT, 12);
    let expected = [(own, true), (own, false), (Place::Private, true), (own, false)];
    assert_eq!(volatile(&tir(globals, body)), expected);
}

#[test]
fn decorations_leave_addresses_as_they_are() {
    let module = glsl(
        "layout(buffer_reference, buffer_reference_align = 4) volatile buffer Word { uint x; };
        layout(push_constant) uniform Push { Word word; };
        void main() { word.x = uint(uint64_t(word) >> 32); }",
    );
    let mut dispatch = dispatch(1);
    let address = dispatch.address(OUT).unwrap();
    dispatch.push_constants = address.to_le_bytes().into();
    let trace = run_traced(&module, &mut dispatch, &mut ()).unwrap();
    assert_eq!(trace.volatile[&([0; 3], 0)].len(), 1);
    assert_eq!(dispatch.buffers[&OUT], address.to_le_bytes()[4..]);
}

fn meetings(attribute: &str) -> Vec<(Vec<u32>, Action)> {
    let module = glsl(&format!(
        "#extension GL_EXT_maximal_reconvergence : require
        layout(local_size_x = 6) in;
        void main() {attribute} {{ if (id % 2 == 1) {{ subgroupElect(); atomicOr(o[1], 1); }} }}"
    ));
    trace(&module).meetings.into_iter().map(|one| (one.invocations, one.action)).collect()
}

#[test]
fn atomics_are_meetings_only_under_maximal_reconvergence() {
    let (elect, word) = (Action::Convergent(Op::GroupNonUniformElect), Place::Buffer(OUT, 4));
    assert_eq!(meetings(""), [(vec![1, 3], elect), (vec![5], elect)]);
    let all = |who: Vec<u32>| {
        [elect, Action::Read(word), Action::Write(word)].map(|action| (who.clone(), action))
    };
    assert_eq!(meetings("[[maximally_reconverges]]"), [all(vec![1, 3]), all(vec![5])].concat());
}

/// Counts in the buffer how often it has been read.
struct Clock;

impl Host for Clock {
    fn wants_accesses(&self) -> bool {
        true
    }

    fn accessed(&mut self, step: &mut Step<'_, '_>, accesses: &[Access]) {
        step.buffer(DATA).unwrap()[0] += accesses.len() as u8;
    }
}

#[test]
fn a_host_can_answer_coherent_reads() {
    let waiting = |qualifier| {
        let module = glsl(&format!(
            "layout(binding = 1) {qualifier} buffer Data {{ uint time; }};
            void main() {{ while (time < 7) o[0]++; }}"
        ));
        let mut dispatch = dispatch(1);
        dispatch.buffers.insert(DATA, vec![0; 4]);
        run_hosted(&module, &mut dispatch, &mut Clock).map(|()| dispatch.buffers[&OUT][0])
    };
    assert_eq!(waiting("coherent"), Ok(7));
    assert_eq!(waiting("").unwrap_err().kind(), tepui_interp::FaultKind::OutOfFuel);
}
