"""Log a protocol before its first use."""

from collections.abc import Mapping
from typing import Any

from dream_client.record import Record, canonical, sha256
from matching.models import Protocol
from timestamps.log import appending


def protocol_for(role: str, description: Mapping[str, Any]) -> Protocol:
    content = {"role": role, **description}
    digest = sha256(canonical(content)).hex()
    if found := Protocol.objects.filter(sha256=digest).first():
        return found
    with appending() as log:
        if found := Protocol.objects.filter(sha256=digest).first():
            return found
        return store_protocol(log.add("protocol", content, facts={"role": role}), content)


def store_protocol(record: Record, content: Mapping[str, Any]) -> Protocol:
    return Protocol.objects.create(
        entry_id=record.seq,
        public_id=record.id,
        sha256=sha256(canonical(content)).hex(),
        description=content,
    )
