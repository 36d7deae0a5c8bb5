"""The other side of `BenchHome.call`."""

import json
import sys
from pathlib import Path

import django
from django.core.management import call_command
from django.utils.module_loading import import_string

if __name__ == "__main__":
    function, arguments, result = sys.argv[1:]
    django.setup()
    call_command("migrate", verbosity=0)
    Path(result).write_text(json.dumps(import_string(function)(**json.loads(arguments))))
