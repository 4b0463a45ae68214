"""Files as people save them give the same cases as clean ones, or a message with the cause."""

import csv
import io
import json
import zipfile
from xml.sax.saxutils import escape

import pytest


def rows_of(text):
    return list(csv.reader(io.StringIO(text)))


def rewritten(text, change=lambda rows: rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(change(rows_of(text)))
    return out.getvalue()


def workbook(text):
    cell = '<c t="inlineStr"><is><t>{}</t></is></c>'.format
    rows = "".join(f"<row>{''.join(cell(escape(c)) for c in row)}</row>" for row in rows_of(text))
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as book:
        sheet = f'<worksheet xmlns="urn:sheet"><sheetData>{rows}</sheetData></worksheet>'
        book.writestr("xl/worksheets/sheet1.xml", sheet)
    return out.getvalue()


def full_width(rows):
    return [[cell.translate(str.maketrans("(),'", "（），’")) for cell in row] for row in rows]


ANY_TEXT = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "GBK": lambda text: text.encode("gbk"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "big-endian UTF-16": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "no last newline": str.rstrip,
}
TABLES = {
    **ANY_TEXT,
    "UTF-16 with no mark": lambda text: text.encode("utf-16-le"),
    "semicolons": lambda text: rewritten(text, delimiter=";"),
    "tabs": lambda text: rewritten(text, delimiter="\t"),
    "all quoted": lambda text: rewritten(text, quoting=csv.QUOTE_ALL),
    "a title": lambda text: "算子用例, 2026\n,,,\n" + text,
    "a hint for Excel": lambda text: "sep=;\n" + rewritten(text, delimiter=";"),
    "upper case": str.upper,
    "a header in words": lambda text: text.replace("input_shapes", " Input Shapes "),
    "other order": lambda text: rewritten(text, lambda rows: [row[::-1] for row in rows]),
    "an index column": lambda text: rewritten(text, lambda rows: [["", *row] for row in rows]),
    "the header again": lambda text: rewritten(text, lambda rows: [*rows[:2], rows[0], *rows[2:]]),
    "full-width brackets": lambda text: rewritten(text, full_width),
    "a code fence": lambda text: f"```csv\n{text}```\n",
    "a workbook": workbook,
}
JSON = {
    **ANY_TEXT,
    "comments": lambda text: "// by hand\n" + text.replace('"inputs"', '/* , ] */ "inputs"'),
    "last commas": lambda text: text.replace("}]}", "},],}"),
    "upper-case keys": lambda text: text.replace('"shape"', '"Shape"').replace("bf16", "BF16"),
    "one line": lambda text: json.dumps(json.loads(text), sort_keys=True),
    "a code fence": lambda text: f"```json\n{text}```\n",
}


def save(path, contents):
    path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())


@pytest.mark.parametrize(
    ("sample", "forms"), [("kernel.csv", TABLES), ("atk.json", JSON), ("dump.json", ANY_TEXT)]
)
def test_every_form_gives_the_same_cases(opsieve, samples, tmp_path, sample, forms):
    (tmp_path / "forms").mkdir()
    for name, form in {"clean": str, **forms}.items():
        save(tmp_path / "forms" / name, form((samples / sample).read_text("utf-8")))
    made = {name: [] for name in ["clean", *forms]}
    for entry in opsieve("import", "forms").report["entries"]:
        made[entry["file"].removeprefix("forms/")].append(entry.get("case"))
    assert any(made["clean"])
    assert made == {name: made["clean"] for name in made}


CASE = """{"opsieve_case": 1, "operator": "anti_quant", "note": "反量化", "tensors": {
  "x": {"dtype": "int8", "shape": [2], "values": [1, -2]},
  "scale": {"dtype": "f32", "shape": [1], "values": [0.5]}}}
"""


def test_every_form_of_a_case_file_replays(opsieve, tmp_path):
    (tmp_path / "forms").mkdir()
    forms = {**ANY_TEXT, "GBK": str, "dtypes": lambda text: text.replace("f32", "Float32")}
    for name, form in forms.items():
        save(tmp_path / "forms" / f"{name}.json", form(CASE))
    run = opsieve("replay", "forms", "--device", "sim")
    assert (run.status, run.report["operators"]["anti_quant"]["elements"]) == (0, 2 * len(forms))


@pytest.mark.parametrize(
    ("cause", "contents"),
    [
        ("note: is not UTF-8", CASE.encode("gbk")),
        ("a comma has nothing after it", CASE.replace("-2]", "-2,]")),
        ("a comma has nothing after it", CASE.replace("]}}}", "]},}}")),
        ('write "nan"', CASE.replace("0.5", "NaN")),
        ('write "-inf"', CASE.replace("0.5", "-Infinity")),
        ("code fence", f"```json\n{CASE}```"),
        ("tensors.x.Shape: is not known here", CASE.replace("shape", "Shape")),
    ],
    ids=range(7),
)
def test_another_form_of_a_case_file_gets_the_cause(opsieve, tmp_path, cause, contents):
    save(tmp_path / "case.json", contents)
    run = opsieve("replay", "case.json")
    assert run.status == 2 and cause in run.err


DAMAGE = {
    "UTF-16 without a byte-order mark": lambda text: f"算子\n{text}".encode("utf-16-le"),
    "old or encrypted Excel file": lambda text: b"\xd0\xcf\x11\xe0" + bytes(100),
    "is empty": lambda text: "",
    "the column op_name is given twice": lambda text: text.replace("remark", "OP_NAME"),
    "are quotes missing?": lambda text: text.replace('"', ""),
    "a quote that is not closed": lambda text: text[:-30],
    "is not a TTK table": lambda text: text.partition("\n")[2],
    "past the limit of 1,048,576 characters": lambda text: text + "x," + "9" * 2**21,
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_table_gets_a_message_with_the_cause(opsieve, samples, tmp_path, cause):
    save(tmp_path / "t.csv", DAMAGE[cause]((samples / "kernel.csv").read_text("utf-8")))
    run = opsieve("import", "t.csv")
    assert any("t.csv" in line and cause in line for line in (run.out + run.err).split("\n"))
