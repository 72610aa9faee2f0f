"""Measure the rules that `semdb rules FACTS --about OP` learns. Tables need scikit-learn, and their peers imodels.

    learned_rules.py links FOLDER...           train.txt, valid.txt and test.txt hold subject, operator and value
    learned_rules.py tables FILE... [--peers]  a CSV file whose last column is a class of two values

Only the written .sw file answers: a new database loads the facts and that file, and is asked `likely-OP |subject>`.

- links: filtered mean reciprocal rank in both directions. Ties take their mean rank. valid.txt serves only the filter.
- tables: the area under the ROC curve over five splits of 80% and 20%, with the number of clauses.
- "right at 80%" is the share that is true of the answers whose probability is from 0.75 to 0.85.
"""

import csv
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

import semdb


def learn(folder: Path, about: list[str], *options: str) -> tuple[int, float]:
    """Learn rules.sw from facts.sw. Return its clauses and the CPU seconds."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = ["semdb", "rules", "facts.sw", *(f"--about={op}" for op in about), *options, "-o", "rules.sw"]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return len(re.findall(r"#=>[^#]*?\bwhere\b", (folder / "rules.sw").read_text(encoding="utf-8"))), seconds


def opened(*paths: Path) -> semdb.Database:
    db = semdb.Database()
    for path in paths:
        db.load(path)
    return db


def links(data: Path) -> dict[str, float]:
    def triples(part: str) -> list[tuple[str, str, str]]:
        rows = (line.split("\t") for line in (data / f"{part}.txt").read_text(encoding="utf-8").splitlines())
        return [(subject, re.sub(r"[\W_]+", "-", op).strip("-"), value) for subject, op, value in rows]

    def both_ways(facts: list[tuple[str, str, str]]) -> list[tuple[str, str, str]]:
        return facts + [(value, f"inverse-{op}", subject) for subject, op, value in facts]

    train, valid, test = map(triples, ("train", "valid", "test"))
    known = defaultdict(set)
    for subject, op, value in both_ways(train + valid + test):
        known[subject, op].add(value)
    labels, about = len({subject for subject, _ in known}), sorted({op for _, op, _ in both_ways(train)})
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "facts.sw").write_text("".join(f"{op} |{a}> +=> |{b}>\n" for a, op, b in train), encoding="utf-8")
        clauses, learning = learn(folder, about)
        db = opened(folder / "facts.sw", folder / "rules.sw")
    ranks, answering, sure = [], 0.0, {}
    for subject, op, value in both_ways(test):
        start = time.process_time()
        answer = db.run(f"likely-{op} |{subject}>").flatten()
        answering += time.process_time() - start
        sure |= {(subject, op, x): x in known[subject, op] for x, p in answer.items() if 0.75 <= p <= 0.85}
        mine = answer.get(value, 0.0)
        others = np.array([weight for label, weight in answer.items() if label not in known[subject, op]])
        unnamed = labels - len(known[subject, op]) - len(others)
        above, level = (others > mine).sum() + unnamed * (mine < 0), (others == mine).sum() + unnamed * (mine == 0)
        ranks.append(1 + above + level / 2)
    found = np.array(ranks)
    quality = {"MRR": (1 / found).mean(), "hits@1": (found <= 1).mean(), "hits@10": (found <= 10).mean()}
    quality |= {"right at 80%": np.mean(list(sure.values())), "of": len(sure)}
    return quality | {
        "clauses": clauses,
        "a relation": clauses / len(about),
        "learn s": learning,
        "answer s": answering,
    }


def ask_semdb(train: np.ndarray, classes: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, int, float]:
    def rules(rows: np.ndarray, name: str) -> str:
        return "".join(
            f"x{j} |{name} {i}> => |{cell:.12g}>\n" for i, row in enumerate(rows) for j, cell in enumerate(row)
        )

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        answers = "".join(f"class |old {i}> => |{'yes' if found else 'no'}>\n" for i, found in enumerate(classes))
        (folder / "facts.sw").write_text(rules(train, "old") + answers)
        (folder / "new.sw").write_text(rules(test, "new"))
        clauses, seconds = learn(folder, ["class"])
        # The old rows are not loaded, since the rules must stand by themselves.
        db = opened(folder / "new.sw", folder / "rules.sw")
    chances = [db.run(f"likely-class |new {i}>").flatten().get("yes", 0.0) for i in range(len(test))]
    return np.array(chances), clauses, seconds


def peers() -> dict[str, Any]:
    from imodels import FIGSClassifier, RuleFitClassifier
    from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
    from sklearn.tree import DecisionTreeClassifier

    def method(make: Any) -> Any:
        def ask(train: np.ndarray, classes: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, int, float]:
            start = time.process_time()
            model = make().fit(train, classes)
            return model.predict_proba(test)[:, 1], 0, time.process_time() - start

        return ask

    return {
        "tree, 30 leaves": method(
            lambda: DecisionTreeClassifier(max_leaf_nodes=30, min_samples_leaf=20, random_state=0)
        ),
        "FIGS, 12 rules": method(lambda: FIGSClassifier(max_rules=12)),
        "RuleFit, 30 rules": method(lambda: RuleFitClassifier(max_rules=30, random_state=0)),
        "boosting": method(lambda: HistGradientBoostingClassifier(random_state=0)),
        "forest": method(lambda: RandomForestClassifier(min_samples_leaf=3, random_state=0)),
    }


def table(path: Path, ask: Any = ask_semdb) -> dict[str, float]:
    from sklearn.metrics import roc_auc_score
    from sklearn.model_selection import StratifiedKFold

    with path.open(encoding="utf-8") as file:
        cells = np.array(list(csv.reader(file))[1:], float)
    rows, classes, results = cells[:, :-1], (cells[:, -1] == cells[:, -1].max()).astype(int), []
    sure = []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(rows, classes):
        chances, clauses, seconds = ask(rows[train], classes[train], rows[test])
        results.append((roc_auc_score(classes[test], chances), clauses, seconds))
        is_right = (chances > 0.5) == classes[test]
        is_near_80 = np.abs(np.abs(chances - 0.5) - 0.3) <= 0.05  # the likelier class has from 0.75 to 0.85
        sure += list(is_right[is_near_80])
    figures = dict(zip(("AUC", "clauses", "learn s"), np.mean(results, axis=0), strict=True))
    return figures | {"right at 80%": np.mean(sure), "of": len(sure)}


def main() -> None:
    kind, *paths = (argument for argument in sys.argv[1:] if argument != "--peers")
    for path in map(Path, paths):
        for name, ask in (peers() if "--peers" in sys.argv else {"semdb": ask_semdb}).items():
            figures = links(path) if kind == "links" else table(path, ask)
            print(f"{path.stem:22} {name:18}", *(f"{key} {value:.3f} " for key, value in figures.items()), flush=True)


if __name__ == "__main__":
    main()
