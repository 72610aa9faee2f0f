"""A context of a version 1 snapshot, as version 2 has it. That packed codes and cells, and kept models as nodes."""

from functools import cache

import numpy as np

from semdb.archive import State
from semdb.packages import MODEL


def from_version_1(saved: State) -> State:
    labels, ops = saved["labels"], saved["operators"]
    codes, cells, code_of = saved["codes"], saved["cells"], saved["cell codes"]
    subjects, op_numbers = np.arange(len(labels)).repeat(saved["rules per label"]), saved["rule operators"]
    if len(cells) != len(code_of) or saved["rule values"][~saved["rule is packed"]].max(initial=-1) >= len(
        saved["values"]
    ):
        raise ValueError
    owned = [["htm-part", name, "trained part", state] for name, state in saved["parts"]]
    kept = np.ones(len(subjects), np.bool_)
    if saved["trie"] and MODEL in labels:  # the trie says all that the nodes' rules do, and far more briefly
        words = [labels[subject] for subject in subjects[op_numbers == ops.index("encode")].tolist()]
        owned.append(["model-format", MODEL, "sequence model", {"nodes": saved["trie"], "labels": words}])
        is_node = np.isin(subjects, subjects[op_numbers == ops.index("then")])
        kept = ~(is_node & np.isin(op_numbers, [ops.index(op) for op in ("pattern", "then", "count")]))

    @cache
    def unpacked(row: int) -> int:
        if row < 0:
            values.append(" + ".join(f"|{bit}>" for bit in codes[~row].tolist()))
        else:
            values.append(" + ".join(map("|{}: {}>".format, codes[code_of[row]].tolist(), cells[row].tolist())))
        return len(values) - 1

    values, references, packed = list(saved["values"]), saved["rule values"][kept], saved["rule is packed"][kept]
    references[packed] = list(map(unpacked, references[packed].tolist()))
    per_label = np.bincount(subjects[kept], minlength=len(labels))
    known = np.flatnonzero(np.append(True, per_label[1:]))
    return saved | {
        "labels": [labels[subject] for subject in known.tolist()],
        "rules per label": per_label[known],
        "rule operators": op_numbers[kept],
        "rule values": references,
        "values": values,
        "owned": owned,
    }
