#!/usr/bin/env python3
"""Sets measurements of congested fabrics beside the predictions of both flow controls, for docs/accuracy.md.

Fails when a figure is outside its limits in congestion-limits.csv. It runs in the work folder of `run`, and reads
converted/leonardo and leonardo-fitted.yaml there.
"""
import argparse
import json
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reporting import Figures, is_within_limits, read_rows

FLOW_CONTROLS = ["fair", "lossless"]
ALLOWANCE = 0.05  # for the noise of a measurement, at each end of a bracket
SEEDS = 250  # the testbed's medians are of as many transfers
MOST_ADAPTIVE_NODES = 512  # larger jobs take too long to simulate under adaptive routing

Result = dict[str, Any]  # of `fabricast run`


@dataclass
class Point:
    label: str
    measured: float
    fair: float
    lossless: float

    @property
    def is_bracketed(self) -> bool:
        low, high = sorted([self.fair, self.lossless])
        return low * (1 - ALLOWANCE) <= self.measured <= high * (1 + ALLOWANCE)

    @property
    def factor(self) -> float:
        return max(self.fair, self.lossless) / min(self.fair, self.lossless)

    def cells(self) -> str:
        return f"{self.fair:9.2f} {self.lossless:9.2f} {'yes' if self.is_bracketed else 'no':>9}"


@dataclass
class Call:
    """One measured collective on Leonardo, with one rank a node."""
    collective: str
    algorithm: str
    nodes: int
    size_bytes: int  # as MPI counts it
    time_ms: float


def simulate(fabricast: Path, *flags: object) -> list[Result]:
    command = [str(word) for word in (fabricast, "run", "--format", "json", *flags)]
    finished = subprocess.run(command, capture_output=True, text=True)
    if finished.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{finished.stderr}")
    results: list[Result] = json.loads(finished.stdout)["results"]
    return results


def simulate_both(fabricast: Path, *flags: object) -> list[list[Result]]:
    """The results under each of FLOW_CONTROLS."""
    results = simulate(fabricast, "--vary", f"network.flow_control={','.join(FLOW_CONTROLS)}", *flags)
    return [[result for result in results if result["parameters"]["network.flow_control"] == name]
            for name in FLOW_CONTROLS]


def summarize(name: str, points: list[Point]) -> Figures:
    bracketed = sum(point.is_bracketed for point in points)
    fair = 100 * statistics.median(abs(point.fair / point.measured - 1) for point in points)
    lossless = 100 * statistics.median(abs(point.lossless / point.measured - 1) for point in points)
    factors = [point.factor for point in points]
    print(f"{name}: {bracketed} of {len(points)} bracketed ({bracketed / len(points):.0%}), by a median factor of "
          f"{statistics.median(factors):.2f} and at most {max(factors):.2f}; "
          f"median error {fair:.1f}% fair, {lossless:.1f}% lossless")
    return {f"{name}: bracketed": bracketed, f"{name}: fair median": fair, f"{name}: lossless median": lossless}


def report(name: str, title: str, points: list[Point]) -> Figures:
    print(f"\n{title:58} {'measured':>9} {'fair':>9} {'lossless':>9} {'bracketed':>9}")
    for point in points:
        print(f"{point.label:58} {point.measured:9.2f} {point.cells()}")
    return summarize(name, points)


def testbed_rates_gbps(fabricast: Path, folder: Path, schedule: str, rank: int, size_bytes: float) -> list[list[float]]:
    """For each flow control and seed, the throughput of a rank whose only work is one message of this size."""
    seeds = ",".join(str(seed) for seed in range(1, SEEDS + 1))
    answers = simulate_both(fabricast, "--platform", folder / "platform.yaml", "--replay", folder / schedule,
                            "--vary", f"seed={seeds}")
    return [[8e-9 * size_bytes / result["rank_time_s"][rank] for result in results] for results in answers]


