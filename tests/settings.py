"""The real settings in a fresh home, with nothing inherited that could reach outside."""

import os
import tempfile

for name in list(os.environ):
    ours = ("REGISTRY_", "OTS_", "BITCOIN_", "ARXIV_", "JUDGE_", "DREAM_", "LOG_MIRROR", "EMAIL_")
    if name.startswith((*ours, "DATABASE_URL", "CELERY_", "EMBEDDING_MODEL")):
        del os.environ[name]

# Not under pytest's own temporary folder, which the database's user cannot enter.
_scratch = tempfile.mkdtemp(prefix="dream-tests-", dir="/tmp")
os.chmod(_scratch, 0o711)  # noqa: PTH101
os.environ |= {
    "REGISTRY_HOME": f"{_scratch}/home",
    "REGISTRY_PROGRAMS": f"/var/tmp/dream-registry-test-programs-{os.geteuid()}",
    "REGISTRY_OFFLINE": "1",
    "BITCOIN_NETWORK": "regtest",
    "DREAM_HOME": f"{_scratch}/client",
}

from registry.settings import *  # noqa: E402, F403
