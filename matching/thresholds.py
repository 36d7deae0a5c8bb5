"""The file of thresholds that replace those which the matcher ships with."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from common.errors import RegistryError
from dream_client.content import explain


class Thresholds(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    candidate_score: float = Field(gt=0, le=1)
    restatement_score: float = Field(0, ge=0, le=1)


def read_thresholds(path: Path) -> Thresholds:
    try:
        return Thresholds.model_validate_json(path.read_bytes())
    except (OSError, ValidationError) as error:
        problem = error.strerror if isinstance(error, OSError) else explain(error)
        raise RegistryError(
            f"MATCHER_THRESHOLDS names {path}, which is unusable: {problem}"
        ) from None
