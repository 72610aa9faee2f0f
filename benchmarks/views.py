"""Time `semdb view` on large inputs, and the pages in Chromium, beside a plain plotly figure of every row.

python benchmarks/views.py FOLDER [--scale 1.0] [--only NAME]
"""

import argparse
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from measure import measure
from playwright.sync_api import sync_playwright
from tabulate import tabulate

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PLAIN_PLOTLY = """
import csv, sys, plotly.graph_objects as go
times, *columns = zip(*((r["timestamp"], r["value"], r["forecast"], r["anomaly_score"])
                        for r in csv.DictReader(open(sys.argv[1]))))
go.Figure([go.Scatter(x=times, y=[float(c) for c in cells]) for cells in columns]).write_html(sys.argv[2])
"""
ZOOM = "Plotly.relayout(document.querySelector('.js-plotly-plot'), {'xaxis.range': ['2020-01-10', '2020-01-20']})"


def write_inputs(folder, count):
    random = np.random.default_rng(0)
    ends = (random.zipf(1.3, count) + random.integers(0, 9, count)) % (count // 4)
    rules = (f"op-{i % 4} |item {i // 4}> => {1 + i % 7}|item {end}>\n" for i, end in enumerate(ends.tolist()))
    (folder / "rules.sw").write_text("".join(rules))
    lines = (random.zipf(1.4, (count // 20, 20)) % 5000).tolist()
    (folder / "lines.txt").write_text("".join(" ".join(f"w{word}" for word in line) + "\n" for line in lines))
    wave = 100 + 30 * np.sin(np.arange(count) * np.pi / 720)
    spikes = random.random(count) < 2e-5
    values = (wave + random.normal(0, 3, count) + 80 * spikes).round(2).tolist()
    times = (np.datetime64("2020-01-01T00:00") + np.arange(count)).astype(str)
    scores = np.where(spikes, 0.9, random.random(count) ** 8 / 3).round(4).tolist()
    rows = zip(times, values, scores, np.where(spikes, "yes,too high", "no,"), wave.round(2).tolist(), strict=True)
    text = "".join(",".join(map(str, row)) + "\n" for row in rows)
    (folder / "results.csv").write_text(f"timestamp,value,anomaly_score,alarm,reason,forecast\n{text}")
    text = "".join(f"{time},{value}\n" for time, value in zip(times[: count // 10], values, strict=False))
    (folder / "raw.csv").write_text(f"timestamp,value\n{text}")


def browser_seconds(browser, page_file, action):
    """The CPU time of the page's own thread until it is drawn, and then for one action."""
    page = browser.new_page()
    page.set_default_timeout(300_000)
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def used():
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        return next(m["value"] for m in session.send("Performance.getMetrics")["metrics"] if m["name"] == "ThreadTime")

    page.goto(page_file.resolve().as_uri())
    page.wait_for_selector(".main-svg, #graph svg")
    opened = used()
    page.evaluate(f"async () => {{ await {action}; }}")
    acted = used() - opened
    page.close()
    return opened, acted


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write the inputs and the pages")
    parser.add_argument("--scale", type=float, default=1.0, help="1 is a million rules, tokens or rows")
    parser.add_argument("--only", action="append", help="run only this job; may repeat")
    arguments = parser.parse_args()
    folder = arguments.folder
    folder.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(1) as apart:  # a child's peak memory starts from its parent's
        apart.submit(write_inputs, folder, int(1_000_000 * arguments.scale)).result()
    view = [sys.executable, "-m", "semdb", "view"]
    jobs = {
        "small": ([*view, "family.sw", "-o"], "search('Rosa')"),
        "rules": ([*view, folder / "rules.sw", "-o"], "search('item 7')"),
        "sequences": ([*view, folder / "lines.txt", "-o"], "search('w7')"),
        "results": ([*view, folder / "results.csv", "-o"], ZOOM),
        "plain-plotly": ([sys.executable, "-c", PLAIN_PLOTLY, folder / "results.csv"], ZOOM),
        "raw-tenth": ([*view, folder / "raw.csv", "-o"], ZOOM),
        "htm-tune": ([*view, "--page", "htm", "-o"], "goTo(150)"),
        "htm-tenth": ([*view, folder / "raw.csv", "--page", "htm", "-o"], "goTo(150)"),
    }
    rows = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        for name in arguments.only or jobs:
            (command, action), page = jobs[name], folder / f"{name}.html"
            usage = measure([*map(str, command), str(page)])
            rows.append((name, *usage[:2], page.stat().st_size / 1e6, *browser_seconds(browser, page, action)))
    print(
        tabulate(rows, ["job", "write, s", "peak MB", "page MB", "open, s", "search, zoom or step, s"], floatfmt=".2f")
    )


if __name__ == "__main__":
    main()
