"""Whether a commit is sure to leave every fleet as it is.

Asking `fleet.locate` would cost more than all the rest of such a run, so this goes by file names and a rough
reading of the settings, and answers no at any doubt. A property test holds it to what the full run finds.
"""

from __future__ import annotations

import os
import re

from kbcheck.errors import GitError
from kbcheck.files.git import Repository, find_repository_root, split_records, working_directory
from kbcheck.files.hook_call import find_push, is_run_by_hand, named_range

_CONFIG, _MANIFEST, _CARD = ".kbcheck.yaml", "fleet.txt", "agent.txt"
_MAKE_A_BASE = (_CARD, "MAP.md", "INDEX.md", "MAPA.md")
_ALWAYS_MATTER = (*_MAKE_A_BASE, _MANIFEST, "kb-aliases.txt", ".gitignore", ".gitattributes")
_NOTES, _TABLES = (".md", ".mdx", ".markdown"), (".tsv", ".csv")
_UNSEARCHED = ("node_modules", "target", "dist", "build")


def is_unrelated_commit() -> bool:
    root = find_repository_root(working_directory())
    if root is None or is_run_by_hand() or named_range() or find_push():
        return False
    repository = Repository(root)
    try:
        # A merge can drop the other side's work and stage nothing.
        return not repository.merging_parents() and _is_unrelated(repository)
    except (GitError, OSError, UnicodeError):  # the full run says what is wrong
        return False
    finally:
        repository.close()


def _is_unrelated(repository: Repository) -> bool:
    fields = split_records(
        repository.run("diff-index", "--cached", "--name-status", "--no-renames", "-z", "HEAD", "--")
    )
    changes = dict(zip(fields[1::2], fields[::2], strict=True))
    if not changes or "U" in changes.values() or any(map(_has_telling_name, changes)):
        return False
    # These matter inside a base: a note, and any file that a note may link to and that is going.
    placed = [path for path, how in changes.items() if how not in "AM" or path.lower().endswith(_NOTES)]
    if any(os.path.exists(f"{repository.root}/{above}{_CARD}") for path in placed for above in _above(path)):
        return False
    tree = _Tree(repository)
    if tree.has_untracked_fleet() or any(map(tree.may_name, changes)):
        return False
    # An attached base can lie anywhere, and any new file can bring its folder into being.
    if (placed or "A" in changes.values()) and tree.attaches():
        return False
    return all(map(tree.is_outside, placed))


def _has_telling_name(path: str) -> bool:
    parts = path.split("/")
    return (
        parts[-1] in _ALWAYS_MATTER
        or path.lower().endswith(_TABLES)
        or any(part == "fleet" or part.startswith(".kbcheck") for part in parts)
    )


def _above(path: str) -> list[str]:
    """The folders that hold the path, each with its closing slash, from the root down."""
    return ["", *(path[: slash.end()] for slash in re.finditer("/", path))]


class _Tree:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        names = (*_MAKE_A_BASE, _MANIFEST, _CONFIG, "fleet/**")
        listed = repository.run("ls-files", "--stage", "-z", "--", *(f":(glob)**/{name}" for name in names))
        records = (record.partition("\t") for record in split_records(listed))
        self._blobs = {path: about.split()[1] for about, _, path in records if about.startswith("100")}
        configs = {_CONFIG, *self._named(_CONFIG)}  # the root's counts even before it is added
        self._configs = {path: self._text(path) for path in configs}

    def has_untracked_fleet(self) -> bool:
        is_tracked = any(path.startswith("fleet/") for path in self._named(*_MAKE_A_BASE))
        return not is_tracked and os.path.isdir(os.path.join(self._repository.root, "fleet"))

    def attaches(self) -> bool:
        return any("attach" in self._text(manifest).lower() for manifest in self._named(_MANIFEST))

    def may_name(self, path: str) -> bool:
        """Whether a config could mean this file as gold or as its baseline."""
        name = path.rpartition("/")[2].lower()
        for text in self._configs.values():
            value = _value("gold|baseline", text)
            patterns = re.findall(r"[^\s,\"']*(?:[*?\\]|[^\s:]\[|\][^\s,}])[^\s,\"']*", value)
            if name in text.lower() and value:
                return True
            if not all(pattern.rstrip("]}").endswith(_TABLES) for pattern in patterns):
                return True
        return False

    def is_outside(self, path: str) -> bool:
        """Whether the file is sure to lie in no base."""
        if roots := re.findall(r"[^\s,\"'\[\]{}-][^\s,\"'\[\]{}]*", _value("roots", self._configs[_CONFIG])):
            is_plain = all(re.fullmatch(r"\w[\w-]*(/\w[\w.-]*)*/?", root) for root in roots)
            return is_plain and not any(
                f"{path}/".lower().startswith(root.lower().rstrip("/")) for root in roots
            )
        if any(_value("roots", text) for text in self._configs.values()):
            return False
        return all(map(self._leaves_out, _above(path)))

    def _leaves_out(self, folder: str) -> bool:
        """A folder is read whole if it is a base, or if it has to hold a fleet and holds no agent."""
        if any(folder + name in self._blobs for name in _MAKE_A_BASE):
            return False
        cards = [path.removeprefix(folder) for path in self._named(_CARD) if path.startswith(folder)]
        if any(path.startswith(f"{folder}fleet/") for path in self._blobs):
            return any(re.fullmatch(r"fleet/[^./][^/]*/[^/]+", card) for card in cards)
        if folder and not any(folder + name in self._blobs for name in (_CONFIG, _MANIFEST)):
            return True
        return any(
            all(part[0] != "." and part not in _UNSEARCHED for part in card.split("/")) for card in cards
        )

    def _named(self, *names: str) -> list[str]:
        return [path for path in self._blobs if path.rpartition("/")[2] in names]

    def _text(self, path: str) -> str:
        """What is staged, then what is on disk, which differs if it is stored through a filter."""
        limit, full = 1 << 20, os.path.join(self._repository.root, path)
        data = self._repository.read_blob(self._blobs[path], limit) if path in self._blobs else b""
        if data is not None and os.path.isfile(full):
            with open(full, "rb") as file:
                data += b"\nend: \n" + file.read(limit)
        if data is None or b"\0" in data or len(data) > limit:
            raise UnicodeError
        return data.decode()


def _value(keys: str, text: str) -> str:
    """All that follows these keys of a YAML text, up to the next key at the margin, less comments."""
    bare = re.sub(r"(?m)(^|\s)#.*", "", text)
    return " ".join(re.findall(rf"(?ms)\b(?:{keys})[\"']?\s*:(.*?)(?=^[\w\"'-]+:|\Z)", bare))
