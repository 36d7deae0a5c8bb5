"""Rebuild the matcher's word table: `python -m benchmarks.count_words CORPUS_DIR`.

Run it after any change to stemming. The table is part of the matcher's protocol.
"""

import argparse
import gzip
import json
from collections import Counter
from pathlib import Path

from matching.engine.texts import Article
from matching.engine.words import FREQUENCIES, LEAST_COUNT, content_words


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of Kaggle-shaped *.jsonl.gz files")
    counts: Counter[str] = Counter()
    for path in sorted(parser.parse_args().corpus.glob("*.jsonl.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            for paper in map(json.loads, lines):
                text = Article(paper["title"], paper["abstract"]).text
                # The row "*" counts the abstracts themselves.
                counts.update({"*", *(term for term, _ in content_words(text))})
    if counts["*"] <= LEAST_COUNT:
        parser.error("that folder holds too few papers")
    rows = [f"{term}\t{count}\n" for term, count in sorted(counts.items()) if count > LEAST_COUNT]
    FREQUENCIES.write_text("".join(rows), encoding="utf-8")
    print(f"{len(rows) - 1} stems from {counts['*']} abstracts")


if __name__ == "__main__":
    main()
