"""The decoys in use, as anyone may read them: ids only, and none of their pairs."""

from django.db.models import QuerySet
from pydantic import BaseModel, Field

from matching.controls.models import DONOR_FIELDS, Decoy


class ListedDecoy(BaseModel):
    dream: str = Field(description="The dream whose time it takes.")
    checkpoint: int = Field(description="The size of the checkpoint whose root is the seed.")
    donors: list[str | None] = Field(
        description="Of its title and connection, its mechanism, and its testable implication."
    )


def listed(decoys: QuerySet[Decoy]) -> list[ListedDecoy]:
    donors = [f"{name}__public_id" for name in DONOR_FIELDS]
    rows = decoys.values_list("dream__public_id", "dream__draw__checkpoint", *donors)
    return [ListedDecoy(dream=id, checkpoint=size, donors=ids) for id, size, *ids in rows]
