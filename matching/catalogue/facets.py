"""The fields, generators and arms in use, for the list's form."""

from django.db import connection

_MOST = 200
_COLUMNS = {"field": "matching_search", "generator": "dreams_dream", "arm": "dreams_dream"}
# Steps through the index from one value to the next, where DISTINCT would read every row.
_VALUES = """
    (WITH RECURSIVE step AS (
        SELECT min({column}) AS value FROM {table} WHERE {column} > ''
        UNION ALL
        SELECT (SELECT min({column}) FROM {table} WHERE {column} > step.value)
        FROM step WHERE value IS NOT NULL
    ) SELECT '{column}', value FROM step WHERE value IS NOT NULL LIMIT {most})
"""


def facets() -> dict[str, list[str]]:
    parts = (_VALUES.format(column=name, table=at, most=_MOST) for name, at in _COLUMNS.items())
    found: dict[str, list[str]] = {name: [] for name in _COLUMNS}
    with connection.cursor() as cursor:
        cursor.execute("UNION ALL".join(parts))
        for name, value in cursor:
            found[name].append(value)
    return found
