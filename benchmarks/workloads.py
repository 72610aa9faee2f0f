"""Write seeded benchmark workloads: NAME.sw plus NAME.queries (one query a line).

Usage: workloads.py OUTDIR [--scale N]
N multiplies the amount of data (0.1 is a tenth); the number of queries stays put.
"""

import argparse
import math
from collections.abc import Callable, Iterable
from pathlib import Path
from random import Random

SEED = 20160707
TOTAL_BITS, ON_BITS, COLUMN_SIZE = 65536, 40, 10
GOLDEN_RATIO = (1 + math.sqrt(5)) / 2

Workload = tuple[list[str], list[str]]  # the lines of the .sw file, and the queries


def scaled(size: int, scale: float, minimum: int) -> int:
    return max(minimum, round(size * scale))


def kets(labels: Iterable[object]) -> str:
    return " + ".join(f"|{label}>" for label in labels)


def step_rules(steps: int, threshold: float, decode: str) -> list[str]:
    """Define step-k: burst a token's columns, follow k if-then hops, name the result."""
    hop = f"then drop-below[{threshold}] similar-input[pattern] "
    return [f"step-{k} |*> #=> {decode} extract-category {hop * k}input-encode |_self>" for k in range(1, steps + 1)]


def facts(rng: Random, scale: float) -> Workload:
    count = scaled(100_000, scale, 10)
    rules = [f"fact-{i % 10} |item {i // 10}> => |v{rng.randrange(50_000)}>" for i in range(count)]
    return rules, [f"fact-{i % 10} |item {i // 10}>" for i in rng.sample(range(count), 10)]


def wide(rng: Random, scale: float) -> Workload:
    count = scaled(10_000, scale, 100)
    rules = []
    for i in range(count):
        bits = rng.sample(range(TOTAL_BITS), ON_BITS)
        terms = " + ".join(f"{rng.randint(1, 99) / 10}|f{bit}>" for bit in bits)
        rules.append(f"op |doc {i}> => {terms}")
    return rules, [f"similar-input[op] op |doc {i}>" for i in rng.sample(range(count), 100)]


def graph(rng: Random, scale: float) -> Workload:
    nodes = [f"n{i}" for i in range(scaled(20_000, scale, 10))]
    rules = [f"links |{node}> => {kets(rng.sample(nodes, 10))}" for node in nodes]
    return rules, [f"how-many links^6 |{node}>" for node in rng.sample(nodes, 10)]


def recursion(_rng: Random, scale: float) -> Workload:
    n = max(2, 20 + round(math.log(scale, GOLDEN_RATIO)))  # the call count follows the scale
    body = "arithmetic(fib minus[1] |_self>, |+>, fib minus[2] |_self>)"
    return ["fib |0> => |0>", "fib |1> => |1>", f"fib |*> #=> {body}"], [f"fib |{n}>"]


def table(rng: Random, scale: float) -> Workload:
    count = scaled(5_000, scale, 10)
    rules = []
    for i in range(count):
        friends = kets(f"p{j}" for j in rng.sample(range(count), 3))
        rules += [
            f"age |p{i}> => |{rng.randint(1, 99)}>",
            f"city |p{i}> => |city {rng.randrange(200)}>",
            f"job |p{i}> => |job {rng.randrange(50)}>",
            f"friends |p{i}> => {friends}",
        ]
    return rules, ["table[person,age,city,job,friends] rel-kets[age] |>"]


def sequences(rng: Random, scale: float) -> Workload:
    """The if-then sequence learner, with every random choice already written out."""
    words = [f"w{i}" for i in range(scaled(300, scale, 20))]
    code = {word: rng.sample(range(1, TOTAL_BITS + 1), ON_BITS) for word in words}
    rules = [f"encode |{word}> => {kets(bits)}" for word, bits in code.items()]
    data = [rng.choices(words, k=10) for _ in range(scaled(100, scale, 1))]
    for n, tokens in enumerate(data):
        cells = [kets(f"{b}: {rng.randrange(COLUMN_SIZE)}" for b in code[t]) for t in tokens]
        for k in range(len(tokens) - 1):
            rules.append(f"pattern |node {n}: {k}> => {cells[k]}")
            rules.append(f"then |node {n}: {k}> => {cells[k + 1]}")
    # Opening tokens come first; a small scale tops the 20 up from the vocabulary.
    prompts = list(dict.fromkeys([tokens[0] for tokens in data] + words))[:20]
    for word in prompts:  # literal bursts, so that append-column is not needed
        burst = kets(f"{bit}: {cell}" for bit in code[word] for cell in range(COLUMN_SIZE))
        rules.append(f"input-encode |{word}> => {burst}")
    rules += step_rules(5, 0.01, "drop-below[0.05] similar-input[encode]")
    return rules, [f"step-{k} |{word}>" for word in prompts for k in range(1, 6)]


