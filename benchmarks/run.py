"""Run the main benchmarks. Those whose data or peer is not given are skipped, or run without the peer.

python benchmarks/run.py [--data FOLDER] [--sdb4 SDB4_CLI] [--htm-core PYTHON] [--drain3 PYTHON] [NAME ...]

docs/benchmarks.md says what FOLDER holds.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import compile_semdb


def jobs(
    data: Path | None, sdb4: str | None, htm_core: str | None, drain3: str | None, scratch: str
) -> list[list[object]]:
    """Each job is a script's name and its arguments. One that holds None lacks something that it needs."""

    def found(pattern: str) -> list[Path]:
        return sorted(data.glob(pattern)) if data else []

    nab = data and data / "nab"
    taxi = nab and nab / "realKnownCause" / "nyc_taxi.csv"
    loghub = data / "loghub" if data and (data / "loghub").is_dir() else None
    return [
        ["language", *(["--peer", sdb4] if sdb4 else [])],
        ["language", "--scale", 10],
        ["language", "--scale", 100, "recursion", *(["--peer", sdb4] if sdb4 else [])],
        ["queries"],
        ["joins", *([data / "facts" / "wn18rr" / "train.txt"] if data else [])],
        ["operators"],
        ["learner"],
        ["learner", *(sorted((data / "texts").glob("*.txt")) if data and (data / "texts").is_dir() else [None])],
        ["prediction", *(["--data", data / "sequences"] if data else [])],
        ["flagging", *(["--data", data / "sequences"] if data else [])],
        ["log_templates", loghub, *(["--peer-python", drain3] if drain3 else [])],
        ["log_alerts", loghub],
        ["htm", taxi, htm_core],
        ["htm_quality", "--images", *found("images/*"), "--hourly", *found("hourly/*.csv")],
        ["htm_quality", "--series", *found("nab/realKnownCause/*.csv")],
        ["htm_endurance"],
        ["htm_endurance", "--noise", 1, "--steps", 200_000],
        ["htm_rules", taxi, *(["--sequences", data / "sequences"] if data else [])],
        ["streams", nab, "--ablation"],
        ["streams", nab, "--families", data and data / "streams", "--m4", data and data / "m4"],
        ["streams", nab, "--speed", *(["--peer-python", htm_core] if htm_core else [])],
        ["formats"],
        ["event_logs"],
        ["console"],
        ["interfaces"],
        ["views", scratch],
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these scripts, such as language or htm")
    parser.add_argument("--data", type=Path, metavar="FOLDER", help="the public data, as docs/benchmarks.md lists it")
    parser.add_argument("--sdb4", metavar="SDB4_CLI", help="SemanticDB4's command-line program")
    parser.add_argument("--htm-core", metavar="PYTHON", help="a Python that can import htm.core")
    parser.add_argument("--drain3", metavar="PYTHON", help="a Python that can import drain3")
    args = parser.parse_args()
    compile_semdb()
    failed = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, *arguments in jobs(args.data, args.sdb4, args.htm_core, args.drain3, scratch):
            if args.names and name not in args.names:
                continue
            if None in arguments:
                print(f"\n== {name}: skipped, as it needs --data or a peer", flush=True)
                continue
            print("\n==", name, *arguments, flush=True)
            if subprocess.run(
                [sys.executable, Path(__file__).with_name(f"{name}.py"), *map(str, arguments)]
            ).returncode:
                failed.append(name)
    if failed:
        sys.exit(f"failed: {', '.join(map(str, failed))}")


if __name__ == "__main__":
    main()
