#!/usr/bin/env python3
"""Checks and times gswam's CUDA backend on this machine's GPU. Run it from a bundle that `make gpu-bundle` made."""

import argparse
import json
import math
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BUNDLE = Path(__file__).resolve().parent
DRIVE = BUNDLE / "drive.mcap"
SANITIZER_TOOLS = ["memcheck", "racecheck", "initcheck", "synccheck"]
# Between them these run every kernel, down every branch that depends on a size.
SANITIZED_TESTS = "PassesItsCheck|ManyCameras|EveryLength|Backward|Fit|SearchEquals"


@dataclass
class Finding:
    """One target, beside what was measured."""

    what: str
    target: str
    measured: str
    met: bool


def at_least(what: str, value: float, least: float, unit: str) -> Finding:
    return Finding(what, f"at least {least:g}{unit}", f"{value:.2f}{unit}", value >= least)


def at_most(what: str, value: float, most: float, unit: str = "") -> Finding:
    return Finding(what, f"at most {most:g}{unit}", f"{value:.2g}{unit}", value <= most)


def run(*command: object) -> str:
    """Returns what a command printed, having shown it. Raises if the command fails."""
    print("$", *command, flush=True)
    done = subprocess.run(
        [str(word) for word in command],
        env=os.environ | {"GSWAM_GPU": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    print(done.stdout, flush=True)
    done.check_returncode()
    return done.stdout


def tests(options: argparse.Namespace) -> Iterator[Finding]:
    for binary in sorted(BUNDLE.glob("*.test")):
        run(binary, "-test.v", "-test.bench=CUDA")
        yield Finding(binary.name, "passes", "passes", True)


def sanitizer(options: argparse.Namespace) -> Iterator[Finding]:
    for tool in SANITIZER_TOOLS:
        run(
            "compute-sanitizer",
            "--tool",
            tool,
            "--error-exitcode=1",
            BUNDLE / "cuda.test",
            "-test.run",
            SANITIZED_TESTS,
        )
        yield Finding(f"compute-sanitizer {tool}", "clean", "clean", True)


def replay(options: argparse.Namespace, verb: str, backend: str) -> tuple[Path, str]:
    """Replays the bundle's drive, or without one the generated street. Returns the output folder and the summary."""
    out = options.work / f"{verb}-{backend}"
    source: list[object] = [verb, DRIVE] if DRIVE.exists() else ["demo"]
    said = run(BUNDLE / "gswam", *source, "--frames", f"0:{options.frames}", "--backend", backend, "--out", out)
    if "the CPU does" in said:
        raise RuntimeError("the CPU took over from the GPU")
    return out, said


def pipeline(options: argparse.Namespace) -> Iterator[Finding]:
    def psnrs(backend: str) -> dict[str, float]:
        scores = json.loads((replay(options, "eval", backend)[0] / "metrics.json").read_text())["scores"]
        return {name: row["psnr"] for name, row in scores.items() if "psnr" in row}

    def rate(backend: str) -> float:
        return float(re.findall(r"([0-9.]+) frames/s", replay(options, "run", backend)[1])[0])

    gpu, cpu = psnrs("cuda"), psnrs("cpu")
    yield at_most("scores, from the CPU's", max(abs(gpu[name] - cpu[name]) for name in cpu), 0.2, " dB")
    if not DRIVE.exists():
        raise RuntimeError("timing the whole pipeline needs a recording: make the bundle with DRIVE")
    yield at_least(f"whole pipeline (CPU backend: {rate('cpu')} frames/s)", rate("cuda"), 60, " frames/s")


def beside_gsplat(options: argparse.Namespace) -> Iterator[Finding]:
    # gsplat and its small dependencies travel as wheels; it compiles itself on first use, for some minutes.
    packages = options.work / "python"
    if not packages.exists():
        for wheel in (BUNDLE / "wheels").glob("*.whl"):
            shutil.unpack_archive(wheel, packages, "zip")
    sys.path.insert(0, str(packages))
    os.environ.setdefault("MAX_JOBS", str(os.cpu_count()))
    import peer

    scenes = {"map": ["-map", replay(options, "run", "cpu")[0] / "map.gswam"]}
    scenes |= {f"street {n}": ["-splats", n] for n in options.splats}
    cases = []
    for name, scene in scenes.items():
        for size in options.sizes:
            width, height = map(int, size.split("x"))
            with tempfile.TemporaryDirectory(dir=options.work) as arrays:
                flags = ["-width", width, "-height", height, "-repeats", options.repeats, "-out", arrays]
                case = json.loads(run(BUNDLE / "measure", *scene, *flags).splitlines()[-1])
                case |= peer.measure(Path(arrays), width, height, case["intrinsics"], options.repeats)
            cases.append(case | {"scene": name.split()[0], "size": size})
    (options.out / "gsplat.md").write_text(table_of(cases))
    print(table_of(cases))

    ours, theirs = cases[0]["device"], cases[0]["peer_device"]
    yield Finding("the GPU", "gsplat's", ours, ours == theirs)
    for what, key, least in [("forward", "forward_s", 3.5), ("forward and backward", "both_s", 3)]:
        ratio = statistics.geometric_mean(case[f"peer_{key}"] / case[key] for case in cases)
        yield at_least(f"{what}, over gsplat's speed", ratio, least, "x")
    for whose, key, least_db in [("the CPU's", "cpu", 60), ("gsplat's", "peer", 50)]:
        yield at_least(f"images, beside {whose}", worst(cases, f"{key}_db", min), least_db, " dB")
        yield at_most(f"gradients, from {whose}", worst(cases, f"{key}_gradient_error", max), 1e-3)


def worst(cases: list[dict[str, Any]], key: str, pick: Callable[[list[float]], float]) -> float:
    values = [case[key] for case in cases]
    return math.nan if any(map(math.isnan, values)) else pick(values)


def markdown(rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]])


