"""Print htm.core's rows a second on a CSV file: for the raw anomaly, and with a likelihood and a forecast too.

`streams.py` starts this with `python -P`, since `htm.py` in this folder would hide the library.
"""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent))

from htm.algorithms.anomaly_likelihood import AnomalyLikelihood
from htm_workloads import HtmCore, pipeline, read_rows, timed, value_range

FORECAST_BUCKET = 1000


def whole_pipeline(library, rows):
    encode, (pool, _), (remember, reset, _) = library.encoder(*value_range(rows)), library.pooler(), library.memory()
    memory = reset.__self__
    likelihood, predictor = AnomalyLikelihood(), library.algorithms.Predictor(steps=[1], alpha=0.1)

    def step(numbered_row):
        number, (moment, value) = numbered_row
        likelihood.compute(remember(pool(encode(moment, value))))
        cells = memory.getActiveCells()
        predictor.learn(number, cells, int(value // FORECAST_BUCKET))
        predictor.infer(cells)

    return step


def main() -> None:
    library, rows = HtmCore(), read_rows(sys.argv[1])
    raw, _ = timed(pipeline(library, rows), rows)
    whole, _ = timed(whole_pipeline(library, rows), list(enumerate(rows)))
    print(1e6 / raw, 1e6 / whole)


if __name__ == "__main__":
    main()
