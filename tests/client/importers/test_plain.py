import csv
import io
import json

import pytest
import yaml

from dream_client.content import DreamContent
from dream_client.importers import read_path
from tests.client.importers.support import drafts, dreams, keys, refusal, sent, write

EVERY_FIELD = {
    "title": "Café queues",
    "connection": 'Queues, like "tides", turn; so plan.',
    "mechanism": "Arrivals cluster.\n\nTwice a day.",
    "testable_implication": "Waits peak at $t_0$.",
    "generator": "example-large",
    "arm": "no",
    "control": True,
    "prompt_hash": "0123",
    "distance": 0.62,
    "band": "Q4",
    "claim_class": "unclassified",
    "public_sources": ["arXiv:2401.00001", "Tides, 2nd edition"],
    "parents": ["drmaaaaaaaaaaaaa", "drmbbbbbbbbbbbbb"],
    "corrects": "drmccccccccccccc",
    "claimed_date": "2026-02-01",
    "source": "example.org/ideas",
    "source_id": "007",
    "confidence": "0.7",
    "discard_reason": "One site only.",
    "expires": "2026-02-08",
}
DREAM = {"connection": "Queues are tidal."}
TABLE = "Title,Connection,Distance\nCafé,Queues are “tidal”.,0.5\nKilns,Caches cool.,\n"
TABLE_DREAMS = [
    {"title": "Café", "connection": "Queues are “tidal”.", "distance": 0.5},
    {"title": "Kilns", "connection": "Caches cool."},
]


def as_table(row, delimiter=","):
    cells = ["; ".join(value) if isinstance(value, list) else value for value in row.values()]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([row, cells])
    return text.getvalue()


