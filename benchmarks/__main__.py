"""Measure each target beside its baseline, and print the table of docs/performance.md."""

import argparse
import importlib
import sys
from contextlib import ExitStack
from pathlib import Path

from benchmarks.homes import DATA, filled_home, isolate, scratch_folder
from benchmarks.rows import Row, table

# Each is a module with `measure(homes) -> list[Row]`. The homes come smallest first.
PARTS = ("matching_rows", "log", "serving")
SIZES = (10_000, 100_000)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only the smaller size")
    parser.add_argument("--only", action="append", choices=PARTS, help="only this part")
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--keep", type=Path, help="keep the filled registries here, to use again")
    options = parser.parse_args()
    if not (options.data / "arxiv" / "vectors").is_dir():
        parser.error(f"the real test data is not at {options.data}; name its folder with --data")
    with ExitStack() as stack:
        scratch = options.keep or stack.enter_context(scratch_folder())
        isolate(scratch.resolve())
        sizes = SIZES[:1] if options.quick else SIZES
        homes = [filled_home(scratch.resolve(), size, options.data.resolve()) for size in sizes]
        rows: list[Row] = []
        for part in options.only or PARTS:
            print(f"Measuring {part}...", file=sys.stderr)
            rows += importlib.import_module(f"benchmarks.{part}").measure(homes)
    print(table(rows))
    return int(any(row.met is False for row in rows))


if __name__ == "__main__":
    sys.exit(main())
