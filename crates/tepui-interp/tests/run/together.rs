//! Barriers, subgroup ops and reconvergence, in subgroups of four.

use crate::{dispatch, gives, glsl, run};

/// Checks what `expression` is in each of six invocations.
#[track_caller]
fn each(expression: &str, expected: [u32; 6]) {
    gives(
        &format!("layout(local_size_x = 6) in; void main() {{ o[id] = {expression}; }}"),
        &expected,
    );
}

#[test]
fn a_barrier_lets_subgroups_see_each_others_writes() {
    gives(
        "layout(local_size_x = 6) in;
        shared uint ring[6];
        uint pass_on(uint value) {
            ring[id] = value; barrier(); value = ring[(id + 1) % 6]; barrier(); return value;
        }
        void main() { o[id] = id; for (int i = 0; i < 2; i++) o[id] = pass_on(o[id]); }",
        &[2, 3, 4, 5, 0, 1],
    );
}

#[test]
fn reductions_and_scans() {
    each("subgroupAdd(id)", [6, 6, 6, 6, 9, 9]);
    each("subgroupInclusiveMul(id + 1)", [1, 2, 6, 24, 5, 30]);
    each("subgroupExclusiveMin(9 - id)", [u32::MAX, 9, 8, 7, u32::MAX, 5]);
    each("subgroupClusteredAdd(id, 2)", [1, 1, 5, 5, 9, 9]);
    each("uint(subgroupMax(vec2(id, -1)).x)", [3, 3, 3, 3, 5, 5]);
}

#[test]
fn votes_and_ballots() {
    each("uint(subgroupAny(id == 1)) + 2 * uint(subgroupAllEqual(id / 2))", [1, 1, 1, 1, 2, 2]);
    each("subgroupBallot(id != 1).x + uint(subgroupElect())", [14, 13, 13, 13, 4, 3]);
    each("subgroupBallotExclusiveBitCount(uvec4(0xfd))", [0, 1, 1, 2, 0, 1]);
    each("subgroupBallotFindMSB(uvec4(0xf6))", [2; 6]);
}

#[test]
fn shuffles() {
    each("subgroupShuffleXor(id, 1) + 10 * subgroupBroadcast(id, 1)", [11, 10, 13, 12, 55, 54]);
    each("mix(subgroupShuffleUp(id, 1), 9, id % 4 == 0)", [9, 0, 1, 2, 9, 4]);
    each("id < 4 ? subgroupQuadSwapDiagonal(id) : subgroupBroadcastFirst(id)", [3, 2, 1, 0, 4, 4]);
}

#[test]
fn the_subgroup_size_is_a_choice() {
    let module = glsl("layout(local_size_x = 130) in; void main() { o[id] = subgroupAdd(1); }");
    for (size, first, last) in [(1, 1, 1), (32, 32, 2), (128, 128, 2)] {
        let mut dispatch = dispatch(130);
        dispatch.subgroup_size = size;
        let counts = run(&module, dispatch).unwrap();
        assert_eq!((counts[0], counts[129]), (first, last));
    }
}

#[test]
fn invocations_meet_after_constructs_and_calls_and_in_continuing_regions() {
    gives(
        "layout(local_size_x = 4) in;
        void note() { o[id] = o[id] * 10 + subgroupAdd(1); }
        void leave_early() { if (id == 0) return; note(); }
        void main() {
            leave_early();
            note();
            for (uint i = 0;; i++, note()) {
                if (i == id / 2) { note(); break; }
                if (id == 2) continue;
                note();
            }
            note();
        }",
        &[424, 3424, 34224, 341_224],
    );
}
