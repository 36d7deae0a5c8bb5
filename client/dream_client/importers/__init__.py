"""Turn what a daemon leaves on disk into dreams. Parsing is local, and by allow-list."""

from dream_client.importers.discovery import read_path
from dream_client.importers.export import CannotImport, Draft, Export, Night

__all__ = ["CannotImport", "Draft", "Export", "Night", "read_path"]
