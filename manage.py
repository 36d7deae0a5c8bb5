#!/usr/bin/env python3
"""The registry's commands. Started by another Python, this hands over to the one in .venv."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

if __name__ == "__main__":
    environment = Path(__file__).resolve().parent / ".venv"
    python = environment / "bin" / "python"
    if python.exists() and Path(sys.prefix).resolve() != environment.resolve():
        os.execv(python, [str(python), *sys.argv])
    if find_spec("dream_client") is None:
        sys.exit("The registry is not installed yet. Run scripts/install first.")

    from registry.cli import main

    main()
