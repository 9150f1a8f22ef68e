#!/usr/bin/env python3
"""Replays the sample traces of PyTorch and Chakra, and checks the figures of docs/accuracy.md.

Usage: traces FABRICAST SAMPLES_FOLDER
"""
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

PLATFORM = ["--platform", "a100-hdr"]
MOST_ERRORS = {"step": 0.05, "collectives": 0.15}
MOST_REPLAY_ERROR = 0.005
MOST_SECONDS, MOST_MEGABYTES = 10, 300

# The samples that cannot be replayed as they are: a part of the refusal, and a way to replay them.
REFUSED: dict[str, tuple[str, str, list[str]]] = {
    "pytorch/sampled-128": ("one rank's file", "/rank0.json.gz", []),
    "chakra/old-no-header": ("give --ranks", "", ["--ranks", "8"]),
    "chakra/real-ddp-rank0": ("give --ranks", "", ["--ranks", "8"]),
}


def run(fabricast: str, arguments: list[str]) -> tuple[Any, str]:
    """Returns the command's JSON, or None if it failed, and its last message."""
    done = subprocess.run([fabricast, *arguments, *PLATFORM, "--format", "json"],
                          capture_output=True, text=True, check=False)
    return json.loads(done.stdout) if done.returncode == 0 else None, done.stderr.strip().split("\n")[-1]


def milliseconds(result: Any, key: str) -> str:
    return f"{1e3 * result[key]:.5g}" if key in result else "-"


def span(result: Any) -> str:
    return f"{milliseconds(result, 'range_low_s')} to {milliseconds(result, 'range_high_s')}"


def check_megatron(fabricast: str, samples: Path) -> list[str]:
    document, message = run(fabricast, ["validate", "--nodes", "1", str(samples / "pytorch/megatron-tp8-a100")])
    if not document:
        return [message]
    print(f"{'megatron-tp8-a100, ms':<24}{'recorded':>10}{'predicted':>11}{'80% range':>20}{'error':>8}{'target':>8}")
    points = {point["time"]: point for point in document["points"]}
    for name, most in MOST_ERRORS.items():
        point = points[name]
        print(f"{name:<24}{milliseconds(point, 'measured_s'):>10}{milliseconds(point, 'predicted_s'):>11}"
              f"{span(point):>20}{point['error']:>+8.1%}{most:>8.0%}")
    return [f"megatron-tp8-a100: the error of the {name} is above {most:.0%}"
            for name, most in MOST_ERRORS.items() if abs(points[name]["error"]) > most]


def check_sample(fabricast: str, folder: Path, name: str) -> list[str]:
    document, message = run(fabricast, ["run", "--replay", str(folder)])
    if not document:
        print(f"{name:<28}refused: {message.removeprefix(f'{folder}: ')}")
        if name not in REFUSED or REFUSED[name][0] not in message:
            return [f"{name} is refused"]
        _, file, flags = REFUSED[name]
        name = f"  {' '.join(flags) or file[1:]}"
        document, message = run(fabricast, ["run", "--replay", f"{folder}{file}", *flags])
    if not document:
        return [message]
    result = document["results"][0]
    figures = [milliseconds(result, key)
               for key in ("recorded_s", "recorded_replay_s", "time_s", "recorded_least_s", "collective_s")]
    print(f"{name:<28}{result['ranks']:>6}" + "".join(f"{figure:>12}" for figure in figures) + f"{span(result):>24}")
    is_off = "recorded_s" in result and abs(result["recorded_replay_s"] / result["recorded_s"] - 1) > MOST_REPLAY_ERROR
    return [f"{folder.name}: a replay with the recorded collectives misses the recorded step"] if is_off else []


def check_million_events(fabricast: str) -> list[str]:
    """The time depends on the machine and its load, so only the memory can fail."""
    with tempfile.NamedTemporaryFile(suffix=".json") as trace:
        generator = Path(__file__).resolve().parents[2] / "bench/profile.awk"
        subprocess.run(["awk", "-v", "events=1000000", "-f", generator], stdout=trace, check=True)
        began = time.monotonic()
        with subprocess.Popen([fabricast, "run", *PLATFORM, "--replay", trace.name],
                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as replay:
            _, status, usage = os.wait4(replay.pid, 0)
    megabytes = usage.ru_maxrss * 1024 / 1e6
    print(f"\nA trace of a million events: {time.monotonic() - began:.1f} s and {megabytes:.0f} MB; "
          f"the targets are {MOST_SECONDS} s and {MOST_MEGABYTES} MB")
    return ["a million events fail, or need too much memory"] if status or megabytes > MOST_MEGABYTES else []


def main() -> int:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    fabricast, samples = os.path.abspath(sys.argv[1]), Path(sys.argv[2])
    if not (samples / "pytorch").is_dir():
        print(f"Skipped the traces of GPU jobs: there is no folder {samples / 'pytorch'}")
        return 0
    failures = check_megatron(fabricast, samples)
    headings = ("recorded", "as recorded", "predicted", "least", "collectives")
    print(f"\n{'Each sample, ms':<28}{'ranks':>6}" + "".join(f"{one:>12}" for one in headings) + f"{'80% range':>24}")
    for folder in [*sorted(samples.glob("pytorch/*/")), *sorted(samples.glob("chakra/*/"))]:
        if folder.is_dir():
            failures += check_sample(fabricast, folder, str(folder.relative_to(samples)))
    failures += check_million_events(fabricast)
    for failure in failures:
        print(f"FAILED: {failure}", file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