def seed(_rng: Random, scale: float) -> Workload:
    """Three number sequences whose random codes the engine itself draws while loading."""
    data = [
        "count one two three four five six seven".split(),
        "Fibonacci one one two three five eight thirteen".split(),
        "factorial one two six twenty-four one-hundred-twenty".split(),
    ]
    burst, one_cell = f"append-column[{COLUMN_SIZE}]", f"random-column[{COLUMN_SIZE}]"
    rules = [f"full |range> => range(|1>,|{scaled(TOTAL_BITS, scale, 512)}>)"]
    for word in dict.fromkeys(token for tokens in data for token in tokens):
        rules.append(f"encode |{word}> => pick[{ON_BITS}] full |range>")
    for n, tokens in enumerate(data):
        for k, following in enumerate(tokens[1:]):
            pattern = f"then |node {n}: {k - 1}>" if k else f"{burst} encode |{tokens[0]}>"
            rules.append(f"pattern |node {n}: {k}> => {pattern}")
            rules.append(f"then |node {n}: {k}> => {one_cell} encode |{following}>")
    rules.append(f"input-encode |*> #=> {burst} encode |_self>")
    rules += step_rules(7, 0.5, "similar-input[encode]")
    columns = ",".join(f"step-{k}" for k in range(1, 8))
    rules.append(f"the-table |*> #=> table[ket,{columns}] rel-kets[encode] |>")
    return rules, ["the-table |all>"]


def generated(rng: Random, scale: float) -> Workload:
    """A script's output in which nearly every rule is computed as it loads: words, spelled letter by letter."""
    letters = "abcdefghijklmnopqrstuvwxyz"
    rules = [f"encode |{letter}> => {kets(rng.sample(range(TOTAL_BITS), ON_BITS))}" for letter in letters]
    one_cell = f"random-column[{COLUMN_SIZE}] encode"
    for n in range(scaled(8_000, scale, 1)):
        first, *rest = rng.choices(letters, k=rng.randint(4, 12))
        for k, letter in enumerate(rest):
            pattern = f"then |node {n}: {k - 1}>" if k else f"{one_cell} |{first}>"
            rules += [f"pattern |node {n}: {k}> => {pattern}", f"then |node {n}: {k}> => {one_cell} |{letter}>"]
    return rules, ["how-many then |node 0: 0>"]


def loops(_rng: Random, scale: float) -> Workload:
    """Count the Collatz steps of every number up to a limit. It means the same as .sw and as .sw4."""
    program = """
total-steps |*> #=>
    the |total> => |0>
    for( the |start> in |1> .. |__self> ):
        the |n> => the |start>
        while( the |n> > |1> ):
            if( (the |n> %% |2>) == |0> ):
                the |n> => the |n> // |2>
            else:
                the |n> => the |n> ** |3> ++ |1>
            end:
            the |total> => the |total> ++ |1>
        end:
    end:
    the |total>
"""
    return program.splitlines()[1:], [f"total-steps |{scaled(1_000, scale, 10)}>"]


def startup(_rng: Random, _scale: float) -> Workload:
    return ["age |Ada> => |36>"], ["age |Ada>"]


WORKLOADS: list[Callable[[Random, float], Workload]] = [
    facts, wide, graph, recursion, table, sequences, generated, loops, seed, startup,
]  # fmt: skip


def main() -> None:
    parser = argparse.ArgumentParser(description="Write seeded .sw benchmark workloads.")
    parser.add_argument("outdir", type=Path)
    parser.add_argument("--scale", type=float, default=1.0, metavar="N", help="size multiplier")
    args = parser.parse_args()
    if not 0 < args.scale < math.inf:
        parser.error("--scale must be a positive number")
    args.outdir.mkdir(parents=True, exist_ok=True)
    for build in WORKLOADS:
        name = build.__name__
        rules, queries = build(Random(f"{SEED}/{name}"), args.scale)
        for suffix, lines in ((".sw", rules), (".queries", queries)):
            (args.outdir / f"{name}{suffix}").write_bytes("\n".join([*lines, ""]).encode())


if __name__ == "__main__":
    main()
