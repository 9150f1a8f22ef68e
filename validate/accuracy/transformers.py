#!/usr/bin/env python3
"""Sets published and measured runs of transformers beside their predictions, for docs/accuracy.md.

Fails when a figure is outside its limits in transformer-limits.csv. It writes into the current folder.
"""
import argparse
import csv
import json
import statistics
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reporting import HERE, Figures, Row, is_within_limits, read_rows

Result = dict[str, Any]  # of `fabricast run`

# Calls that meet on a link would otherwise take minutes. The shortcuts move these runs by far less than this bound.
TOLERANCE = "20%"
H100_TFLOPS = 989
GOOD_PICK = 1.1  # a layout may take this many times as long as the best
SHORTLIST = 5  # layouts that are simulated for each stage of ZeRO

PUBLISHED_PARAMETERS = {"llama-3.1-70b": 70.554e9, "qwen3-32b": 32.8e9, "mixtral-8x7b": 46.7e9,
                        "qwen3-235b-a22b": 235e9, "deepseek-v3": 671e9}
SHAPE = ["hidden", "layers", "heads", "ffn", "tied", "gated", "bias", "vocabulary", "sequence"]
LAYOUT = ["tensor_parallel", "pipeline_parallel", "micro_batch", "zero"]

# From its source.
NANOTRON_DESIGN = {"per_tensor": "true", "fused_loss": "false"}

# The four EFA devices of each GPU count as one NIC.
NANOTRON_PLATFORM = """version: 1
name: nanotron
nodes: {count: 64, ranks_per_node: 8, nics: 8, device: h100, internal: nvlink4}
network: {link: {preset: efa, bandwidth: 400Gb/s}}
library: nccl-2.21
"""


