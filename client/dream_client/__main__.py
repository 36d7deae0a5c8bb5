import sys

from dream_client.cli import main

sys.exit(main())
