"""The dreams closest in meaning to a dream."""

from dreams.models import Dream

LEAST_COSINE = 0.45
# As many as one pass over the index gives.
_LOOKED_AT = 40
_NEIGHBOURS = f"""
    SELECT dream.*, -near.distance AS cosine
    FROM catalogue_meaning AS own
    LEFT JOIN matching_twin AS own_twin USING (dream_id)
    CROSS JOIN LATERAL (
        SELECT dream_id, vector <#> own.vector AS distance FROM catalogue_meaning
        ORDER BY distance LIMIT {_LOOKED_AT}
    ) AS near
    JOIN dreams_dream AS dream ON dream.entry_id = near.dream_id
    WHERE own.dream_id = %s AND own.vector IS NOT NULL AND -near.distance >= {LEAST_COSINE}
        AND near.dream_id <> coalesce(own_twin.original_id, own.dream_id)
        AND NOT EXISTS (SELECT FROM matching_twin WHERE dream_id = near.dream_id)
        AND NOT dream.control AND dream.withdrawn_at IS NULL
    ORDER BY near.distance LIMIT %s
"""


def neighbours(dream: Dream, limit: int = 5) -> list[Dream]:
    """Closest first, each with a `cosine`, in one query and without the model.

    No near-duplicate, control or withdrawn dream is among them.
    """
    return list(Dream.objects.raw(_NEIGHBOURS, [dream.pk, limit]))
