"""E-mail addresses, in the one spelling under which they are kept."""

import re

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.utils.crypto import salted_hmac

from common.errors import Refusal

_LONGEST = 254
# Narrower than the RFCs: quoting, encoded words and routes can name some other mailbox.
_PLAIN = re.compile(r"[a-z0-9._+'=#$&*/^~-]+@[a-z0-9.-]+")


def clean_address(text: str) -> str:
    not_one = Refusal(422, "that is not an e-mail address", "email")
    local, _, domain = text.strip()[: _LONGEST + 1].rpartition("@")
    try:
        address = f"{local}@{domain.encode('idna').decode()}".casefold()
        validate_email(address)
    except (UnicodeError, ValidationError):
        raise not_one from None
    if max(len(address), len(text.strip())) > _LONGEST or not _PLAIN.fullmatch(address):
        raise not_one
    return address


def mailbox(address: str) -> str:
    """Spellings that many providers deliver to one place: with a +tag, or with other dots."""
    local, _, domain = address.rpartition("@")
    domain = "gmail.com" if domain == "googlemail.com" else domain
    return f"{local.partition('+')[0].replace('.', '')}@{domain}"


def fingerprint(text: str) -> str:
    """Stands for an address where it must be recognised but not kept."""
    return salted_hmac("address", text.casefold(), algorithm="sha256").hexdigest()[:24]
