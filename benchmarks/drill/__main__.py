"""Submit, match and deliver through seeded faults, then check that nothing was lost or repeated."""

import argparse
import random
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import httpx

from benchmarks.drill import checks
from benchmarks.drill.faults import Fault, faults
from benchmarks.drill.outside import Outside
from benchmarks.drill.traffic import Traffic
from benchmarks.homes import DATA, isolate, scratch_folder
from tests.live import LiveRegistry

# Seconds. One fault in three has no pause after it, so that they also meet a recovery.
_LASTS = (0.5, 4.0)
_PAUSES = (0, 2, 5)
_SUBSCRIBE = (
    "from notifications.subscribing import subscribe; from notifications.topics import topic_from; "
    "subscribe('reader@dream-registry.invalid', topic_from({}), 'all', False)"
)


def drill(count: int, seed: int, data: Path, patience: float, stack: ExitStack) -> list[str]:
    outside, chance = Outside(stack), random.Random(seed)
    registry = stack.enter_context(LiveRegistry(**outside.environment))
    token = registry.token("daemon")
    registry.manage("shell", "-c", _SUBSCRIBE)
    registry.serve()
    webhook = {"url": outside.receiver.url, "level": "all"}
    registry.post("webhooks", token, webhook).raise_for_status()
    traffic = Traffic(registry, outside, token, data, seed)
    traffic.start()
    try:
        made = _inflict(faults(registry, outside, chance), count, chance)
        told = len(outside.receiver.events)
    finally:
        traffic.stop()

    def wrong() -> list[str]:
        outside.mine()
        return (
            checks.of_dreams(registry, traffic)
            or checks.of_notices(registry, outside)
            or checks.of_the_log(registry, outside, traffic)
        )

    start = time.monotonic()
    problems = _until_none(lambda: [] if traffic.harvest() else ["the harvest fails"], patience)
    problems = problems or _until_none(wrong, patience)
    calls = outside.receiver.ids
    letters = [letter["Message-ID"] for letter in outside.mail.letters()]
    resends = len(calls) - len(set(calls)) + len(letters) - len(set(letters))
    print(", ".join(f"{name}: {times}" for name, times in sorted(made.items())))
    print(
        f"{len(traffic.acknowledged)} dreams acknowledged, after {traffic.resent} failed requests. "
        f"{len(checks.hits(registry))} hits, in {len(calls)} webhook calls ({told} during the "
        f"faults) and {len(letters)} mails; {resends} were resends. "
        f"The checks ended {time.monotonic() - start:.0f} s after the last fault."
    )
    if problems:
        print(registry.output[-20_000:], file=sys.stderr)
    return traffic.problems + problems


def _inflict(kinds: dict[str, Fault], count: int, chance: random.Random) -> Counter[str]:
    made: Counter[str] = Counter()
    for number in range(1, count + 1):
        name = chance.choice(sorted(kinds))
        print(f"{number} of {count}: {name}", file=sys.stderr)
        with kinds[name]():
            time.sleep(chance.uniform(*_LASTS))
        time.sleep(chance.choice(_PAUSES))
        made[name] += 1
    return made


def _until_none(check: Callable[[], list[str]], seconds: float) -> list[str]:
    deadline = time.monotonic() + seconds
    while True:
        try:
            problems = check()
        except httpx.HTTPError as error:
            problems = [f"the registry does not answer: {error}"]
        if not problems or time.monotonic() > deadline:
            return problems
        print(f"Waiting on {len(problems)}, such as: {problems[0][:200]}", file=sys.stderr)
        time.sleep(10)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.drill", description=__doc__)
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--patience", type=float, default=1200, help="seconds to recover in")
    parser.add_argument("--data", type=Path, default=DATA)
    options = parser.parse_args()
    if not (options.data / "arxiv" / "vectors").is_dir():
        parser.error(f"the real test data is not at {options.data}; name its folder with --data")
    with ExitStack() as stack:
        isolate(stack.enter_context(scratch_folder()))
        problems = drill(options.faults, options.seed, options.data, options.patience, stack)
    print("\n".join(problems) or "Nothing was lost or repeated, and nothing needed a hand.")
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
