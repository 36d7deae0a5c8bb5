import json
import os
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parent


def dream(home, *arguments, url="", token="", code=0):
    """Run the client as its owner would, and return what it printed."""
    settings = {"DREAM_HOME": str(home), "DREAM_REGISTRY_URL": url, "DREAM_TOKEN": token}
    done = subprocess.run(
        [sys.executable, "-m", "dream_client", *map(str, arguments)],
        env=os.environ | settings,
        capture_output=True,
        text=True,
    )
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout


def public_answers(registry, token):
    """What the API says of all that is stored, with the registry's own address left out."""
    answers = {}
    for path in ("dreams", "runs", "hits", "webhooks", "me"):
        reply = registry.http.get(f"/api/v1/{path}", headers={"Authorization": f"Bearer {token}"})
        answers[path] = json.loads(reply.raise_for_status().text.replace(registry.url, ""))
    return answers
