"""A disk that can fill up or lose power, through tests/disk/unreliable_disk.cc."""

import os
import shutil
from contextlib import suppress

from conftest import BUILD


class Disk:
    """A daemon that has `env` keeps its data folder, `data`, on it."""

    def __init__(self, folder):
        self._folder, self.data = folder, folder / "data"
        self.data.mkdir(parents=True)
        self.env = {
            "HACK_TEST_DISK": str(folder),
            "LD_PRELOAD": str(BUILD / "tests/bin/libunreliable_disk.so"),
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
        }
        self._take_all_as_synced()

    def fill(self, spare=0):
        room = spare
        for entry in self._entries():
            with suppress(FileNotFoundError):
                room += entry.stat().st_size if entry.is_file() else 0
        (self._folder / "filling").write_text(str(room))
        (self._folder / "filling").rename(self._folder / "room")

    def make_room(self):
        (self._folder / "room").unlink(missing_ok=True)

    def lose_power(self):
        """Drops every write, and every change to a folder, that was not synced. No daemon may be running."""
        folders = {str(path.stat().st_ino) for path in (self.data, *self._entries()) if path.is_dir()}

        def restore(inode, path):
            record = self._folder / "synced" / inode
            content = record.read_bytes() if record.exists() else b""
            if inode not in folders:
                path.write_bytes(content)
                return
            path.mkdir()
            for child, name in map(str.split, content.decode().splitlines()):
                if child != "0":  # it was removed just as the folder was synced
                    restore(child, path / name)

        restore(str(self.data.stat().st_ino), self._folder / "restored")
        shutil.rmtree(self.data)
        (self._folder / "restored").rename(self.data)
        self._take_all_as_synced()

    def _entries(self):
        return list(self.data.rglob("*"))

    def _take_all_as_synced(self):
        for name in ("synced", "pins"):
            shutil.rmtree(self._folder / name, ignore_errors=True)
            (self._folder / name).mkdir()
        for path in (self.data, *self._entries()):
            inode = str(path.stat().st_ino)
            if path.is_dir():
                lines = (f"{child.stat().st_ino} {child.name}\n" for child in path.iterdir())
                (self._folder / "synced" / inode).write_text("".join(lines))
            else:
                shutil.copyfile(path, self._folder / "synced" / inode)
                (self._folder / "pins" / inode).hardlink_to(path)
