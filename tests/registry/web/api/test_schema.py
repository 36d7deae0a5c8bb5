"""schemathesis against the real server, with something in it to find."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.live import LiveRegistry

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance,response_headers_conformance"
)


@pytest.mark.slow
def test_no_request_gives_a_server_error_or_a_reply_outside_the_schema(tmp_path):
    with LiveRegistry(
        REGISTRY_WRITES_PER_MINUTE="100000", REGISTRY_SCHEDULE_SECONDS="60"
    ) as registry:
        registry.serve("--demo")
        registry.environment["REGISTRY_HOME"] = str(registry.home / "demo")
        token = registry.token("example", "--reviewer")
        command = [
            Path(sys.executable).with_name("schemathesis"),
            *("run", f"{registry.url}/api/v1/openapi.json"),
            *("--header", f"Authorization: Bearer {token}"),
            *("--checks", CHECKS, "--seed", "1", "--max-examples", "25"),
            *("--phases", "coverage,fuzzing", "--suppress-health-check", "all"),
        ]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-6000:] + registry.output[-3000:]
        assert registry.get("stats")["runs"] > 0
