import re
from pathlib import Path

import pytest

from dream_client.importers import read_path
from tests.client.importers.support import drafts, write

MANUAL = (Path(__file__).resolve().parents[3] / "docs" / "formats.md").read_text("utf-8")
EXAMPLES = re.findall(r"```(jsonl?|csv|markdown)\n(.*?)```", MANUAL, re.DOTALL)


@pytest.mark.parametrize(("suffix", "text"), EXAMPLES, ids=[suffix for suffix, _ in EXAMPLES])
def test_each_example_in_the_manual_imports_with_nothing_left_out(suffix, text, tmp_path):
    write(tmp_path / f"example.{suffix}", text)
    export = read_path(tmp_path)
    assert drafts(export)
    assert export.notes == []
