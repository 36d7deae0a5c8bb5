"""Fuzz the parsers with atheris. An input that crashes or hangs one is saved as a file."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

_DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
_INSTRUMENTED = ["dream_client", "matching", "papers", "registry", "scores", "notifications"]


def fuzz(name: str, data: Path, seconds: int, seed: int) -> None:
    """libFuzzer ends the process."""
    import atheris

    with atheris.instrument_imports(include=_INSTRUMENTED):
        from benchmarks.fuzz.targets import TARGETS

    corpus = Path(tempfile.mkdtemp())
    for number, content in enumerate(TARGETS[name].seeds(data)):
        (corpus / str(number)).write_bytes(content)
    flags = f"-max_total_time={seconds} -seed={seed} -max_len=8000 -timeout=20"
    atheris.Setup(
        ["fuzz", *flags.split(), f"-artifact_prefix={name}-", str(corpus)], TARGETS[name].attempt
    )
    atheris.Fuzz()


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", help="all, unless some are named")
    parser.add_argument("--seconds", type=int, default=30, help="for each target")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--data", type=Path, default=_DATA)
    parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.here:
        fuzz(options.targets[0], options.data, options.seconds, options.seed)

    from benchmarks.fuzz.targets import TARGETS

    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"there is no target {min(unknown)}; choose from {', '.join(TARGETS)}")
    failed = False
    for name in options.targets or TARGETS:
        flags = [f"--{flag}={getattr(options, flag)}" for flag in ("seconds", "seed", "data")]
        with tempfile.TemporaryDirectory() as scratch:
            done = subprocess.run(
                [sys.executable, "-m", "benchmarks.fuzz", name, "--here", *flags],
                env=os.environ | {"TMPDIR": scratch},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
        output = done.stdout.decode(errors="replace")
        runs = re.search(r"^Done (\d+) runs", output, re.MULTILINE)
        print(
            f"{name}: {int(runs[1]):,} inputs, no fault" if runs else f"{name}:\n{output[-3000:]}"
        )
        failed |= not runs
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