def table_of(cases: list[dict[str, Any]]) -> str:
    times = {
        "Forward": "forward_s",
        "gsplat forward": "peer_forward_s",
        "With backward": "both_s",
        "gsplat with backward": "peer_both_s",
        "Forward and download": "downloaded_s",
    }
    rows = [
        ["Scene", "Splats", "Image", *(f"{title}, ms" for title in times), "CPU, dB", "gsplat, dB", "Gradient errors"]
    ]
    for c in cases:
        milliseconds = [f"{1e3 * c[key]:.3f}" for key in times.values()]
        errors = f"{c['cpu_gradient_error']:.1e}, {c['peer_gradient_error']:.1e}"
        rows.append(
            [
                c["scene"],
                str(c["splats"]),
                c["size"],
                *milliseconds,
                f"{c['cpu_db']:.1f}",
                f"{c['peer_db']:.1f}",
                errors,
            ]
        )
    return f"On {cases[0]['device']}:\n\n{markdown(rows)}"


STEPS = {"tests": tests, "sanitizer": sanitizer, "pipeline": pipeline, "gsplat": beside_gsplat}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=list(STEPS), help="what to do")
    parser.add_argument("--out", type=Path, default=BUNDLE / "results", help="the folder for the tables")
    parser.add_argument("--work", type=Path, default=BUNDLE / "work", help="the folder for replays and gsplat")
    parser.add_argument(
        "--splats", type=int, nargs="+", default=[100_000, 500_000, 2_000_000, 6_000_000], help="streets"
    )
    parser.add_argument("--sizes", nargs="+", default=["1242x375", "1920x1080"], help="of the images")
    parser.add_argument("--repeats", type=int, default=50, help="how many times to take the median of")
    parser.add_argument("--frames", type=int, default=60, help="how many to replay")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    options.work.mkdir(parents=True, exist_ok=True)

    findings: list[Finding] = []
    for step in options.steps:
        # A step that breaks is a miss, and the others still run: time on a GPU may be hard to come by.
        try:
            for finding in STEPS[step](options):
                findings.append(finding)
        except Exception as error:
            traceback.print_exc()
            findings.append(Finding(step, "finishes", " ".join(str(error).split())[-200:], False))
    rows = [[f.what, f.target, f.measured, "met" if f.met else "MISSED"] for f in findings]
    summary = markdown([["Check", "Target", "Measured", "Verdict"], *rows])
    (options.out / f"{'-'.join(options.steps)}-targets.md").write_text(summary)
    print(summary)
    return 0 if all(f.met for f in findings) else 1


if __name__ == "__main__":
    sys.exit(main())
