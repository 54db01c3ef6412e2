"""YAML as people write it, with errors that name the line."""

from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any

import pydantic
import yaml

from sonargym.errors import InputError
from sonargym.storage import KeyPath, Parsed, describe, first_problem, read_bytes

MAX_DEPTH = 20
MAX_VALUES = 1_000_000  # in a YAML file, with an alias counted as all that it stands for
LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
NULLS = {"", "~", "null", "Null", "NULL"}
HINTS = {  # for what typing, or copying from a web page, leaves in YAML
    b"\t": "indent with spaces, not tabs",
    "\xa0".encode(): "replace the non-breaking space here, or in the line before, with a plain one",
    b"```": "remove the lines of ```",
}


class YamlFile:
    """A YAML file whose values all stay text until a schema says what they are.

    So `1e-2` is a number, and a world called `no` or `007` keeps its name. Keys are lower-cased,
    and a key with no value counts as absent.

    Args:
        path: The file, which is read at once. Its keys and values are then in `content`.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._source = read_bytes(path)
        self._value_count = 0
        self._anchors: dict[str, tuple[object, int]] = {}  # name: (value, the values it holds)
        try:
            self.content: dict[str, Any] = self._document(yaml.parse(self._source, LOADER))
        except yaml.MarkedYAMLError as error:
            raise self._syntax_error(error) from None
        except yaml.YAMLError:
            raise InputError(f"{path}: not a text file in UTF-8") from None

    def parse(self, schema: type[Parsed]) -> Parsed:
        """The content as an instance of a schema.

        Args:
            schema: The class that describes the whole file.
        """
        try:
            return schema.model_validate(self.content)
        except pydantic.ValidationError as error:
            raise self.error(*first_problem(error)) from None

    def error(self, keys: KeyPath, cause: str) -> InputError:
        """An error to raise, which names the file, the line and the keys.

        Args:
            keys: The keys and list indices that lead to the faulty value.
            cause: What is wrong with it.
        """
        return self._error_in_line(self._line_of(keys), describe(keys, cause))

    def _line_of(self, keys: KeyPath) -> int:
        """The line, from 0, of the last of the keys that is in the file."""
        node: yaml.Node = next(yaml.compose_all(self._source, LOADER))
        line = node.start_mark.line
        for step in keys:
            if isinstance(node, yaml.MappingNode):
                for key, value in node.value:
                    if str(key.value).lower() == step:
                        node = value
                        line = key.start_mark.line
            elif isinstance(node, yaml.SequenceNode) and step in range(len(node.value)):
                node = node.value[step]
                line = node.start_mark.line
        return line

    def _syntax_error(self, error: yaml.MarkedYAMLError) -> InputError:
        """PyYAML's error, with hints about stray characters in its line or the one before."""
        line = error.problem_mark.line if error.problem_mark else 0
        lines_so_far = [text for text in self._source.splitlines()[: line + 1] if text.strip()]
        nearby = b"".join(lines_so_far[-2:])
        hints = [hint for stray, hint in HINTS.items() if stray in nearby]
        cause = f"not valid YAML: {error.problem} {error.context or ''}".strip()
        return self._error_in_line(line, "; ".join([cause, *hints]))

    def _document(self, events: Iterator[yaml.Event]) -> dict[str, Any]:
        documents = []
        for event in events:
            if type(event) is yaml.DocumentStartEvent:
                documents.append(self._value(next(events), events, depth=0))
        if not documents or not isinstance(documents[0], dict):
            raise InputError(f"{self.path}: expected lines of the form 'key: value'")
        if any(documents[1:]):
            raise InputError(f"{self.path}: a line of --- begins a second document; keep one")
        return documents[0]

    def _value(self, event: Any, events: Iterator[yaml.Event], depth: int) -> object:
        """The value that begins with `event`. Limits are checked on the way, to refuse early."""
        value: object = None
        count_before = self._value_count
        self._value_count += 1
        if type(event) is yaml.AliasEvent:
            if event.anchor not in self._anchors:
                raise self._error_at(event, f"*{event.anchor} has no &{event.anchor} before it")
            value, size = self._anchors[event.anchor]
            self._value_count += size
        if depth > MAX_DEPTH or self._value_count > MAX_VALUES:
            raise self._error_at(
                event, f"past the limit of {MAX_VALUES:,} values or {MAX_DEPTH} levels"
            )
        if type(event) is yaml.ScalarEvent:
            value = None if not event.style and event.value in NULLS else event.value
        elif type(event) is yaml.SequenceStartEvent:
            value = [self._value(item, events, depth + 1) for item in takewhile(_is_inside, events)]
        elif type(event) is yaml.MappingStartEvent:
            value = self._mapping(events, depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, self._value_count - count_before
        return value

    def _mapping(self, events: Iterator[yaml.Event], depth: int) -> dict[str, object]:
        content: dict[str, Any] = {}
        for key in takewhile(_is_inside, events):
            if type(key) is not yaml.ScalarEvent:
                raise self._error_at(key, "a key must be a name")
            if "\xa0" in key.value:
                raise self._error_at(
                    key, f"replace the non-breaking spaces in {key.value!r:.40} with plain ones"
                )
            name = key.value.lower()
            if name in content:
                raise self._error_at(key, f"{name!r} is given twice")
            content[name] = self._value(next(events), events, depth)
            if content[name] is None and not name.isidentifier():  # as in {x: 1,5} or {x:1}
                raise self._error_at(
                    key,
                    f"{name!r} has no value; write decimals with a point, and a space after ':'",
                )
        if isinstance(content.get("<<"), dict):  # YAML's merge key
            inherited = content.pop("<<")
            content = inherited | content
        return {name: value for name, value in content.items() if value is not None}

    def _error_at(self, event: yaml.Event, cause: str) -> InputError:
        assert event.start_mark
        return self._error_in_line(event.start_mark.line, cause)

    def _error_in_line(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.path}: line {line + 1}: {cause}")


def _is_inside(event: yaml.Event) -> bool:
    """False for the event that ends a list or a mapping."""
    return not isinstance(event, yaml.CollectionEndEvent)
