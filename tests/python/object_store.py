"""A real S3-compatible store on loopback: MinIO, from `./run packages store`."""

import os
import secrets
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

MINIO = Path(__file__).resolve().parents[2] / ".tools/store/bin/minio"
BUCKET = "pictures"
REGION = "eu-west-1"


def free_ports(count: int) -> list[int]:
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


class ObjectStore:
    def __init__(self, folder: Path, port: int) -> None:
        self.port = port
        self.key, self.secret = "tester", secrets.token_hex(16)
        self._folder = folder
        self.client = boto3.client(
            "s3",
            endpoint_url=f"http://127.0.0.1:{port}",
            region_name=REGION,
            aws_access_key_id=self.key,
            aws_secret_access_key=self.secret,
            config=Config(proxies={}, retries={"total_max_attempts": 1}, defaults_mode="legacy"),
        )

    def environment(self, port: int | None = None, **changes: str | None) -> dict[str, str]:
        """A whole environment that leads to this store, or to another port of loopback. None unsets a variable."""
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("AWS_") and not name.lower().endswith("_proxy")
        }
        settings = {
            "AWS_ACCESS_KEY_ID": self.key,
            "AWS_SECRET_ACCESS_KEY": self.secret,
            "AWS_REGION": REGION,
            "AWS_CONFIG_FILE": str(self._folder / "no-config"),
            "AWS_SHARED_CREDENTIALS_FILE": str(self._folder / "no-credentials"),
            **changes,
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port or self.port}",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        return inherited | {name: value for name, value in settings.items() if value is not None}

    def put(self, prefix: str, files: Mapping[str, bytes], bucket: str = BUCKET) -> str:
        """Returns the address of the prefix."""

        def put_one(name: str) -> None:
            self.client.put_object(Bucket=bucket, Key=f"{prefix}/{name}" if prefix else name, Body=files[name])

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(put_one, files))
        return f"s3://{bucket}/{prefix}"

    def make_bucket(self, name: str) -> None:
        self.client.create_bucket(Bucket=name, CreateBucketConfiguration={"LocationConstraint": REGION})


@contextmanager
def running(folder: Path) -> Iterator[ObjectStore]:
    """It has one empty bucket."""
    port, console = free_ports(2)
    store = ObjectStore(folder, port)
    (folder / "objects").mkdir(parents=True)
    addresses = ["--address", f"127.0.0.1:{port}", "--console-address", f"127.0.0.1:{console}"]
    environment = {
        "HOME": str(folder),
        "MINIO_ROOT_USER": store.key,
        "MINIO_ROOT_PASSWORD": store.secret,
        "MINIO_SITE_REGION": REGION,
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
        "MINIO_CALLHOME_ENABLE": "off",
    }
    command = [str(MINIO), "server", str(folder / "objects"), *addresses]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log, env=environment) as process,
    ):
        try:
            deadline = time.monotonic() + 120
            while True:
                try:
                    store.make_bucket(BUCKET)
                    break
                except (BotoCoreError, ClientError) as error:
                    if process.poll() is not None or time.monotonic() > deadline:
                        raise RuntimeError((folder / "log").read_text()) from error
                    time.sleep(0.05)
            yield store
        finally:
            process.kill()
