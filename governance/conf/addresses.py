import ipaddress
from urllib.parse import urlsplit


def is_private(url: str) -> bool:
    """Whether nobody on the network can read or change a request to `url`."""
    try:
        parts = urlsplit(url)
        # URL parsers disagree about which host these two mean.
        if not parts.hostname or "@" in parts.netloc or "\\" in url:
            return False
        return parts.scheme == "https" or (
            parts.scheme == "http"
            and (parts.hostname == "localhost" or ipaddress.ip_address(parts.hostname).is_loopback)
        )
    except ValueError:
        return False