@dataclass
class Fabricast:
    program: Path

    def call(self, *arguments: str | Path) -> str:
        done = subprocess.run([self.program, *arguments], capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(done.stderr)
        return done.stdout

    def run(self, platform: str | Path, ranks: str, workload: dict[str, Any], *flags: str) -> list[Result]:
        scenario = {"platform": str(platform), "ranks": ranks, "workload": {"kind": "training", **workload}}
        Path("transformer.yaml").write_text(json.dumps(scenario))
        results: list[Result] = json.loads(self.call("run", "transformer.yaml", "--format", "json", *flags))["results"]
        return results

    def predict(self, platform: str | Path, runs: Path) -> list[Row]:
        return list(csv.DictReader(self.call("validate", runs, "--platform", platform, "--verdicts", "false",
                                             "--tolerance", TOLERANCE, "--format", "csv").splitlines()))


def write_rows(path: Path, rows: list[Row]) -> Path:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def summarize(label: str, points: list[Row]) -> Figures:
    errors = [100 * float(point["error"]) for point in points]
    median = statistics.median(abs(error) for error in errors)
    inside = sum(point["within_range"] == "true" for point in points)
    print(f"{label:18} {len(points):3} runs: median error {median:.1f}%, worst {max(errors, key=abs):+.0f}%, "
          f"{inside} inside their range")
    return {f"{label}: median": median}


def compare_step(label: str, result: Result, measured_s: float) -> float:
    error = 100 * (result["time_s"] / measured_s - 1)
    print(f"  {label:20} {result['layout']:32} {measured_s:6.2f} s, predicted {result['time_s']:6.2f} "
          f"({result['range_low_s']:.1f} to {result['range_high_s']:.1f}) {error:+4.0f}%, "
          f"{result['memory_bytes'] / 2**30:.0f} GiB{'' if result['fits_memory'] else ', does not fit'}")
    return abs(float(error))


def parameters(fabricast: Fabricast, folder: Path) -> Figures:
    errors = []
    for name, published in PUBLISHED_PARAMETERS.items():
        model = {"model": str(folder / name / "config.json"), "sequence": 64, "batch": 1}
        errors.append(100 * abs(fabricast.run("ideal", "1", model)[0]["model_parameters"] / published - 1))
    print(f"Parameters of {len(errors)} configurations: at most {max(errors):.2f}% from the published counts")
    return {"parameters: worst": max(errors)}


def llama(fabricast: Fabricast) -> Figures:
    print("Llama 3 405B, from presets:")
    errors: dict[str, list[float]] = defaultdict(list)
    fitting: dict[str, int] = defaultdict(int)
    for row in read_rows(HERE / "llama3-405b.csv"):
        platform, ranks, tflops, rate = (row.pop(key) for key in ["platform", "ranks", "tflops", "tokens_per_gpu_s"])
        room = ["--set", f"nodes.count={int(ranks) // 8}"] if platform == "h100-ndr" else []
        result = fabricast.run(platform, ranks, {"model": "llama3-405b", "zero": 1, "sequence_parallel": True, **row},
                               "--tolerance", TOLERANCE, *room)[0]
        measured_s = (result["at_peak_s"] * H100_TFLOPS / float(tflops) if tflops else
                      int(row["global_batch"]) * int(row["sequence"]) / int(ranks) / float(rate))
        errors[row["precision"]].append(compare_step(f"{platform} {row['precision']}", result, measured_s))
        fitting[row["precision"]] += result["fits_memory"]
    return {"llama bf16: worst": max(errors["bf16"]), "llama bf16: fit": fitting["bf16"]}


def qwen(fabricast: Fabricast, folder: Path) -> Figures:
    """By the source, the run with 32 stages used the plain all-to-all, and the others DeepEP."""
    print("Qwen3-235B-A22B, from presets:")
    errors, fitting = [], 0
    for row in read_rows(folder / "test.csv") + read_rows(folder / "refused.csv"):
        keys = [*LAYOUT, "global_batch", "interleave", "expert_parallel", "sequence_parallel", "recompute"]
        dispatch = "alltoall" if row["pipeline_parallel"] == "32" else "deepep"
        workload = {"model": "qwen3-235b-a22b", "dispatch": dispatch, **{key: row[key] for key in keys}}
        result = fabricast.run(folder / "platform.yaml", row["ranks"], workload, "--tolerance", TOLERANCE)[0]
        errors.append(compare_step(dispatch, result, float(row["time_s"])))
        fitting += result["fits_memory"]
    print(f"  median error {statistics.median(errors):.1f}%")
    return {"qwen3: median": statistics.median(errors), "qwen3: fit": fitting}


def picked_slowdown(fabricast: Fabricast, runs: list[Row]) -> float:
    """How much slower than the best of these runs the one is that the search ranks first among them."""
    measured = {tuple(run[key] for key in LAYOUT): float(run["tokens_per_s"]) for run in runs}
    workload = {"model": {key: runs[0][key] for key in SHAPE}, "layouts": SHORTLIST, "context_parallel": 1,
                "interleave": 1, "recompute": "none", "gradient_precision": "fp32",
                "global_batch": runs[0]["global_batch"], **NANOTRON_DESIGN}
    found = fabricast.run("nanotron-fitted.yaml", runs[0]["ranks"], workload, "--vary", "zero=0,1")
    for result in sorted(found, key=lambda one: float(one["time_s"])):
        rate = measured.get(tuple(str(result[key]) for key in LAYOUT))
        if rate:
            return max(measured.values()) / rate
    return float("inf")


def nanotron_runs(path: Path) -> list[Row]:
    return [row | NANOTRON_DESIGN for row in read_rows(path)]


def nanotron(fabricast: Fabricast, folder: Path) -> Figures:
    runs = nanotron_runs(folder / "all.csv")
    Path("nanotron.yaml").write_text(NANOTRON_PLATFORM)
    one_node = write_rows(Path("nanotron-fit.csv"), [run for run in runs if run["nodes"] == "1"])
    fabricast.call("calibrate", one_node, "--platform", "nanotron.yaml", "-o", "nanotron-fitted.yaml")
    figures: Figures = {}
    for label, name in ("nanotron best", "test-best.csv"), ("nanotron random", "test.csv"):
        chosen = write_rows(Path(f"nanotron-{name}"), nanotron_runs(folder / name))
        figures |= summarize(label, fabricast.predict("nanotron-fitted.yaml", chosen))
    cases = defaultdict(list)
    for run in runs:
        if run["nodes"] != "1":
            cases[int(run["nodes"]), int(run["hidden"])].append(run)
    slowdowns = {case: picked_slowdown(fabricast, own) for case, own in sorted(cases.items())}
    missed = [f"{hidden} on {nodes} nodes ({slowdown:.2f})" for (nodes, hidden), slowdown in slowdowns.items()
              if slowdown > GOOD_PICK]
    print(f"nanotron: the layout predicted fastest is within {GOOD_PICK - 1:.0%} of the best in "
          f"{len(cases) - len(missed)} of {len(cases)} cases; not for the hidden size", ", ".join(missed))
    return figures | {"nanotron: good picks": len(cases) - len(missed)}


def token_flops(run: Row) -> float:
    """Of a forward pass, and again for each layer that is recomputed."""
    hidden = float(run["hidden"])
    layers = float(run["layers"]) * (24 * hidden + 2 * float(run["sequence"])) * hidden
    return layers * (4 / 3 if run["recompute"] == "full" else 1) + 2 * hidden * float(run["vocabulary"])


def mpt(fabricast: Fabricast, folder: Path) -> Figures:
    """Perfect scaling gives each GPU the arithmetic rate that the nearest model reached on one node."""
    fabricast.call("calibrate", folder / "fit.csv", "--platform", folder / "platform.yaml", "-o", "mpt-fitted.yaml")
    points = fabricast.predict("mpt-fitted.yaml", folder / "test.csv")
    figures = summarize("mpt", points)
    fitted, errors = read_rows(folder / "fit.csv"), defaultdict(list)
    for run, point in zip(read_rows(folder / "test.csv"), points):
        nearest = min(fitted, key=lambda one: abs(int(one["hidden"]) - int(run["hidden"])))
        scaled = (float(nearest["tokens_per_s"]) * token_flops(nearest) / token_flops(run) *
                  int(run["ranks"]) / int(nearest["ranks"]))
        pair = 100 * abs(float(point["error"])), 100 * abs(float(run["tokens_per_s"]) / scaled - 1)
        for label in ["all runs"] + ["the fitted models"] * (nearest["hidden"] == run["hidden"]):
            errors[label].append(pair)
    for label, pairs in errors.items():
        own, perfect = zip(*pairs)
        print(f"  {label} ({len(pairs)}): median {statistics.median(own):.1f}% and mean {statistics.mean(own):.1f}%; "
              f"perfect scaling {statistics.median(perfect):.1f}% and {statistics.mean(perfect):.1f}%")
    return figures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fabricast", type=Path)
    parser.add_argument("measured", type=Path, help="the folder of the measurements, beside that of the samples")
    arguments = parser.parse_args()
    fabricast, measured = Fabricast(arguments.fabricast.resolve()), arguments.measured.resolve()
    print("\nTransformers: the error is that of the time of a step.")
    figures = llama(fabricast)
    for folder, compare in [(measured.parent / "samples/huggingface-config", parameters),
                            (measured / "qwen3-moe-h100", qwen), (measured / "nanotron-h100-efa", nanotron),
                            (measured / "mpt-a100-fsdp", mpt)]:
        if folder.is_dir():
            figures |= compare(fabricast, folder)
        else:
            print(f"{folder} is not there, so it is not checked.")
    return 0 if is_within_limits(figures, "transformer-limits.csv") else 1


if __name__ == "__main__":
    sys.exit(main())
