//! Barriers, subgroup ops and reconvergence.

use crate::{agrees, dispatch, glsl};

/// Checks `body` in 12 invocations, which `note` values. In subgroups of 8, the last is not full.
#[track_caller]
fn together(declarations: &str, body: &str) {
    let module = glsl(&format!(
        "layout(local_size_x = 12) in;
        void note(uint x) {{ o[gl_GlobalInvocationID.x] = o[gl_GlobalInvocationID.x] * 31 + x; }}
        {declarations}
        void main() {{ {body} }}"
    ));
    for subgroup_size in [4, 8] {
        let mut dispatch = dispatch(2 * 12);
        (dispatch.groups[0], dispatch.subgroup_size) = (2, subgroup_size);
        agrees(&module, &dispatch);
    }
}

#[test]
fn values_and_variables_outlive_barriers() {
    together(
        "shared uint ring[12];
        uint pass_on(uint value) {
            ring[id] = value; barrier(); value = ring[(id + 5) % 12]; barrier(); return value;
        }",
        "uint a = id, b = gl_WorkGroupID.x, history[20];
        double wide = id; bool odd = id % 2 == 1;
        for (uint i = 0; i < gl_NumWorkGroups.x + 2; i++) {
            history[i] = a;
            uint t = pass_on(a + i); a = b; b = t;
        }
        note(a); note(b); note(history[id % 4]); note(uint(odd ? wide : 0.5));",
    );
}

#[test]
fn reductions_and_scans() {
    together(
        "",
        "note(subgroupAdd(id)); note(subgroupInclusiveMul(id + 1));
        note(subgroupExclusiveMin(5 - int(id))); note(subgroupExclusiveAnd(~id));
        note(subgroupClusteredXor(id * id, 2)); note(uint(subgroupOr(id == 5)));
        note(floatBitsToUint(subgroupExclusiveMax(vec2(id, -1)).x));
        note(floatBitsToUint(subgroupAdd(0.1 * id)));",
    );
}

#[test]
fn votes_and_ballots() {
    together(
        "",
        "note(uint(subgroupAny(id == 1))); note(uint(subgroupAll(id > 2)));
        note(uint(subgroupAllEqual(uvec2(1, id / 6)))); note(uint(subgroupAllEqual(id / 4 * 1.0)));
        uvec4 votes = subgroupBallot(id % 3 != 0);
        if (id == 4) return;
        note(votes.x); note(uint(subgroupElect())); note(uint(subgroupInverseBallot(votes)));
        note(subgroupBallotBitCount(uvec4(0xfffd))); note(uint(subgroupBallotBitExtract(votes, 2)));
        note(subgroupBallotInclusiveBitCount(votes)); note(subgroupBallotExclusiveBitCount(votes));
        note(subgroupBallotFindLSB(votes)); note(subgroupBallotFindMSB(votes));",
    );
}

#[test]
fn shuffles() {
    together(
        "",
        "note(subgroupShuffleXor(id, 1)); note(subgroupBroadcast(id, 1));
        note(subgroupShuffle(uvec2(1, id), id * 3 % 4).y);
        note(mix(subgroupShuffleUp(id, 1), 9, id % 4 == 0));
        note(mix(subgroupShuffleDown(id, 2), 9, id % 4 > 1));
        note(subgroupQuadSwapDiagonal(id)); note(subgroupQuadBroadcast(id, 2));
        if (id % 4 > 1) note(uint(subgroupBroadcastFirst(double(id))));",
    );
}

#[test]
fn subgroups_have_one_to_128_lanes() {
    let module = glsl(
        "layout(local_size_x = 130) in;
        void main() {
            uvec4 votes = subgroupBallot(id % 5 == 0) + gl_SubgroupGeMask;
            o[id] = subgroupInclusiveAdd(id) + votes.x + 3 * votes.y + 5 * votes.z + 7 * votes.w;
        }",
    );
    for subgroup_size in [1, 128] {
        let mut dispatch = dispatch(130);
        dispatch.subgroup_size = subgroup_size;
        agrees(&module, &dispatch);
    }
}

#[test]
fn invocations_meet_after_constructs_and_calls_and_in_continuing_regions() {
    together(
        "void count() { note(subgroupBallot(true).x); }
        void leave_early() { if (id % 3 == 0) return; count(); }",
        "leave_early();
        for (uint i = 0;; i++, count()) {
            if (i == id / 2) { count(); break; }
            if ((id + i) % 3 == 0) continue;
            for (uint j = id % 3; j < 3; j++) if ((id + j) % 2 == 0) count();
        }
        switch (id % 4) { case 0: count(); break; case 1: case 2: count(); }
        barrier();
        count();",
    );
}

#[test]
fn a_subgroup_barrier_orders_the_lanes() {
    together(
        "shared uint s[12];",
        "for (uint i = 0; i < id / 8 + 2; i++) {
            s[id] = id + i; subgroupBarrier(); note(s[id ^ 3]); subgroupBarrier();
        }",
    );
}

#[test]
fn under_maximal_reconvergence_atomics_keep_their_order() {
    let module = glsl(
        "#extension GL_EXT_maximal_reconvergence : require
        layout(local_size_x = 4) in;
        void main() [[maximally_reconverges]] {
            for (uint trip = 0; trip < o[5] + 2; trip++) {
                uint amount = id * 3 + trip;
                if (id != trip) atomicAdd(o[4], amount);
                o[id] = o[id] * 100 + atomicOr(o[4], 0) + amount;
                memoryBarrier();
            }
        }",
    );
    agrees(&module, &dispatch(6));
}
