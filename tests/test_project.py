"""Things that are stated in two places, and must agree."""

import re
import tomllib

from django.core.management import call_command

from tests.live import ROOT


def dependencies(folder):
    return set(tomllib.loads((folder / "pyproject.toml").read_text())["project"]["dependencies"])


def test_the_server_requires_all_that_its_bundled_client_does():
    assert dependencies(ROOT / "client") <= dependencies(ROOT)


def test_every_dependency_is_pinned():
    def name(line):
        return re.match(r"[\w.-]*", line)[0].lower().replace("_", "-")

    pinned = {name(line) for line in (ROOT / "constraints.txt").read_text().splitlines()}
    assert {name(line) for line in dependencies(ROOT)} <= pinned


def test_the_migrations_describe_the_models(db, capsys):
    call_command("makemigrations", "--check", "--dry-run")
    assert "No changes detected" in capsys.readouterr().out


def test_every_setting_is_documented():
    source = (ROOT / "registry" / "settings.py").read_text()
    read = set(re.findall(r'_(?:text|items|number|amount|choice|switch)\("(\w+)"', source))
    documented = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "settings.md").read_text()))
    assert len(read) > 20 and read <= documented


def test_links_between_the_docs_lead_somewhere():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    targets = [
        page.parent / link
        for page in pages
        for link in re.findall(r"\]\((?!https?:)([^)#]+)", re.sub("`[^`]*`", "", page.read_text()))
    ]
    assert targets and [target for target in targets if not target.exists()] == []
