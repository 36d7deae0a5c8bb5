"""Model files from the Hugging Face hub, or from its local cache when they are already there."""

import json
from dataclasses import dataclass
from pathlib import Path

from tokenizers import Tokenizer


class ModelUnavailable(Exception):
    """A model could not be fetched or read."""


@dataclass(frozen=True)
class PinnedModel:
    """One commit of a model's repository, so that an upload there cannot change a verdict."""

    repository: str
    revision: str

    def __str__(self) -> str:
        return f"{self.repository}@{self.revision}"

    def file(self, name: str) -> Path:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        cached = try_to_load_from_cache(self.repository, name, revision=self.revision)
        if isinstance(cached, str):
            return Path(cached)
        try:
            return Path(hf_hub_download(self.repository, name, revision=self.revision))
        except Exception as error:  # The hub's client passes on its HTTP library's own errors.
            raise ModelUnavailable(
                f"Could not download {name} of {self.repository} from the Hugging Face hub. "
                "The first start needs the network, or HF_HOME set to a cache that holds the "
                f"model. ({error})"
            ) from error

    def tokenizer(self) -> Tokenizer:
        """The model's tokenizer, without the padding and cut-off that it was saved with."""
        path = self.file("tokenizer.json")
        try:
            saved = json.loads(path.read_bytes())
            return Tokenizer.from_str(json.dumps(saved | {"padding": None, "truncation": None}))
        except Exception as error:  # tokenizers raises a bare Exception.
            raise damaged(path, error) from error


def damaged(path: Path, error: Exception) -> ModelUnavailable:
    return ModelUnavailable(
        f"Could not read the model file {path.resolve()}. Delete it to have it downloaded again. "
        f"({error})"
    )
