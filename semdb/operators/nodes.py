"""Learned sequences"""

from semdb.language.engine import Engine
from semdb.language.registry import function, operator
from semdb.operators.selection import threshold_in
from semdb.values import Sequence, Superposition
from semdb.values.sequence import sequence_of
from semdb.values.superposition import summed

_EXPLAINED = 100  # for more nodes than this, finding what the threshold dropped would take too long


@function("next-nodes")
def next_nodes(engine: Engine, threshold: str, *, given: Sequence) -> Sequence:
    """For each node of the input by itself, the nodes whose `pattern` matches its `then` at least this well.

    sa: then |n1> => |1: 0> + |2: 1>
    sa: pattern |n2> => |1: 0> + |2: 1>
    sa: pattern |n3> => |1: 0> + |2: 0>
    sa: next-nodes(|0.5>) |n1>
    |n2> + 0.5|n3>
    """
    from semdb.store import nodes

    least = threshold_in(threshold)
    result = sequence_of(nodes.next_nodes(engine.context, element, least) for element in given)
    if engine.tracer:
        kept, active = result.flatten(), given.flatten()
        every = nodes.next_nodes(engine.context, active, 0.0) if len(active) <= _EXPLAINED else kept
        dropped = every.relabelled(lambda node: None if node in kept else node)
        engine.tracer.matched(engine.context.table(nodes.PATTERN), kept, dropped)
    return result


@operator("node-words")
def node_words(engine: Engine, sp: Superposition) -> Superposition:
    """For each node by itself, the word whose `encode` best matches the columns of its `then`.

    sa: encode |tea> => |1> + |2>
    sa: then |n1> => |1: 0> + |2: 1>
    sa: node-words 3|n1>
    3|tea>
    """
    from semdb.store import nodes

    return nodes.node_words(engine.context, sp)


@operator("lines-through")
def lines_through(engine: Engine, sp: Superposition) -> Superposition:
    """The learned lines that pass through any of these nodes, weighted by how often each was learned.

    sa: encode |hot> => |1> + |2>
    sa: encode |tea> => |3> + |4>
    sa: then |n1> => |1: 0> + |2: 1>
    sa: pattern |n2> => then |n1>
    sa: then |n2> => |3: 1> + |4: 1>
    sa: lines-through |n1>
    |hot tea>
    """
    import numpy as np

    from semdb.store.trie import trie_of

    trie = trie_of(engine.context)
    last, times = trie.lines_through(np.flatnonzero(list(map(sp.keys().__contains__, trie.labels))))
    lines = [trie.spell(node) for node in last.tolist()]
    joint = ", " if any(" " in word for word in trie.words) else " "
    # A word that ends in a colon must not make a category of the line.
    return summed(zip([joint.join(line).replace(": ", "\\u{3a} ") for line in lines], times.tolist(), strict=True))
