"""Time every built-in on 10 kets and on 100,000, to show what is quadratic or far out of line.

python benchmarks/operators.py [--size 100000] [--all] [NAME ...]
"""

import argparse
import contextlib
import io
import random
import statistics
import time
from collections import defaultdict

from tabulate import tabulate

import semdb
from semdb.language.registry import Builtin, Function
from semdb.operators import BUILTINS

X, Y, SEQUENCE, ONE = "all |x>", "all |y>", "in-order |x>", "|number: 7>"
# Statements for the built-ins that the plain guess below would not exercise. `{n}` is the size.
SPECIAL = {
    "select": f"select[2,-2] {X}", "sselect": f"sselect[2,-2] {SEQUENCE}", "pick": f"pick[{{half}}] {X}",
    "range()": "range(|1>, |{n}>)", "srange()": "srange(|1>, |{n}>)", "arithmetic()": f"arithmetic({X}, |+>, {Y})",
    "algebra()": f"algebra({X}, |*>, |a> + |b>)", "to-base()": "to-base(|{n}>, |2>)", "Gaussian": f"Gaussian[0.5] {X}",
    "string-replace()": f"string-replace(|1>, |one>) {X}", "drop-below()": f"drop-below(|2>) {X}",
    "apply()": f"apply(|op: links>, {X})", "learn()": f"learn(|op: new>, {X}, |a>)",
    "add-learn()": f"add-learn(|op: links>, {X}, |a>)", "find-path-between()": f"find-path-between({X}, {ONE})",
    "op-zip()": f"op-zip(sp2seq (|op: links> + |op: flag>), {SEQUENCE})",
    "smap()": f"smap(|1>, |2>, |op: links>) {SEQUENCE}",
    "self-similar": f"self-similar[links] {ONE}", "similar": f"similar[links] {ONE}", "guess-ket": f"guess-ket {ONE}",
    "categorize": "categorize[links,0.9,groups]", "such-that": f"such-that[flag] {X}", "map": f"map[links,copy] {X}",
    "exp": f"exp[links,12] {ONE}", "full-exp": f"full-exp[links,12] {ONE}", "exp-max": f"exp-max[links] {ONE}",
    "explain": f"explain[spelled] {SEQUENCE}", "predict": "predict[in-order,3] (|number: 3> . |number: 5>)",
    "matrix": f"matrix[links] select[1,{{side}}] {X}", "product": f"product clean {X}",
    "merged-matrix": f"merged-matrix[flag,links] select[1,{{side}}] {X}", "simm-add": f"simm-add[links,1] {X}",
    "learn-map": "learn-map[{side},{side}]", "display-map": "display-map[{side},{side}]",
}  # fmt: skip
GUESSES = {"op": "links", "source": "links", "heading": "ket,links", "separator": '" "'}
NEED_A_MACHINE = {"operators"}  # those of other packages, timed by learner.py, prediction.py and htm.py
WALKERS = {"follow-sequence", "recall-sentence", "recall-sequence", "print-sequence"}


def database(size: int) -> semdb.Database:
    rng = random.Random(0)
    labels = [f"number: {n}" for n in range(1, size + 1)]
    db = semdb.Database(seed=0)
    db.run("\n".join(f"links |{label}> => " + " + ".join(f"|{x}>" for x in rng.sample(labels, 3)) for label in labels))
    db.run("flag |*> => |yes>\nspelled |pair> => |number: 1> . |number: 2>")
    for name in "xy":
        db.learn("all", name, {label: rng.uniform(1, 9) for label in rng.sample(labels, size)})
    db.learn("in-order", "x", labels)
    return db


def statement(builtin: Builtin, size: int) -> str:
    called = isinstance(builtin, Function)
    if special := SPECIAL.get(builtin.name + "()" * called):
        return special.format(n=size, half=size // 2, side=round(size**0.5))
    required = [p.name for p in builtin.parameters if p.default is p.empty and p.kind != p.VAR_POSITIONAL]
    if called:
        return f"{builtin.name}({', '.join([X, Y, X][: len(required)])})"
    parameters = f"[{','.join(GUESSES.get(name, '2') for name in required)}]" if required else ""
    return f"{builtin.name}{parameters} {SEQUENCE if builtin.family == 'sequences' else X}"


def seconds(db: semdb.Database, text: str, repeats: int) -> float:
    best = float("inf")
    for _ in range(repeats):
        start = time.process_time()
        with contextlib.redirect_stdout(io.StringIO()):
            db.run(text)
        best = min(best, time.process_time() - start)
        while len(db.engine.store.history) > 5:  # back to the five changes that built it
            db.undo()
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument("--all", action="store_true", help="list every operator, not only each family")
    args = parser.parse_args()
    small, large = database(10), database(args.size)
    families = defaultdict(list)
    for builtin in BUILTINS:
        if (
            builtin.family in NEED_A_MACHINE
            or builtin.family == "generation_4"
            or builtin.name in WALKERS
            or (args.names and builtin.name not in args.names)
        ):
            continue
        times = seconds(large, statement(builtin, args.size), 1) * 1e3, seconds(small, statement(builtin, 10), 5) * 1e6
        families[builtin.family].append((*times, builtin.name))
        if args.all:
            print(f"{builtin.name:30}{times[1]:8.0f} µs{times[0]:8.0f} ms", flush=True)
    rows = [
        [family, statistics.median(t[1] for t in times), statistics.median(t[0] for t in times), *max(times)[::2]]
        for family, times in families.items()
    ]
    print(tabulate(rows, ["family", "10 kets, µs", f"{args.size:,} kets, ms", "slowest, ms", ""], floatfmt=".0f"))


if __name__ == "__main__":
    main()
