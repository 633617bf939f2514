"""The analyses against their definitions, on arbitrary graphs."""

from hypothesis import given, settings
from hypothesis import strategies as st

from simtlab.ir.flow import EXIT, FlowGraph, liveness, varying_registers
from tests.support.ir import compile_kernel

graphs = st.integers(1, 9).flatmap(
    lambda size: st.lists(
        st.lists(st.integers(0, size - 1), max_size=2), min_size=size, max_size=size
    ).map(lambda targets: dict(enumerate(targets)))
)


def reached(edges, start, without=None):
    found = {start} - {without}
    for _ in edges:
        found |= {target for source in found for target in edges[source]} - {without}
    return found


@settings(max_examples=300)
@given(graphs)
def test_a_block_dominates_what_cannot_be_reached_without_it(edges):
    graph = FlowGraph.from_edges(0, edges)
    blocks = reached(edges, 0)
    assert set(graph.successors) == blocks
    for block in blocks:
        dominated = {other for other in blocks if graph.dominates(block, other)}
        assert dominated == blocks - reached(edges, 0, without=block)


@given(graphs)
def test_no_return_is_reached_without_passing_the_post_dominator(edges):
    for block, meeting in FlowGraph.from_edges(0, edges).immediate_post_dominators.items():
        if meeting != EXIT:
            assert all(edges[each] for each in reached(edges, block, without=meeting))


def test_loops_nest_and_a_cycle_with_two_ways_in_is_none():
    edges = {0: [1], 1: [2], 2: [2, 3], 3: [1, 4], 4: [5, 6], 5: [6], 6: [5, 7], 7: []}
    graph = FlowGraph.from_edges(0, edges)
    outer, inner = graph.loops
    assert (outer.header, outer.latch, outer.blocks, outer.parent) == (1, 3, {1, 2, 3}, None)
    assert (inner.header, inner.latch, inner.blocks, inner.parent) == (2, 2, {2}, outer)
    assert inner.depth == 2
    assert graph.innermost_loops == {1: outer, 2: inner, 3: outer}


def test_a_graph_may_be_far_deeper_than_the_python_stack():
    last = 20_000
    graph = FlowGraph.from_edges(0, {**{i: [i + 1, last] for i in range(last)}, last: [0]})
    assert graph.immediate_dominators[last] == 0
    assert len(graph.loops[0].blocks) == last + 1


def names(registers):
    return {register.name for register in registers} - {""}


def test_a_register_is_live_until_its_last_use():
    kernel = compile_kernel(
        """kernel void k(global int *out, int n, int early) {
            int sum = early;
            for (int i = 0; i < n; i++) { int square = i * i; sum += square; }
            *out = sum;
        }""",
        "-cl-opt-disable",
    )
    graph = FlowGraph(kernel.blocks)
    live = liveness(kernel.blocks, graph)
    assert names(live.live_in[graph.entry]) == {"out", "n", "early"}
    assert {"out", "sum", "i"} <= names(live.live_out[graph.loops[0].latch])
    assert not {"early", "square"} & names(live.live_out[graph.loops[0].latch])


def test_thousands_of_registers_end_their_lives_one_by_one():
    count = 5000
    declared = "".join(f"int v{i} = out[{i}];" for i in range(count))
    first, second = ("".join(f"out[0] = v{i};" for i in range(odd, count, 2)) for odd in (0, 1))
    source = f"kernel void k(global int *out) {{ {declared} if (*out) {{ {first} }} {second} }}"
    blocks = compile_kernel(source, "-cl-opt-disable").blocks
    live = liveness(blocks, FlowGraph(blocks))
    assert names(live.live_out[blocks[0].label]) == {"out", *(f"v{i}" for i in range(count))}
    assert names(live.live_in[blocks[-1].label]) == {"out", *(f"v{i}" for i in range(1, count, 2))}


def test_registers_vary_through_data_and_through_control():
    kernel = compile_kernel(
        """kernel void k(global int *out, int n) {
            int id = get_local_id(0), group = get_group_id(0), chosen = 0, trips = 0, same = 0;
            if (id > 2) {
                chosen = 1;
                for (int i = 0; i < n; i++) out[i] = 0;
            }
            while (trips < id) trips++;
            if (group > 2) same = out[group];
            out[id] = chosen + trips + same;
        }""",
        "-cl-opt-disable",
    )
    varying = varying_registers(kernel.blocks, FlowGraph(kernel.blocks))
    assert names(varying) == {"id", "chosen", "trips"}