def dcqcn_testbed(fabricast: Path, folder: Path) -> Figures:
    measured = {row["schedule"]: float(row["measured_gbps"]) for row in read_rows(folder / "figures.csv")}
    near = testbed_rates_gbps(fabricast, folder, "unfairness.goal", rank=12, size_bytes=4e6)
    beside_four, beside_six = (
        [statistics.median(rates) for rates in testbed_rates_gbps(fabricast, folder, name, rank=5, size_bytes=250e6)]
        for name in ("victim-0.goal", "victim-2.goal"))
    figures = report("PFC alone", "Microsoft's testbed with PFC alone, Gb/s", [
        Point("the nearest of four senders, greatest", measured["unfairness.goal"], *(max(rates) for rates in near)),
        Point("the victim of four senders, median", measured["victim-0.goal"], *beside_four),
        Point("the victim of six senders, median", measured["victim-2.goal"], *beside_six)])
    # With DCQCN the paper's text gives no figures. It says that the four senders share the 40 Gb/s equally,
    # and that two more senders cost the victim nothing.
    return figures | report("DCQCN", "The same with DCQCN, from the paper's words", [
        Point("the nearest of four senders, median, Gb/s", 40 / 4,
              *(statistics.median(rates) for rates in near)),
        Point("the victim's throughput beside six senders over four", 1,
              *(six / four for six, four in zip(beside_six, beside_four)))])


