"""Hold deploy/ to the code. No container engine or systemd is needed."""

import os
import re
import secrets
import subprocess
import sys
import tomllib
import traceback

import pytest
from django.core.management import get_commands, load_command_class

from common.errors import RegistryError
from registry.deployment import check_deployment
from registry.schedule import QUEUES
from registry.services.programs import POSTGRES_MAJOR
from registry.settings import _mail_settings
from tests.deploy.files import COMMANDS, DEPLOY, EXAMPLE, SERVICES
from tests.live import ROOT


def unit(name):
    return (DEPLOY / "systemd" / f"dream-registry-{name}.service").read_text()


def test_the_commands_exist_and_every_queue_has_a_worker():
    queues = []
    for program, name, *arguments in COMMANDS.values():
        if program == "dream-registry":
            parser = load_command_class(get_commands()[name], name).create_parser(program, name)
            queues += vars(parser.parse_args(arguments)).get("queues", [])
    assert sorted(queues) == sorted(QUEUES)


def test_systemd_runs_what_compose_runs():
    target = (DEPLOY / "systemd" / "dream-registry.target").read_text()
    assert set(re.findall(r"dream-registry-(\w+)\.service", target)) == set(COMMANDS)
    for name, command in COMMANDS.items():
        line = re.search(r"^ExecStart=/opt/dream-registry/.venv/bin/(.*)", unit(name), re.M)[1]
        assert line == " ".join(command).replace("0.0.0.0", "127.0.0.1")


def test_only_the_processes_that_sign_see_the_key():
    for name, command in COMMANDS.items():
        signs = "log" in command or "prepare" in command
        has_home = any(mount.startswith("home:") for mount in SERVICES[name].get("volumes", []))
        assert (has_home and "tmpfs" not in SERVICES[name]) == signs
        assert ("InaccessiblePaths=/var/lib/dream-registry/keys" not in unit(name)) == signs
    assert [name for name, service in SERVICES.items() if "ports" in service] == ["proxy"]


def test_the_image_holds_all_of_the_wheel_and_can_dump_the_database():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    needed = project["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"]
    copied = re.findall(r"^!(.*)", (DEPLOY / "Containerfile.dockerignore").read_text(), re.M)
    assert set(needed) <= set(copied) and all((ROOT / path).exists() for path in copied)
    assert SERVICES["database"]["image"].endswith(f":pg{POSTGRES_MAJOR}")


def test_the_image_can_push_to_a_mirror_and_give_up_on_one_that_hangs():
    [packages] = re.findall(r"apt-get install (.*)", (DEPLOY / "Containerfile").read_text())
    assert {"git", "openssh-client", "procps"} <= set(packages.split())


def test_every_command_is_documented():
    ours = {name for name, app in get_commands().items() if (ROOT / app.split(".")[0]).is_dir()}
    documented = set(re.findall(r"`(\w+)", (ROOT / "docs" / "settings.md").read_text()))
    assert len(ours) > 20 and ours - documented == set()


def test_the_example_names_only_real_settings():
    source = (ROOT / "registry" / "settings.py").read_text()
    assert [name for name in EXAMPLE if f'"{name}"' not in source] == ["POSTGRES_PASSWORD"]


@pytest.mark.parametrize("mail", ["to a server", "to files"])
def test_check_deploy_is_clean_unless_mail_goes_to_files(mail):
    filled = {"REGISTRY_SECRET_KEY": secrets.token_hex(32), "BITCOIN_NETWORK": "mainnet"}
    environment = os.environ | EXAMPLE | filled | {"DJANGO_SETTINGS_MODULE": "registry.settings"}
    if mail == "to files":
        del environment["EMAIL_URL"]
    command = [sys.executable, ROOT / "manage.py", "check", "--deploy"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if mail == "to files":
        assert done.returncode and re.findall(r"\((\w+\.\w+)\)", done.stderr) == ["registry.E001"]
    else:
        assert (done.returncode, done.stderr) == (0, "") and "no issues" in done.stdout


@pytest.mark.parametrize("url", ["mail.example:587", "ssmtp://host", "smtp://me:hunter2/x@host"])
def test_a_mistyped_mail_server_is_refused_and_not_quoted(url):
    with pytest.raises(RegistryError, match="EMAIL_URL must look like") as raised:
        _mail_settings(url)
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))


def test_check_deploy_names_what_else_is_missing(settings):
    def found():
        return [message.id.removeprefix("registry.") for message in check_deployment()]

    settings.EMAIL_BACKEND = "django.core.mail.backends.filebased.EmailBackend"
    assert found() == ["E001", "E002", "W002", "W003"]
    settings.REGISTRY_URL, settings.REGISTRY_DEMO = "https://dreams.example", True
    assert found() == ["E001", "E003", "W001", "W002", "W003"]
