"""Who calls, and how: TLS and the token, from arguments or else from the variables that hackctl reads."""

import getpass
import ipaddress
import os
from dataclasses import dataclass, field
from pathlib import Path

import grpc

from hack._errors import InvalidInput
from hack._text import to_wire

FilePath = str | os.PathLike[str]


def is_local(address: str) -> bool:
    host = address.rpartition(":")[0]
    try:
        return address.startswith("unix:") or host == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def login_name() -> str:
    """As wire text. A daemon that asks for no tokens records it as the author of a decision or of an alias's move."""
    try:
        return to_wire(getpass.getuser())
    except (KeyError, OSError):  # a container's user may have no name
        return ""


def is_set(variable: str) -> bool:
    return os.environ.get(variable, "").lower() in {"1", "true", "yes", "on"}


def read(path: FilePath | None, variable: str, mark: str = "") -> bytes | None:
    """`mark` is the type of PEM that the file must hold."""
    path = path or os.environ.get(variable)
    if not path:
        return None
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise InvalidInput(f"cannot read '{os.fspath(path)}': {error.strerror}") from None
    if mark and f"{mark}-----".encode() not in content:
        raise InvalidInput(f"'{os.fspath(path)}' holds no {mark.lower()} in PEM")
    return content


@dataclass(frozen=True)
class Access:
    token: str | None = field(default=None, repr=False)
    tls: bool = False
    tls_ca: FilePath | None = None
    tls_cert: FilePath | None = None
    tls_key: FilePath | None = None
    insecure: bool = False

    def credentials(self) -> grpc.ChannelCredentials | None:
        """None for no TLS."""
        authorities = read(self.tls_ca, "HACK_TLS_CA", "CERTIFICATE")
        certificate = read(self.tls_cert, "HACK_TLS_CERT", "CERTIFICATE")
        key = read(self.tls_key, "HACK_TLS_KEY", "PRIVATE KEY")
        if (certificate is None) != (key is None):
            raise InvalidInput("tls_cert and tls_key go together")
        uses_tls = self.tls or is_set("HACK_TLS") or authorities or certificate
        return grpc.ssl_channel_credentials(authorities, key, certificate) if uses_tls else None

    def metadata(self, address: str, is_encrypted: bool) -> list[tuple[str, str]]:
        token = self._token()
        if token and not (is_encrypted or is_local(address) or self.insecure or is_set("HACK_INSECURE")):
            raise InvalidInput("the token would cross the network unencrypted; give tls_ca or tls, or else insecure")
        return [("authorization", f"Bearer {token}")] if token else []

    def variables(self) -> dict[str, str]:
        """What gives hackctl the same access. An empty variable must be unset."""
        files = {"HACK_TLS_CA": self.tls_ca, "HACK_TLS_CERT": self.tls_cert, "HACK_TLS_KEY": self.tls_key}
        paths = {variable: path or os.environ.get(variable) for variable, path in files.items()}
        return {variable: str(Path(path).absolute()) if path else "" for variable, path in paths.items()} | {
            "HACK_TOKEN": self._token(),
            "HACK_TOKEN_FILE": "",
            "HACK_TLS": "1" if self.tls or is_set("HACK_TLS") else "",
            "HACK_INSECURE": "1" if self.insecure or is_set("HACK_INSECURE") else "",
        }

    def _token(self) -> str:
        in_file = None if self.token else read(None, "HACK_TOKEN_FILE")
        token = (self.token or os.fsdecode(in_file or b"") or os.environ.get("HACK_TOKEN", "")).strip()
        if not all("!" <= letter <= "~" for letter in token):
            raise InvalidInput("a token is one word, such as hack_3fa9...")
        return token
