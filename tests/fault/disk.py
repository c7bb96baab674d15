"""A daemon on a disk that loses power. POSIX promises only a synced file's bytes and a synced
folder's entries, which power.c notes. Of the rest, each page and each entry survives by chance."""

import os
import shutil

from injector import FaultyDaemon

PAGE = 4096


def entries_of(folder):
    return {entry.name: (entry.stat().st_ino, entry.is_dir()) for entry in os.scandir(folder)}


def write_tree(path, tree):
    if isinstance(tree, bytes):
        path.write_bytes(tree)
        return
    path.mkdir()
    for name, branch in tree.items():
        write_tree(path / name, branch)


class PoweredDaemon(FaultyDaemon):
    def __init__(self, folder, threads=1):
        super().__init__(folder)
        self.flags = "--threads", threads
        self.images = self.env["FAULT_DISK"] = folder / "synced"
        self.pins = []

    def inodes(self):
        found = [self.folder, self.data_dir, *self.data_dir.rglob("*")]
        return {path.stat().st_ino: path for path in found if path.exists()}

    def launch(self):
        self.settle()
        super().launch()

    def settle(self):
        """While the daemon is idle: all that it has written by now reaches the disk."""
        shutil.rmtree(self.images, ignore_errors=True)
        self.images.mkdir()
        while self.pins:
            os.close(self.pins.pop())
        for inode, path in self.inodes().items():
            self.pins.append(os.open(path, os.O_PATH))  # no new file may get its number
            if path.is_dir():
                (self.images / str(inode)).write_text("".join(
                    f"{number} {is_folder:d} {name}\n"
                    for name, (number, is_folder) in entries_of(path).items()))
            else:
                shutil.copyfile(path, self.images / str(inode))

    def lose_unsynced(self, survives):
        """Once the daemon is dead. `survives()` decides for each write that was not synced."""
        live = self.inodes()

        def synced(inode):
            image = self.images / str(inode)
            return image.read_bytes() if image.exists() else b""

        def contents(inode):
            old = synced(inode)
            new = live[inode].read_bytes() if inode in live else old
            size = len(new if survives() else old)
            return old if old == new else b"".join(
                (new if survives() else old)[at:at + PAGE].ljust(PAGE, b"\0")
                for at in range(0, size, PAGE))[:size]

        def entries(inode):
            lines = (line.split(" ", 2) for line in synced(inode).decode().splitlines())
            old = {name: (int(number), kind == "1") for number, kind, name in lines}
            new = entries_of(live[inode]) if inode in live else old
            names = sorted({*old, *new} - {".", ".."})
            chosen = {name: (new if survives() else old).get(name) for name in names}
            return {name: entry for name, entry in chosen.items() if entry}

        def tree(inode, is_folder):
            if not is_folder:
                return contents(inode)
            return {name: tree(*entry) for name, entry in entries(inode).items()}

        root = entries(self.folder.stat().st_ino).get(self.data_dir.name)
        left = root and tree(*root)
        shutil.rmtree(self.data_dir, ignore_errors=True)
        if root:
            write_tree(self.data_dir, left)
