"""Recounts every index and counter of a base's kernel from its graph, in the slow and obvious way."""

import re
from collections import Counter


def matches(pattern, key):
    """What the placeholders stand for in a key. Each takes as little as it can."""
    found = re.fullmatch("([^:]+?)".join(map(re.escape, re.split(r"\{\w+\}", pattern))), key)
    return found and found.groups()


def check_indexes(kb):
    state = kb.internal.state
    graph, labels = state.graph, state.labels
    nodes = graph.nodes()
    links = sorted((link for node in nodes for link in node.links), key=lambda link: link.seq)
    assert all(graph.get(node.belief.ref) is node and node.key is graph.keys[node.name] for node in nodes)
    assert labels.live_count == sum(node.live for node in nodes)
    assert Counter(graph.in_order()) == Counter(nodes)
    for name, key in graph.keys.items():
        assert Counter(key.held) == Counter(node for node in key.revisions if node.live)
        assert len(key.held) < 2 or key in labels.contested
        assert name not in graph.gates or graph.gates[name].live == (not key.held)
    for cell in (*nodes, *graph.gates.values()):
        assert set(cell.all_users()) == {link for link in links if cell in link.needs}
    for link in links:
        heard = [cell for cell in dict.fromkeys(link.needs) for user in cell.users if user is link]
        assert link.missing == link.off + sum(not cell.live for cell in heard)
        assert set(link.parked_at or ()) == {cell for cell in link.needs if link in (cell.parked or ())}
        assert link.off or not link.step.valid_until or any(link is entry[2] for entry in state.expiries)
    for node in nodes:
        holding = [link for link in node.links if not link.off and all(cell.live for cell in link.needs)]
        assert Counter(node.valid) == Counter(holding)
        assert node.live == (bool(holding) and node.retracted is None)
        assert not node.live or any(all(ant.stamp < node.stamp for ant in link.ants) for link in holding)
    for source in {*graph.by_source, *(link.step.source.id for link in links)}:
        assert graph.by_source[source] == [link for link in links if link.step.source.id == source]
    _check_watches(state.watches, graph, links)


def _check_watches(watches, graph, links):
    listening = [link for link in links if not link.off and link.step.reads and link.step.reads.open_ended]
    believed = {name for name, key in graph.keys.items() if key.held}

    def pairs(index):
        return {(name, link) for name, found in index.items() for link in found}

    assert pairs(watches.by_conclusion) == {(link.node.name, link) for link in listening}
    assert pairs(watches._by_absent) == {(n, link) for link in listening for n in link.step.reads.absent}
    assert pairs(watches._by_pattern) == {(p, link) for link in listening for p in link.step.reads.matched}
    for link in listening:
        assert believed.isdisjoint(link.step.reads.absent)
        for pattern, members in link.step.reads.matched.items():
            assert {key for key in believed if matches(pattern, key)} <= set(members)
