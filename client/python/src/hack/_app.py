"""The address of the review app."""

from urllib.parse import quote, urlencode, urlsplit

from hack._access import login_name
from hack._connection import Connection
from hack._text import from_wire, short_name
from hack.v1 import daemon_service_pb2 as rpc

EVERY_ADDRESS = ("0.0.0.0", "::")


def app_url(daemon: Connection, model: str | None) -> str:
    """The ticket goes in the fragment, which a browser sends to nobody."""
    answer = daemon.call(rpc.OpenAppRequest(), rpc.OpenAppResponse)
    url = urlsplit(answer.url)
    if url.hostname in EVERY_ADDRESS:
        url = url._replace(netloc=f"{host_of(daemon.address)}:{url.port}")
    fields = {
        "ticket": answer.ticket,
        "project": short_name(daemon.project),
        "model": model,
        "author": from_wire(login_name()),
    }
    given = {key: value for key, value in fields.items() if value}
    return url._replace(path="/", fragment=urlencode(given, errors="surrogateescape", quote_via=quote)).geturl()


def host_of(address: str) -> str:
    """By which this machine reaches the daemon."""
    return "127.0.0.1" if address.startswith("unix:") else address.rpartition(":")[0].rpartition("/")[2]
