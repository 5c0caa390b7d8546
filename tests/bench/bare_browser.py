"""Headless Chromium with no recording, for weighing a page.

Playwright has the page's own process keep each response that it gets, which would count as the page's memory.
"""

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

FLAGS = ["--headless", "--no-sandbox", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


class BarePage:
    def __init__(self, commands: IO[bytes], answers: IO[bytes], width: int, height: int) -> None:
        self._commands, self._answers, self._count, self._unread = commands, answers, 0, b""
        target = self._send("Target.createTarget", url="about:blank")["targetId"]
        self._session = self._send("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self._send("Emulation.setDeviceMetricsOverride", self._session, **size)

    def go(self, url: str) -> None:
        self._send("Page.navigate", self._session, url=url)

    def holds(self, expression: str) -> bool:
        return bool(self._send("Runtime.evaluate", self._session, expression=f"!!({expression})")["result"]["value"])

    def press(self, key: str) -> None:
        for kind in ("keyDown", "keyUp"):
            self._send("Input.dispatchKeyEvent", self._session, type=kind, key=key)

    def megabytes(self) -> float:
        """What the largest of Chromium's renderers holds, without the program's own files."""
        processes = self._send("SystemInfo.getProcessInfo")["processInfo"]
        statuses = [Path(f"/proc/{each['id']}/status").read_text() for each in processes if each["type"] == "renderer"]
        return max(sum(map(int, re.findall(r"Rss(?:Anon|Shmem):\s+(\d+)", text))) for text in statuses) * 1024 / 1e6

    def _send(self, method: str, session: str | None = None, **parameters: object) -> Any:
        self._count += 1
        message = {"id": self._count, "method": method, "params": parameters}
        self._commands.write(json.dumps(message | ({"sessionId": session} if session else {})).encode() + b"\0")
        self._commands.flush()
        while True:
            while b"\0" not in self._unread:
                if not (more := os.read(self._answers.fileno(), 1 << 16)):
                    raise EOFError("Chromium has ended")
                self._unread += more
            text, self._unread = self._unread.split(b"\0", 1)
            if (answer := json.loads(text)).get("id") == self._count:
                return answer["result"]


@contextmanager
def bare_page(width: int, height: int) -> Iterator[BarePage]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        # Chromium takes commands on descriptor 3, and answers on 4. It ends when those close.
        start = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", "--remote-debugging-pipe"]
        command = [*start, *FLAGS, f"--user-data-dir={profile}"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as browser:
            assert browser.stdin and browser.stdout
            yield BarePage(browser.stdin, browser.stdout, width, height)