def victim_times_s(fabricast: Path, platform: Path, aggressor: str, nodes: int) -> list[float]:
    """For each flow control, the finish of the victim, which has the first half of the ranks."""
    # The platform's own rate was chosen from one of these runs, so the link's nominal rate replaces it.
    answers = simulate_both(fabricast, "--platform", platform, "--set", "network.link=hdr",
                            "--replay", platform.with_name(f"{platform.stem}-{aggressor}.goal"))
    return [max(result["rank_time_s"][:nodes // 2]) for [result] in answers]


def victim_and_aggressor(fabricast: Path, folder: Path) -> Figures:
    """Only Leonardo's runs have platforms and schedules, and those are for 16 MiB."""
    measured_us = {(row["victim"], int(row["nodes"]), row["aggressor"]): float(row["median_us"])
                   for row in read_rows(folder / "times.csv")
                   if row["system"] == "leonardo" and int(row["size_bytes"]) == 16 << 20}
    points = []
    for victim, nodes, aggressor in sorted(measured_us):
        platform = folder / "fabricast" / f"leonardo-{victim}-{nodes}.yaml"
        if aggressor != "incast" or not platform.exists():
            continue
        quiet_s, congested_s = (victim_times_s(fabricast, platform, name, nodes) for name in ("quiet", "incast"))
        points.append(Point(f"{victim}, {nodes} nodes with the aggressor's",
                            measured_us[victim, nodes, "incast"] / measured_us[victim, nodes, "none"],
                            *(congested / quiet for congested, quiet in zip(congested_s, quiet_s))))
    return report("incast", "Leonardo, slowdown of 16 MiB beside an incast", points)


def summarized_calls(path: Path) -> list[Call]:
    """Open MPI's forced algorithms in one of PICO's summaries, which count all the blocks of an allgather."""
    calls = []
    for row in read_rows(path):
        collective, nodes = row["collective_type"].lower(), int(row["nnodes"])
        algorithm, _, library = row["algo_name"].rpartition("_")
        if library == "ompi" and algorithm != "default":
            size_bytes = int(row["buffer_size"]) // (nodes if collective == "allgather" else 1)
            calls.append(Call(collective, algorithm, nodes, size_bytes, float(row["median"]) / 1e6))
    return calls


def largest_calls(runs: Path) -> list[Call]:
    """Each algorithm's largest size, in each job of one rank a node but the one of four nodes that was fitted on."""
    calls = [Call(row["collective"], row["algorithm"], int(row["nodes"]), int(row["bytes"]),
                  float(row["time_us"]) / 1e3)
             for path in Path("converted/leonardo").glob("*.csv") if path.stem != "n4-allgather"
             for row in read_rows(path)]
    for nodes in 512, 1024, 2048:
        calls += summarized_calls(runs / f"n{nodes}-summary" / "aggregated_results_summary.csv")
    largest = {(call.nodes, call.collective, call.algorithm): call
               for call in sorted(calls, key=lambda call: call.size_bytes)}
    return [largest[key] for key in sorted(largest)]


def write_host_file(runs: Path, placements: Path, nodes: int) -> None:
    names = {row["node"]: row["fabricast_node"] for row in read_rows(placements / "nodes.csv")}
    [allocation] = runs.glob(f"n{nodes}-*/alloc*.csv")
    hosts = [names[row["allocation"].partition(".")[0]] for row in read_rows(allocation)]
    Path(f"leonardo-hosts-{nodes}.txt").write_text("\n".join(hosts) + "\n")


def predict_call(fabricast: Path, call: Call) -> tuple[float, dict[str, Point]]:
    """The milliseconds on one switch, and a point for each routing of the real topology."""
    label = f"{call.nodes} {call.collective} {call.algorithm}"
    flags = ["--collective", call.collective, "--algorithm", call.algorithm, "--size", call.size_bytes,
             "--datatype", "int32", "--method", "barrier", "--ranks", call.nodes, "--jobs", 1]
    [one_switch] = simulate(fabricast, "--platform", "leonardo-fitted.yaml", "--set", f"nodes.count={call.nodes}",
                            *flags)
    points = {}
    for routing in ["static", "adaptive"] if call.nodes <= MOST_ADAPTIVE_NODES else ["static"]:
        answers = simulate_both(fabricast, "--platform", "leonardo-topology.yaml",
                                "--placement", f"leonardo-hosts-{call.nodes}.txt",
                                "--set", f"network.routing={routing}", *flags)
        points[routing] = Point(label, call.time_ms, *(1e3 * result["time_s"] for [result] in answers))
    return 1e3 * one_switch["time_s"], points


def leonardo_placements(fabricast: Path, placements: Path) -> Figures:
    runs = placements.with_name("leonardo")
    calls = largest_calls(runs)
    for nodes in {call.nodes for call in calls}:
        write_host_file(runs, placements, nodes)
    with ThreadPoolExecutor(2) as pool:
        rows = list(pool.map(lambda call: predict_call(fabricast, call), calls))

    both = f"{'fair':>9} {'lossless':>9} {'bracketed':>9}"
    print(f"\n{'Leonardo on its topology, ms':54} {'static routes':>29} {'adaptive routes':>29}")
    print(f"{'nodes, collective, algorithm':34} {'measured':>9} {'1 switch':>9} {both} {both}")
    for one_switch_ms, points in rows:
        print(f"{points['static'].label:34} {points['static'].measured:9.2f} {one_switch_ms:9.2f}",
              *(point.cells() for point in points.values()))
    figures: Figures = {}
    for routing in "static", "adaptive":
        routed = [(one_switch_ms, points[routing]) for one_switch_ms, points in rows if routing in points]
        figures |= summarize(f"{routing} routes", [point for _, point in routed])
        error = statistics.median(abs(one_switch_ms / point.measured - 1) for one_switch_ms, point in routed)
        print(f"  the same points on one switch: median error {error:.1%}")
    return figures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fabricast", type=Path)
    parser.add_argument("measured", type=Path, help="the folder of the measurements")
    arguments = parser.parse_args()
    print(f"\nCongestion: a measurement is bracketed if it lies between the fair and the lossless prediction, "
          f"or within {ALLOWANCE:.0%} of one.")
    figures: Figures = {}
    for name, compare in [("dcqcn-testbed", dcqcn_testbed), ("crab-victim-aggressor", victim_and_aggressor),
                          ("leonardo-placements", leonardo_placements)]:
        folder = arguments.measured / name
        if folder.is_dir():
            figures |= compare(arguments.fabricast.resolve(), folder)
        else:
            print(f"{name} is not checked: its measurements are not in {arguments.measured}.")
    return 0 if is_within_limits(figures, "congestion-limits.csv") else 1


if __name__ == "__main__":
    sys.exit(main())
