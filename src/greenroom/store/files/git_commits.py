"""A plugin as a git commit has it. Nothing is checked out or fetched."""

import os
import posixpath
import re
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from greenroom.core.diagnostic import Place
from greenroom.core.encoding import decode
from greenroom.core.errors import GreenroomError, NotFoundError
from greenroom.core.limits import Limits
from greenroom.spec.yaml.compose import too_large
from greenroom.store.files.git_source import GitSource, web_address
from greenroom.store.files.held_folder import HeldFolder
from greenroom.store.files.snapshots import Snapshot, snapshot_of

_LINK = "120000"
_MOST_LINKS = 40
# A hook sets these for its own repository, which need not be the plugin's.
_OF_ANOTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")


def snapshot_of_commit(root: Path, ref: str, limits: Limits) -> tuple[Snapshot, GitSource]:
    """`root` is the plugin's folder, anywhere in a repository."""
    inside = _git(root, "rev-parse", "--show-prefix")
    if inside.returncode:
        said = decode(inside.stderr).strip().partition("\n")[0].removeprefix("fatal: ")
        message = f"git cannot read the plugin's folder: {said}"
        raise GreenroomError.of("no-repository", message, "use the folder as it is, without git")
    commit = _commit(root, ref)
    prefix = os.fsdecode(inside.stdout).removesuffix("\n").rstrip("/")
    with _start(root, "cat-file", "--batch") as reader:
        tree = _Tree(_git(root, "ls-tree", "-rzl", "--full-tree", commit).stdout, reader, limits)
        snapshot = snapshot_of(_CommitFolder(root, limits, _Files(tree, prefix)))
    if not snapshot:
        message = f"the commit {commit[:12]} has no plugin in {prefix or 'its top folder'}"
        raise NotFoundError.of("no-plugin", message, "commit the plugin's files first")
    remote = decode(_git(root, "config", "--get", "remote.origin.url").stdout)
    return snapshot, GitSource(commit, prefix, web_address(remote.strip()))


def checked_out(root: Path) -> tuple[str | None, bool | None]:
    """HEAD, and whether the folder differs from it. Neither is known outside a repository."""
    try:
        commit = _commit(root, "HEAD")
        status = _git(root, "--no-optional-locks", "status", "--porcelain", "--", ".")
    except GreenroomError:
        return None, None
    return commit, None if status.returncode else bool(status.stdout)


def _commit(root: Path, ref: str) -> str:
    if ref and ref.isprintable():
        found = _git(root, "rev-parse", "--verify", "-q", "--end-of-options", f"{ref}^{{commit}}")
        if re.fullmatch(rb"[0-9a-f]{40,64}\n", found.stdout):
            return found.stdout.decode().strip()
    fix = "name a branch, a tag or a commit that this clone has"
    raise NotFoundError.of("no-commit", f"the repository has no commit {ref!r}", fix)


def _start(root: Path, *arguments: str) -> "subprocess.Popen[bytes]":
    environment = {n: v for n, v in os.environ.items() if n not in _OF_ANOTHER_REPOSITORY}
    environment |= {"GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
    pipe = subprocess.PIPE
    try:
        return subprocess.Popen(
            ["git", *arguments], cwd=root, env=environment, stdin=pipe, stdout=pipe, stderr=pipe
        )
    except OSError as error:
        message = f"git cannot be started: {error.strerror}"
        raise GreenroomError.of("no-git", message, "install git, or use the folder") from None


def _git(root: Path, *arguments: str) -> "subprocess.CompletedProcess[bytes]":
    with _start(root, *arguments) as process:
        printed, complaint = process.communicate()
    return subprocess.CompletedProcess(arguments, process.returncode, printed, complaint)


class _Blob(NamedTuple):
    mode: str
    id: str
    size: int


class _Tree:
    """Paths are from the repository's top."""

    def __init__(self, listed: bytes, reader: "subprocess.Popen[bytes]", limits: Limits) -> None:
        self._reader, self._limits = reader, limits
        self.blobs: dict[str, _Blob] = {}
        for entry in filter(None, listed.split(b"\0")):
            about, _, path = entry.partition(b"\t")
            mode, kind, name, size = about.decode().split()
            if kind == "blob":
                self.blobs[os.fsdecode(path)] = _Blob(
                    mode, name, int(size) if size.isdigit() else 0
                )

    def text(self, path: str) -> str:
        blob, asking, answers = self.blobs[path], self._reader.stdin, self._reader.stdout
        assert asking is not None and answers is not None
        if blob.size > self._limits.authored_bytes:
            raise too_large(Place(path), self._limits)
        asking.write(f"{blob.id}\n".encode())
        asking.flush()
        if answers.readline().split()[1:2] != [b"blob"]:
            message = "this clone does not hold the file"
            raise GreenroomError.of("cannot-read", message, "fetch the commit whole", Place(path))
        return decode(answers.read(blob.size + 1)[:-1])

    def followed(self, path: str) -> str:
        """Where a path leads once its links are followed."""
        for _ in range(_MOST_LINKS):
            parts = posixpath.normpath(path).split("/")
            along = ("/".join(parts[:length]) for length in range(1, len(parts) + 1))
            link = next((p for p in along if p in self.blobs and self.blobs[p].mode == _LINK), None)
            if link is None:
                break
            rest = parts[link.count("/") + 1 :]
            path = posixpath.join(posixpath.dirname(link), self.text(link), *rest)
        return posixpath.normpath(path)


class _Files(Mapping[str, str]):
    """The same, from the plugin's folder."""

    def __init__(self, tree: _Tree, prefix: str) -> None:
        self._tree, self._prefix = tree, prefix

    def real_path(self, relative: str) -> str:
        real = self._tree.followed(posixpath.join(self._prefix, relative))
        if real.partition("/")[0] in ("", ".."):
            return f"../{real}"
        return posixpath.relpath(f"/{real}", f"/{self._prefix}")

    def is_file(self, relative: str) -> bool:
        return self._tree.followed(posixpath.join(self._prefix, relative)) in self._tree.blobs

    def __getitem__(self, relative: str) -> str:
        return self._tree.text(self._tree.followed(posixpath.join(self._prefix, relative)))

    def __iter__(self) -> Iterator[str]:
        start = f"{self._prefix}/".lstrip("/")
        return (path.removeprefix(start) for path in self._tree.blobs if path.startswith(start))

    def __len__(self) -> int:
        return sum(1 for _ in self)


class _CommitFolder(HeldFolder):
    def __init__(self, root: Path, limits: Limits, files: _Files) -> None:
        super().__init__(root, limits, files)
        self._linked = files

    def real_path(self, relative: str) -> str:
        return self._linked.real_path(relative)

    def is_folder(self, relative: str) -> bool:
        if self.real_path(relative).startswith("../"):  # a link, which may lead to one
            return not self._linked.is_file(relative)
        return super().is_folder(relative)
