"""Writes the files of this folder. Run it here with the Python of semdb 0.2.0."""

import json
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import semdb

PREFIXES = [[], ["place order"], ["place order", "check credit"], ["check stock", "ship"]]


def semdb_learn(*arguments):
    subprocess.run([sys.executable, "-m", "semdb", "learn", *map(str, arguments)], check=True)


def answers(model):
    outlook = model.outlook(PREFIXES[2])
    return {
        "repr": repr(model),
        "recall": [dict(model.recall(prefix)) for prefix in PREFIXES],
        "predict": [dict(model.predict(prefix, top=2)) for prefix in PREFIXES],
        "cases": str(model.database.run("case-events (|A101> . |A401>)")),
        "outcome": outlook.outcome,
        "own": str(model.database.run("at-most |close> . note |me>")),
    }


if __name__ == "__main__":
    examples = files("semdb.examples")
    header, *rows = (examples / "example-orders.csv").read_text().splitlines()
    Path("some.csv").write_text("\n".join([header, *(row for row in rows if row < "A156")]))
    semdb_learn("some.csv", examples / "example-orders-open.csv", "-o", "orders.semdb")
    Path("some.csv").unlink()
    model = semdb.SequenceModel.load("orders.semdb")
    model.predict([])
    model.learn("a secret")
    model.forget("a secret")
    model.database.run("count |2> => |7>\nat-most |close> => |1>\nnote |me> => |kept>")
    for name in ("orders.sw", "orders.semdb", "orders.json"):
        model.save(name)
    Path("answers.json").write_text(json.dumps(answers(model), indent=1) + "\n")

    # Edits that 0.2.0 let pass
    model = semdb.SequenceModel(on_bits=20, threshold=0.9, steps=2)
    model.learn("a b c")
    model.save("thinned.sw", nodes=True)
    with Path("thinned.sw").open("a") as file:
        file.write("pattern |node: 3> => select[1,15] then |node: 2>\n")
    model.database.run("total-bits |sequence: model> => |30>")
    model.database.save("bad-setting.semdb")