FORMS = {
    "object.json": json.dumps,
    "array.json": lambda row: json.dumps([row], indent=2),
    "run.json": lambda row: json.dumps({"dreams": [row]}),
    "runs.json": lambda row: json.dumps({"runs": [{"dreams": [row]}]}),
    "lines.jsonl": lambda row: f"\n{json.dumps(row)}\n\n{json.dumps(row)}\n",
    "table.csv": as_table,
    "table.tsv": lambda row: as_table(row, "\t"),
    "dream.md": lambda row: f"---\n{yaml.safe_dump(row)}---\n",
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_takes_every_field_and_no_other(name, tmp_path):
    assert EVERY_FIELD.keys() == DreamContent.model_fields.keys()
    path = write(tmp_path / name, FORMS[name](EVERY_FIELD | {"sources": ["canary"]}))
    assert dreams(path) == dreams(tmp_path) == [EVERY_FIELD]
    assert read_path(path).notes[0] == f"{path}: fields that are not sent: sources"


@pytest.mark.parametrize("name", FORMS)
def test_a_residue_is_sealed_unless_it_says_otherwise(name, tmp_path):
    residue = {
        "question": "Do retries help?",
        "changed belief": "They hide overload.",
        "confidence": 0.7,
        "discard_reason": "One incident.",
        "expiry": "2026-02-08",
    }
    (dream,) = drafts(read_path(write(tmp_path / name, FORMS[name](residue)).parent))
    assert dream.seal
    assert dream.content.filled() == {
        "title": "Do retries help?",
        "connection": "They hide overload.",
        "confidence": "0.7",
        "discard_reason": "One incident.",
        "expires": "2026-02-08",
    }
    write(tmp_path / name, FORMS[name](residue | {"seal": False}))
    assert not drafts(read_path(tmp_path))[0].seal


def test_a_dream_found_both_open_and_sealed_is_sealed(tmp_path):
    (dream,) = drafts(read_path(write(tmp_path / "a.json", [DREAM, DREAM | {"seal": "yes"}])))
    assert dream.seal


def test_a_miner_gives_its_accepted_ideas_without_their_evidence(tmp_path):
    private = {"evidence": [{"text": "canary"}], "source": "canary", "fit": {"reason": "canary"}}
    rows = [
        {"question": "Why do builds stall?", "angle": "Caches cool.", "status": "Accepted"},
        {"question": "Why queue?", "decision": {"outcome": "accepted", "who": "canary"}},
        {"question": "canary 1", "status": "rejected"},
        {"question": "canary 2", "status": "proposed"},
        {"question": "canary 3"},
    ]
    write(tmp_path / "ideas.json", [row | private for row in rows])
    assert dreams(tmp_path) == [
        {"title": "Why do builds stall?", "connection": "Caches cool."},
        {"connection": "Why queue?"},
    ]


@pytest.mark.parametrize(
    "saved",
    [
        TABLE.encode("utf-8-sig"),
        TABLE.encode("cp1252"),
        TABLE.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        TABLE.encode("utf-16-le"),
        TABLE.encode("utf-16-be"),
        TABLE.replace("\n", "\r\r\n"),
        TABLE.replace(",", ";").replace("0.5", "0,5"),
        "sep=;\n" + TABLE.replace(",", ";"),
        TABLE.replace("Title,Connection", " TITLE , connection"),
        TABLE.replace("\n", "\n\n,,\n"),
        TABLE.replace("cool.,", "cool.,N/A"),
        TABLE.replace("cool.,", "cool."),
        "Ideas, February\nConnection\n\n" + TABLE,
        TABLE + TABLE,
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(saved, tmp_path):
    assert dreams(write(tmp_path / "ideas.csv", saved)) == TABLE_DREAMS


@pytest.mark.parametrize("written", ["2026/2/24", "20260224", "24.02.2026", "Feb 24, 2026"])
def test_a_date_that_can_mean_only_one_day_is_read(written, tmp_path):
    path = write(tmp_path / "a.json", DREAM | {"published": written})
    assert dreams(path)[0]["claimed_date"] == "2026-02-24"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "title,connection\na,b c\ncanary,\n", "row 3: connection: is missing"),
        ("a.csv", "title,connection\na,canary, b\n", "row 2: has 3 cells"),
        ("a.csv", 'connection,sources\n"a,canary\nb,c\n', "row 2: a quote is not closed"),
        ("a.csv", "connection,Connection\ncanary,b\n", "two columns are called connection"),
        ("a.csv", "connection,distance\ncanary,1\nTotal,1\n", "row 3: a row of totals"),
        ("a.csv", "connection,date\ncanary,01/02/2026\n", "day/month or month/day"),
        ("a.csv", 'connection,distance\ncanary,"1,234"\n', "thousands or decimals"),
        ("a.csv", "idea\ncanary\n", "no header row has a column called connection"),
        ("a.csv", "connection\ncanary очередь\n".encode("cp1251"), "line 2: the text is damaged"),
        ("a.csv", "connection\ncanary é".encode() + b"\xc3", "save it as UTF-8"),
        ("a.xlsx", b"PK\3\4canary", "save a spreadsheet as CSV"),
        ("a.jsonl", '{"connection": "a"}\n{"connection": "canary\n{}', "line 2: not valid JSON"),
        ("a.jsonl", '{"connection": "a", "control": "canary"}', "line 1: control: must be true"),
        ("a.json", [DREAM, {"connection": {"canary": 1}}], "item 2: connection: must be text"),
        ("a.json", [DREAM, "canary"], "item 2: must be a JSON object"),
        ("a.json", {"connection": "canary" * 2000}, "at most 10000 characters"),
        ("a.json", {"connection": "canary\0"}, "NUL"),
        ("a.json", {"dreams": [{"sealed": {"body_sha256": "0"}}]}, "hash of a sealed dream"),
        ("a.json", {"dreams": [], "counts": {"pairs_sampled": -1}}, "must be a whole number"),
        ("a.json", "// canary\n[]", "comments are not allowed"),
        ("a.json", "[" * 50_000, "nested too deeply"),
        ("a.json", "", "the file is empty"),
        ("a.md", "---\ntitle: canary\n---\ncanary", "no Connection heading"),
        ("a.md", "---\nconnection: canary: b\n---\n", "line 2: not valid YAML"),
        ("a.md", "---\nseal: true\n\n## Connection\ncanary", "no closing ---"),
        ("a.md", "## Connection\ncanary\n## Connection\nb", "a file is one dream"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_is_refused_by_place_and_cause(name, content, cause, tmp_path_factory):
    path = write(tmp_path_factory.mktemp("bad") / name, content)
    message = refusal(path)
    assert message.startswith(str(path))
    assert cause in message
    assert "canary" not in message


def test_a_bad_file_stops_its_folder(tmp_path):
    write(tmp_path / "a.json", DREAM)
    write(tmp_path / "b.jsonl", '{"connection": "cut sho')
    assert "b.jsonl, line 1" in refusal(tmp_path)


def test_a_missing_path_or_an_empty_folder_is_named(tmp_path):
    assert "no such file" in refusal(tmp_path / "gone")
    assert "no dreams in a known format" in refusal(tmp_path)


def test_markdown_sections_become_fields(tmp_path):
    write(
        tmp_path / "a.md",
        "---\nid: 010\nsource: [[canary]]\n---\n# Tides in C#\n\ncanary\n\n"
        "## CONNECTION:\nAs [[canary|canary]] says, [[1, 2], [3, 4]].\n\n"
        "Mechanism\n---------\nOne.\n\n### Two\n```\n# three\n```\n\n### Sources\ncanary\n\n"
        "## Diary\ncanary\n",
    )
    assert dreams(tmp_path) == [
        {
            "title": "Tides in C#",
            "connection": "As [note] says, [[1, 2], [3, 4]].",
            "mechanism": "One.\n\n### Two\n```\n# three\n```",
            "source": "[note]",
            "source_id": "010",
        }
    ]


def test_the_body_of_a_declared_dream_is_its_connection(tmp_path):
    assert dreams(write(tmp_path / "a.md", "---\ntype: dream\n---\nQueues are tidal.")) == [DREAM]


def test_ordinary_files_in_a_folder_are_not_dreams(tmp_path):
    for name, content in {
        "idea.md": "# Tides\n\n## Connection\n\nQueues are tidal.",
        "todo.md": "---\ntitle: canary: broken\n---\n# canary\n\ncanary",
        "router.md": "# Router\n\n## Connection\n\ncanary port\n\n## Warranty\n\nNone",
        "sleep.md": "---\ntype: dream\n---\nI was a canary.",
        "person.md": "---\nemployer: x\nconnection: met the canary at work\n---\n",
        "contacts.csv": "name,connection\ncanary,old canary friend\n",
        "settings.json": {"connection": "sqlite:///canary"},
        "faq.json": [{"question": "canary?", "status": "published"}],
        "broken.json": "{canary",
        ".trash/old.json": {"connection": "a canary"},
    }.items():
        write(tmp_path / name, content)
    export = read_path(tmp_path)
    assert len(drafts(export)) == 1
    assert "canary" not in sent(export)
    assert any("router.md: left out" in note for note in export.notes)


def test_runs_keep_their_details_and_equal_counts_stay_apart(tmp_path):
    counted = {"counts": {"pairs_sampled": "1,200"}, "cost": {"usd": 0.5}}
    runs = [counted | {"dreams": rows} for rows in ([DREAM], [{"connection": "b"}], [], [])]
    path = write(tmp_path / "a" / "nights.json", {"runs": runs})
    nights = read_path(path).nights
    assert [len(night.dreams) for night in nights] == [1, 1, 0, 0]
    assert nights[3].details.filled() == {"counts": {"pairs_sampled": 1200}, "cost": {"usd": 0.5}}
    assert len(set(keys(path))) == 4
    grown = write(tmp_path / "b" / "nights.json", {"runs": [*runs, runs[-1]]})
    assert keys(grown)[:4] == keys(path)


def test_a_run_with_an_id_stays_the_same_night_when_a_dream_is_edited(tmp_path):
    run = {"id": "night-1", "counts": {"pairs_sampled": 3}}
    before = keys(write(tmp_path / "a.json", run | {"dreams": [DREAM]}))
    assert keys(write(tmp_path / "a.json", run | {"dreams": [{"connection": "b"}]})) == before
