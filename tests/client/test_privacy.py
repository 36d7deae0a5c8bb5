import json
import time

import pytest

from dream_client.privacy import before_risks, find_risks
from tests.client.importers.support import DATA, needs_data

# Put together here so that secret scanners do not take this file for a leak.
NOISE = "aB3dE9" + "xQ7mZ1" + "Lp0Ws5" + "Yt8Kc2" + "Hn4Rv6" + "Jg1Uf7"
SECRETS = [
    *(prefix + NOISE for prefix in ("sk-", "sk-proj-", "ghp_", "hf_", "xoxb-", "AIza", "")),
    "AKIA" + NOISE[:16].upper(),
    "dream_" + "0123456789abcdef" * 3,
    "Bearer " + NOISE[:18],
    f"eyJ{NOISE}.eyJ{NOISE}",
    "-----BEGIN RSA " + "PRIVATE KEY-----",
    "postgres://app:" + "letmein@localhost/db",
    "password: " + "letmein",
    "the password is " + "hunter22",
    "API_KEY=" + "0123456789abcdef" * 2,
    '"token": "' + NOISE[:14] + '"',
]
OTHERS = {
    "e-mail address": ["first.last+x@mail.example.org", "<a@example.org>."],
    "home path": [
        "/home/owner/notes",
        "`/Users/owner/Notes`",
        "file:///home/owner",
        r"C:\Users\owner\notes",
        r"c:\\users\\owner",
        "C:/Users/owner",
        "/mnt/c/Users/owner",
        "/root/notes",
        "~/notes/a",
        "$HOME/notes",
        r"%USERPROFILE%\notes",
    ],
    "wiki link": ["[[My Journal]]", "![[photo.png|a]]", "[[20260512]]"],
    "note path": [
        "`Notes/CANARY Journal 120.md`",
        "Sources: CANARY/n.md",
        r"Notes\CANARY (old).MD,",
        "CANARY.md",
        "Notes/README.md",
        "[x](Notes/CANARY.md)",
        "[x](CANARY%20Journal)",
        "this[x](<CANARY scan.pdf>)",
        "![](attachments/CANARY.png)",
        "[a](https://example.org),[b](CANARY.png)",
        "\n[x]: attachments/CANARY.png\n",
        '<img src="CANARY.png">',
        "obsidian://open?file=CANARY",
    ],
    "hidden comment": ["%% private", "<!-- private -->"],
}


@pytest.mark.parametrize("secret", SECRETS)
def test_a_secret_is_found_and_not_repeated(secret):
    (risk,) = find_risks({"mechanism": f"Use {secret} here."})
    assert (risk.field, risk.kind) == ("mechanism", "key or password")
    assert secret[-6:] not in risk.hint


@pytest.mark.parametrize(("kind", "text"), [(k, t) for k, texts in OTHERS.items() for t in texts])
def test_other_private_text_is_found(kind, text):
    assert [risk.kind for risk in find_risks({"connection": f"See {text} now"})] == [kind]


@pytest.mark.parametrize(
    "text",
    [
        "commit " + "0123456789abcdef0123" * 2,
        "sha256:" + "0123456789abcdef" * 4,
        "owner/repo@4eacd16:data/ideas.json",
        "owner/repo@4eacd16:docs/ideas.md and github.com/owner/repo/blob/main/a.md",
        "[a](https://example.org/a.md), ![](http://example.org/a.png) and [b](#below)",
        "Each .md file, *.md, a README.md, hash.md5, layers[i](x.data[0]) and [0, 1](2)",
        "Hits@10 and pass@1.5 at ~5/day, ~1/3 of them",
        "https://example.org/home/about and https://example.org/~lab/paper",
        "The matrix [[1, 0], [0, 1]] and the pair [[0.5, 2]], as [note] says",
        "Each token: predicted by a task-specific-and-risk-aware-model-of-size-7",
        "The password is forgotten. The secret is 3-dimensional. max_token=100000",
        "Meta-Llama-3-70B-Instruct/AttentionIsAllYouNeed2017",
    ],
)
def test_ordinary_text_raises_no_alarm(text):
    assert find_risks({"connection": text}) == []


def test_a_prompt_hash_is_meant_to_look_random():
    assert find_risks({"prompt_hash": NOISE}) == []
    assert find_risks({"prompt_hash": "sk-" + NOISE}) != []


def test_every_string_of_a_run_is_searched():
    run = {"generator": "~/models/a", "dreams": [{"control": True, "public_sources": ["", "~/b"]}]}
    assert [risk.field for risk in find_risks(run)] == ["generator", "dreams[0].public_sources[1]"]


@pytest.mark.parametrize(
    "unit",
    [
        "a",
        "a.",
        "a@",
        "@a.",
        "[[",
        "[[a",
        "[",
        "://a:",
        "token=",
        "eyJ-",
        " sk-",
        "~a",
        "] ",
        "[a](",
        "](",
        "a/",
        "a.md",
        "http://",
        "\n[a]: ",
    ],
)
def test_repetitive_text_takes_linear_time(unit):
    start = time.process_time()
    find_risks({"connection": "[[" + unit * 50_000})
    assert time.process_time() - start < 2


@needs_data
def test_real_ideas_raise_no_alarm():
    files = sorted((DATA / "ideas").glob("*.jsonl"))
    ideas = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
    assert len(ideas) == 2163
    assert find_risks({"dreams": ideas}) == []


@pytest.mark.parametrize(
    ("text", "safe"),
    [
        ("Kilns and caches", "Kilns and caches"),
        ("Ask first.last@example.org about /home/someone/notes", "Ask"),
        ("See /home/someone/notes", "See"),
        ("See `Notes/CANARY Journal 120.md` now", "See"),
        ("first.last@example.org knows", ""),
    ],
)
def test_a_quotation_stops_before_the_first_risk(text, safe):
    assert before_risks(text) == safe
