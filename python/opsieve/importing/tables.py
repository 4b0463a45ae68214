"""The rows of a CSV file or an Excel workbook, by the names in its header."""

from __future__ import annotations

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple
from xml.etree import ElementTree

from .entries import BadFile, OtherFile
from .texts import open_text

LONGEST_CELL = 1 << 20
_MOST_ROWS_ABOVE_HEADER = 50
_MOST_BYTES_UNPACKED = 1 << 29
_MOST_COLUMNS = 1024

IsHeader = Callable[[list[str]], bool]


class Row(NamedTuple):
    place: str
    cells: dict[str, str]
    # Why its cells cannot be trusted.
    problem: str = ""


class _Record(NamedTuple):
    place: str
    cells: list[str]
    problem: str = ""


def rows_of(data: bytes, is_header: IsHeader) -> Iterator[Row]:
    """Raises OtherFile if no row is a header."""
    tables = _sheets(data) if data.startswith(b"PK\3\4") else _delimited(data, is_header)
    has_header = False
    for records in tables:
        for record in islice(records, _MOST_ROWS_ABOVE_HEADER):
            if is_header(_names(record.cells)):
                has_header = True
                yield from _under(record, records, is_header)
    if not has_header:
        raise OtherFile


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s-]+", "_", _stripped(cell)).lower() for cell in cells]


def _stripped(cell: str) -> str:
    return cell.strip().strip("\ufeff\u200b\x1a")


def _under(header: _Record, records: Iterator[_Record], is_header: IsHeader) -> Iterator[Row]:
    names = _columns(header)
    for record in records:
        cells = list(map(_stripped, record.cells))
        problem = record.problem
        # As a table that was pasted from a chat or a wiki ends.
        if "".join(cells) in ("", "```") and not problem:
            continue
        # Tables that were joined end to end each bring their header.
        if not any("(" in cell for cell in cells) and is_header(_names(cells)):
            names = _columns(record)
            continue
        if any(cells[len(names) :]):
            problem = f"has {len(cells)} cells for {len(names)} columns: are quotes missing?"
        yield Row(record.place, dict(zip(names, cells)), problem)


def _columns(header: _Record) -> list[str]:
    names = _names(header.cells)
    seen = set()
    for name in filter(None, names):
        if name in seen:
            raise BadFile(f"{header.place}: the column {name} is given twice")
        seen.add(name)
    return names


def _delimited(data: bytes, is_header: IsHeader) -> Iterator[Iterator[_Record]]:
    csv.field_size_limit(LONGEST_CELL)
    for line in islice(open_text(data), _MOST_ROWS_ABOVE_HEADER):
        for delimiter in ",;\t|":
            if is_header(_names(line[:LONGEST_CELL].replace('"', "").split(delimiter))):
                yield _records(open_text(data), delimiter)
                return


def _records(lines: Iterable[str], delimiter: str) -> Iterator[_Record]:
    taken: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    # Strictly, or a quote that is never closed would silently swallow the rows after it.
    reader = csv.reader(remembered(), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        taken.clear()
        place = f"line {reader.line_num + 1}"
        try:
            yield _Record(place, next(reader))
        except StopIteration:
            return
        except csv.Error as error:
            yield from _line_by_line(taken, reader.line_num, delimiter, str(error))


def _line_by_line(lines: list[str], last: int, delimiter: str, error: str) -> Iterator[_Record]:
    for number, line in enumerate(lines, last - len(lines) + 1):
        cells: list[str] = []
        problem = "has a quote that is not closed" if line.count('"') % 2 else ""
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        except csv.Error:
            is_long = len(line) > LONGEST_CELL
            problem = (
                f"has a cell past the limit of {LONGEST_CELL:,} characters" if is_long else error
            )
        yield _Record(f"line {number}", cells, problem)


def _sheets(data: bytes) -> Iterator[Iterator[_Record]]:
    try:
        book = zipfile.ZipFile(io.BytesIO(data))
    except zipfile.BadZipFile as error:
        raise BadFile(f"is a damaged workbook: {error}") from None
    if sum(member.file_size for member in book.infolist()) > _MOST_BYTES_UNPACKED:
        raise BadFile(f"unpacks to more than the limit of {_MOST_BYTES_UNPACKED:,} bytes")
    shared = "xl/sharedStrings.xml"
    has_shared = shared in book.namelist()
    strings = [_text_in(each) for each in _elements(book, shared, "si")] if has_shared else []
    for name in book.namelist():
        if sheet := re.fullmatch(r"xl/worksheets/sheet(\d+)\.xml", name):
            yield _sheet(book, name, f"sheet {sheet[1]}", strings)


def _elements(book: zipfile.ZipFile, name: str, tag: str) -> Iterator[ElementTree.Element]:
    try:
        for _, element in ElementTree.iterparse(book.open(name)):
            if element.tag.endswith("}" + tag):
                yield element
                element.clear()
    except (ElementTree.ParseError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise BadFile(f"is a damaged workbook: {name}: {error}") from None


def _text_in(element: ElementTree.Element) -> str:
    runs = element.findall("{*}t") + element.findall("{*}r/{*}t")
    return "".join(run.text or "" for run in runs)


def _sheet(book: zipfile.ZipFile, name: str, title: str, strings: list[str]) -> Iterator[_Record]:
    for number, row in enumerate(_elements(book, name, "row"), 1):
        cells: list[str] = []
        for cell in row.findall("{*}c"):
            column = 0
            for letter in cell.get("r", "").rstrip("0123456789")[:3]:
                column = 26 * column + ord(letter) - ord("A") + 1
            cells += [""] * (min(column, _MOST_COLUMNS) - 1 - len(cells))
            cells.append(_value_in(cell, strings))
        yield _Record(f"{title}, row {row.get('r', number)}", cells)


def _value_in(cell: ElementTree.Element, strings: list[str]) -> str:
    inline = cell.find("{*}is")
    value = cell.findtext("{*}v", "") if inline is None else _text_in(inline)
    try:
        return strings[int(value)] if cell.get("t") == "s" else value
    except (ValueError, IndexError):
        raise BadFile(f"is a damaged workbook: cell {cell.get('r')} has no text") from None
