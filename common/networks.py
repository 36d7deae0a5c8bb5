"""Which IP addresses belong to the public internet. It connects to nothing."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

# Python's own tables differ between patch releases in these.
_SPECIAL = [
    ip_network(network)
    for network in ("192.0.0.0/24", "192.88.99.0/24", "2001::/23", "2002::/16", "3fff::/20")
]
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")


def _unmapped(text: str) -> IPv4Address | IPv6Address:
    address = ip_address(text)
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address


def is_loopback_address(text: str) -> bool:
    return _unmapped(text).is_loopback


def is_public_address(text: str) -> bool:
    """An IPv4 address inside an IPv6 one is judged as itself. Raises ValueError for a name."""
    address = _unmapped(text)
    if address in _NAT64:
        address = IPv4Address(address.packed[-4:])
    if isinstance(address, IPv6Address) and address not in _GLOBAL_UNICAST:
        return False
    special = any(address in network for network in _SPECIAL)
    return address.is_global and not address.is_multicast and not special
