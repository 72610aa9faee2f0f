"""Print operators as matrices"""

from itertools import zip_longest

from semdb.language.engine import Engine
from semdb.language.parameters import Op
from semdb.language.registry import operator
from semdb.values import EMPTY, Sequence, Superposition, fresh
from semdb.values.labels import natural_key
from semdb.values.limits import check_label_length, check_size
from semdb.values.numbers import short_form


@operator("matrix")
def matrix(engine: Engine, sp: Superposition, op: Op, *more: Op) -> Sequence:
    """Print the rules of `op` as a matrix, with a column for each subject and a row for each ket of their values.

    The columns are the input's kets or, with no input, all the subjects of `op`. Several operators are
    taken as a chain that runs from right to left, and are printed as a product of matrices.

    sa: m |x> => |a> + 2|b>
    sa: m |y> => 3|b>
    sa: matrix[m]
    [ a ] = [  1  0  ] [ x ]
    [ b ]   [  2  3  ] [ y ]
    |matrix>
    """
    return _print_product(engine, sp, [[name] for name in (op, *more)])


@operator("merged-matrix")
def merged_matrix(engine: Engine, sp: Superposition, op: Op, *more: Op) -> Sequence:
    """Print a chain of operators as a single matrix, which is the product of those that `matrix` prints.

    sa: m |x> => 2|x> + |y>
    sa: merged-matrix[m,m]
    [ x ] = [  4  ] [ x ]
    [ y ]   [  2  ]
    |matrix>
    """
    return _print_product(engine, sp, [[op, *more]])


def _print_product(engine: Engine, sp: Superposition, chains: list[list[str]]) -> Sequence:
    labels = list(sp) or sorted(engine.labels_with(chains[-1][-1]), key=natural_key)
    if not labels:
        return EMPTY
    blocks = [_label_block(labels)]
    for chain in reversed(chains):
        columns = [_applied(engine, chain, label) for label in labels]
        labels = sorted(dict.fromkeys(label for column in columns for label in column), key=natural_key)
        check_size(len(labels) * len(columns))
        cells = [_padded([short_form(column.get(label, 0), places=2) for label in labels]) for column in columns]
        blocks.append([f"[  {'  '.join(row)}  ]" for row in zip(*cells, strict=True)])
    blocks += [["="], _label_block(labels)]
    blocks.reverse()
    widths = [len(block[0]) if block else 0 for block in blocks]
    check_label_length(sum(widths) * max(map(len, blocks)))
    for parts in zip_longest(*blocks, fillvalue=""):
        engine.output.line(" ".join(map(str.ljust, parts, widths)))
    return fresh("matrix")


def _applied(engine: Engine, chain: list[str], label: str) -> Superposition:
    value = fresh(label)
    for op in reversed(chain):
        value = engine.apply(op, value)
    return value.flatten()


def _padded(texts: list[str]) -> list[str]:
    width = max(map(len, texts), default=0)
    return [text.ljust(width) for text in texts]


def _label_block(labels: list[str]) -> list[str]:
    return [f"[ {label} ]" for label in _padded(labels)]
