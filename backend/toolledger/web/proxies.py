"""The proxy, named by the environment, through which this server reaches others."""

from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

LOCAL_HOSTS = ("localhost", "127.0.0.1", "::1")


def proxy_for(root: str) -> str | None:
    url = urlsplit(root)
    return None if url.hostname in LOCAL_HOSTS or proxy_bypass(url.netloc) else getproxies().get(url.scheme)
