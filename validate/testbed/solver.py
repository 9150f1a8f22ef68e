#!/usr/bin/env python3
"""Runs docs/examples/solver.c on the testbed's trees and under `fabricast mpirun`, and prints both times.

It needs root, Open MPI, smpicc and an otherwise idle machine.
"""
import argparse
import os
import re
import statistics
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parents[1] / "docs" / "examples" / "solver.c"
RANKS, ITERATIONS, RUNS = 16, 10, 3
TAPERS = [1, 2, 4]
GRIDS = [(32, 32, 512), (32, 32, 2048), (16, 64, 2048)]  # the faces of the first are eager messages


def solving_times_s(command: list[str | Path]) -> list[float]:
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True).stdout
    return [float(time) for time in re.findall(r"^residual .* in ([\d.]+) s$", output, re.MULTILINE)]


def compare(fabricast: Path, work: Path, taper: int, grid: tuple[int, int, int]) -> float:
    """Prints one row, and returns its error."""
    tree = f"--set=network.topology={{kind: fat-tree, leaf_size: 4, oversubscription: {taper}}}"
    numbers = [str(number) for number in (*grid, ITERATIONS)]
    real: list[str | Path] = [HERE / "testbed.py", "testbed", tree, "--fabricast", fabricast, "--", "mpirun", "-np",
                              str(RANKS), "-x", f"LD_PRELOAD={work / 'idle.so'}", work / "real", *numbers]
    measured_s = statistics.median(solving_times_s(real)[0] for _ in range(RUNS))

    def predict_s(compute_scale: float) -> float:
        return solving_times_s([fabricast, "mpirun", "--platform=testbed", tree, "-np", str(RANKS),
                                f"--compute-scale={compute_scale}", work / "simulated", *numbers])[0]

    # The hosts compute at the same time, and share this machine's cores.
    predicted_s = predict_s(max(RANKS / len(os.sched_getaffinity(0)), 1))
    error = predicted_s / measured_s - 1
    print(f"{taper}:1 {' x '.join(map(str, grid)):>18} {measured_s:9.3f} s {predicted_s:9.3f} s {error:+7.1%} "
          f"{predict_s(1) / measured_s - 1:+24.1%}", flush=True)
    return error


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fabricast", type=Path, help="the program")
    fabricast = parser.parse_args().fabricast.resolve()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        subprocess.run(["mpicc", "-O2", SOURCE, "-o", work / "real", "-lm"], check=True)
        subprocess.run(["smpicc", "-O2", SOURCE, "-o", work / "simulated"], check=True)
        subprocess.run(["mpicc", "-O2", "-D_GNU_SOURCE", "-shared", "-fPIC", HERE / "jobs" / "idle.c", "-o",
                        work / "idle.so"], check=True)
        print(f"taper {'grid':>16} {'measured':>11} {'predicted':>11} {'error':>7} with a core for each host")
        errors = [compare(fabricast, work, taper, grid) for taper in TAPERS for grid in GRIDS]
    median = statistics.median([abs(error) for error in errors])
    print(f"The median error is {median:.1%}, and the worst {max(errors, key=abs):+.1%}.")


if __name__ == "__main__":
    main()
