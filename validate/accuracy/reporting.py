"""What the scripts of this folder share: reading a table, and holding figures to their limits."""
import csv
from pathlib import Path

HERE = Path(__file__).resolve().parent

Row = dict[str, str]
Figures = dict[str, float]  # by their names in a file of limits


def read_rows(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        return list(csv.DictReader(line for line in file if not line.startswith("#")))


def is_within_limits(figures: Figures, limits: str) -> bool:
    outside = [row for row in read_rows(HERE / limits)
               if row["figure"] in figures and not float(row["least"]) <= figures[row["figure"]] <= float(row["most"])]
    for row in outside:
        print(f"{row['figure']}: {figures[row['figure']]:.3g} is not between {row['least']} and {row['most']}")
    return not outside
