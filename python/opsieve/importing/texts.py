"""Text and JSON files, as people save them."""

from __future__ import annotations

import io
import json
import re
from typing import Any

from .entries import BadFile, Json, Unusable, shown

# Strings, and outside them what people type in JSON: comments, last commas, a code fence.
_EDITS = re.compile(r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|//.*|/\*[\s\S]*?(?:\*/|\Z)|,(?=\s*[]}])|```\w*')


def open_text(data: bytes) -> io.TextIOWrapper:
    """Only names and remarks are not ASCII, so a wrong guess at GBK changes no case."""
    encoding = json.detect_encoding(data)
    if encoding == "utf-8":
        try:
            data.decode()
        except UnicodeDecodeError:
            encoding = "gb18030"
    return io.TextIOWrapper(io.BytesIO(data), encoding, errors="replace", newline="")


def parse_json(source: str) -> Any:
    try:
        try:
            return json.loads(source, object_pairs_hook=_without_repeats)
        except json.JSONDecodeError:
            return json.loads(_EDITS.sub(_blanked, source), object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        rest = source[error.pos :].strip()
        is_cut = not rest or error.msg.startswith("Unterminated string")
        cause = "the file ends too soon" if is_cut else f"{error.msg}, at {shown(rest[:20])}"
        raise BadFile(f"line {error.lineno}, column {error.colno}: is not JSON: {cause}") from None
    except RecursionError:
        raise BadFile("is nested too deeply") from None
    except ValueError:
        raise BadFile("holds a number that is too long") from None


def _blanked(found: re.Match[str]) -> str:
    """Lines and columns stay as they are."""
    return found[0] if found[0].startswith('"') else re.sub(".", " ", found[0])


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    members: Json = {}
    for key, value in pairs:
        if members.setdefault(key, value) is not value and members[key] != value:
            raise BadFile(f"the key {shown(key)} is given twice, with different values")
    return members


def fields_of(value: Any, field: str) -> Json:
    """An object, with its keys in lower case."""
    if not isinstance(value, dict):
        raise Unusable(f"{field}: must be an object, not {shown(value)}")
    return {key.strip().lower(): each for key, each in value.items()}


def list_of(value: Any, field: str) -> list[Any]:
    if not isinstance(value, list):
        raise Unusable(f"{field}: must be a list, not {shown(value)}")
    return value
