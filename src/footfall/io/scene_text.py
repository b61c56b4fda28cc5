"""Changing a scene file so that its comments, order and line endings stay.

tomlkit gathers all tables of one name in one place, so each table is parsed by itself here.
"""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import tomlkit
from tomlkit.items import InlineTable, Table

from footfall.errors import FootfallError, file_errors
from footfall.io.files import atomic_write
from footfall.io.scene_file import parse_scene_file

_MARK = "\N{BYTE ORDER MARK}"
_SUBTABLE = re.compile(r"\s*\[\[?[^.\]]+\.")
_WAS = re.compile(r"(^|; )was \{.*")


@dataclass(eq=False)
class _Section:
    name: str | None
    document: tomlkit.TOMLDocument
    tail: str = ""
    """The blank lines and comments after its last key, which new keys go above."""

    @classmethod
    def of(cls, text: str) -> Self:
        lines = text.splitlines(keepends=True)
        last = max(n for n, line in enumerate(lines) if line.strip()[:1] not in ("", "#")) + 1
        document = tomlkit.parse("".join(lines[:last]))
        name = None if _SUBTABLE.match(text) else next(iter(document))
        return cls(name, document, "".join(lines[last:]))

    @property
    def table(self) -> Any:
        found = self.document[self.name or ""]
        return found[0] if isinstance(found, list) else found


class SceneText:
    """A scene file's text. Its tables are tomlkit's, and are changed in place."""

    def __init__(self, text: str) -> None:
        self._mark, self._newline = _MARK * text.startswith(_MARK), "\r\n" * ("\r\n" in text)
        top, *rest = _split(text.removeprefix(_MARK).replace("\r\n", "\n").rstrip("\n") + "\n")
        # A comment just above the first table is about that table, unless it heads the file.
        before = re.search(r"(?<=\n)\n+([ \t]*#.*\n)*\Z", top)
        end = before.start() if before else len(top)
        self.root = tomlkit.parse(top[:end])
        """The keys above the first table."""
        self._gap, self._sections = top[end:], list(map(_Section.of, rest))

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a scene file, which must be a valid one."""
        with file_errors(path):
            text = path.read_bytes().decode()
        parse_scene_file(text.removeprefix(_MARK), path)
        return cls(text)

    def __str__(self) -> str:
        parts = [tomlkit.dumps(section.document) + section.tail for section in self._sections]
        text = "".join([tomlkit.dumps(self.root), self._gap, *parts])
        return self._mark + text.replace("\n", self._newline or "\n")

    def write(self, path: Path) -> None:
        """Replace the scene file, unless that would leave one that cannot be read."""
        text = str(self)
        parse_scene_file(text.removeprefix(_MARK), path)
        with atomic_write(path.resolve()) as scratch:
            scratch.touch(0o600)
            scratch.write_bytes(text.encode())
            scratch.chmod(path.stat().st_mode)  # It may be private, for a stream's password.

    def tables(self, name: str) -> list[Any]:
        """Return the tables of a name, be they written with headers or inline."""
        if name in self.root:
            found: Any = self.root[name]
            return list(found) if isinstance(found, list) else [found]
        return [section.table for section in self._sections if section.name == name]

    def camera(self, name: str) -> Any:
        """Return a camera's table."""
        for table in self.tables("camera"):
            if str(table["name"]) == name:
                return table
        raise FootfallError(f"camera {name!r} is no longer in the scene")

    def append(self, name: str, values: Mapping[str, Any]) -> None:
        """Add a [[table]] after the others of its name, or else at the end."""
        if name in self.root:
            inline: Any = self.root[name]
            inline.append(_inline(values))
            return
        names = [section.name for section in self._sections]
        place = len(names) - (names[::-1].index(name) if name in names else 0)
        added = _Section.of(tomlkit.dumps({name: [dict(values)]}))
        if 0 < place < len(names):
            added.tail, self._sections[place - 1].tail = self._sections[place - 1].tail, "\n"
        elif place:
            self._sections[-1].tail += "\n"
        self._sections.insert(place, added)

    def remove(self, name: str, index: int = 0) -> None:
        """Take out one of the tables of a name. The comments between tables stay."""
        if isinstance(inline := self.root.get(name), list):
            del inline[index]
        elif inline is not None:
            del self.root[name]
        elif own := [section for section in self._sections if section.name == name]:
            gone = own[index]
            gone.name, gone.document, gone.tail = None, tomlkit.document(), gone.tail.lstrip("\n")

    def set_table(self, name: str, values: Mapping[str, Any]) -> None:
        """Give the one table of a name just these values. A new one is written inline."""
        found = self.tables(name)
        if not found or not isinstance(found[0], Mapping) or name in self.root:
            self.root[name] = _inline(values)
            return
        for key in {**found[0], **values}:
            set_key(found[0], key, values.get(key))


def set_key(table: Any, key: str, value: Any) -> None:
    """Set a key where it stands, or take it out for None. What is the same is not rewritten."""
    old = table.get(key) if isinstance(key, str) else table[key]
    if value is None:
        table.pop(key, None)
    elif (
        isinstance(old, list) and isinstance(value, list) and "\n" in tomlkit.item(old).as_string()
    ):
        # Each of its lines may have a comment.
        for index, part in enumerate(value[: len(old)]):
            set_key(old, index, part)  # type: ignore[arg-type]
        old.extend(value[len(old) :])
        while len(old) > len(value):
            del old[len(old) - 1]
    elif old is None or tomlkit.item(old).unwrap() != value:
        table[key] = value


def replace_keys(table: Any, key: str, value: Any, others: Iterable[str] = ()) -> None:
    """Set `key`, and take out the `others`. What they all were stays behind as a comment."""
    items = {name: tomlkit.item(table[name]) for name in (key, *others) if name in table}
    remarks = [_WAS.sub("", item.trivia.comment.lstrip("# ")) for item in items.values()]
    old = _inline({name: item.unwrap() for name, item in items.items()})
    for name in [name for name in items if name != key or isinstance(items[key], Table)]:
        del table[name]
    table[key] = value
    if old and not isinstance(table, InlineTable):
        table[key].comment("; ".join([*filter(None, remarks), f"was {old.as_string()}"]))


def _inline(values: Mapping[str, Any]) -> InlineTable:
    table = tomlkit.inline_table()
    table.update(values)
    return table


def _split(text: str) -> Iterator[str]:
    """Yield the text above the first table, and then that of each table with its subtables."""
    start, name = 0, None
    for header in re.finditer(r"(?m)^[ \t]*\[[\[\s\"']*([\w-]+).*", text):
        # A line within an array or a string may begin with a bracket too.
        with suppress(tomllib.TOMLDecodeError):
            tomllib.loads(text[start : header.start()])
            if header[1] != name or not _SUBTABLE.match(header[0]):
                yield text[start : header.start()]
                start, name = header.start(), header[1]
    yield text[start:]
