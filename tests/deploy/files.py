"""What the files in deploy/ say."""

import re

import yaml

from tests.live import ROOT

DEPLOY = ROOT / "deploy"
SERVICES = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
# The registry's own processes, each with its command line.
COMMANDS = {
    name: service["command"].split()
    for name, service in SERVICES.items()
    if service["image"] == "dream-registry" and "command" in service
}
EXAMPLE = dict(re.findall(r"^(\w+)=(.*)$", (DEPLOY / "registry.env.example").read_text(), re.M))
