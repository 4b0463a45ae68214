"""Reads the library's operator files as text, which needs no torch.

A file's BINDINGS say how other software calls its operator, so that such calls can be imported.
They map the names of functions to a Python parameter list, which uses the operator's own names.
ALIASES has the vendor's other names for a parameter. An annotation is one of these:

    ignored, ignored_tensor   the operator lacks it, and any value can be imported
    tensor                    the operator lacks it, so it must be absent
    ("half", "interleave")    the texts that are passed as 0, 1 and so on
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).resolve().parent / "library"


def files() -> dict[str, Path]:
    """By their operators' names. A file whose name starts with _ holds shared code."""
    return dict(sorted((file.stem, file) for file in FOLDER.rglob("[!_.]*.py")))


def is_shipped(path: str) -> bool:
    return Path(path).resolve().is_relative_to(FOLDER)


def functions() -> list[dict[str, Any]]:
    """Those of every file, for importing/conventions.cpp."""
    found = []
    for file in files().values():
        statements = ast.parse(file.read_bytes()).body
        constants = {
            name: ast.literal_eval(each.value)
            for each in statements
            if isinstance(each, ast.Assign)
            and (name := ast.unparse(each.targets[0])) in ("BINDINGS", "ALIASES")
        }
        for names, listed in constants.get("BINDINGS", {}).items():
            parameters = list(_parameters(listed, constants.get("ALIASES", {})))
            found += [
                {"operator": file.stem, "name": name, "parameters": parameters}
                for name in names.split()
            ]
    return found


def _parameters(listed: str, aliases: dict[str, list[str]]) -> Iterator[dict[str, Any]]:
    function: Any = ast.parse(f"def function({listed}): ...").body[0]
    arguments, defaults = function.args.args, map(ast.literal_eval, function.args.defaults)
    padding = [None] * (len(arguments) - len(function.args.defaults))
    for argument, default in zip(arguments, [*padding, *defaults]):
        note = argument.annotation
        yield {
            "name": argument.arg,
            "aliases": aliases.get(argument.arg, []),
            "default": default,
            "marks": note.id.split("_") if isinstance(note, ast.Name) else [],
            "codes": ast.literal_eval(note) if isinstance(note, ast.Tuple) else [],
        }


def kernel_source(path: str) -> str:
    """For an exported test: `kernel` and all that it uses. Empty for a user's file."""
    if not is_shipped(path):
        return ""
    return "\n\n".join(dict.fromkeys(_definitions(Path(path), {"kernel"})))


def imported_source(path: str) -> str:
    """For an exported test of a changed copy of a library file: the modules that it imports."""
    if is_shipped(path):
        return ""
    calls = []
    for name in dict.fromkeys(_imported_by(Path(path))):
        lines = _file_of(name).read_text(encoding="utf-8").splitlines(keepends=True)
        calls.append(
            f"provide({name!r}, (\n" + "".join(f"    {each!r}\n" for each in lines) + "))\n"
        )
    return "".join(calls)


def _imported_by(file: Path) -> Iterator[str]:
    """Each comes after those that it imports itself."""
    for statement in ast.walk(ast.parse(file.read_bytes())):
        if (name := _own_module_in(statement)) and _file_of(name).is_file():
            yield from _imported_by(_file_of(name))
            yield name


def _own_module_in(statement: ast.AST) -> str:
    name = str(statement.module) if isinstance(statement, ast.ImportFrom) else ""
    return name if name.startswith("opsieve.") else ""


def _file_of(module: str) -> Path:
    return FOLDER.parent.parent.joinpath(*module.split(".")).with_suffix(".py")


def _definitions(file: Path, names: set[str]) -> list[str]:
    """Of these names and of what they use, with opsieve's own modules written out."""
    source = file.read_text(encoding="utf-8")
    lines, needed = source.splitlines(keepends=True), set(names)
    kept: list[str] = []
    # In the library, a definition comes after those that it uses.
    for statement in reversed(ast.parse(source).body):
        if not (wanted := needed & _names_defined_by(statement)):
            continue
        if module := _own_module_in(statement):
            kept[:0] = _definitions(_file_of(module), wanted)
            continue
        # Decorators are left behind.
        parts: list[ast.AST] = [statement]
        if isinstance(statement, ast.FunctionDef):
            parts = [*statement.body, *statement.args.defaults]
        needed |= {n.id for part in parts for n in ast.walk(part) if isinstance(n, ast.Name)}
        kept.insert(0, "".join(lines[statement.lineno - 1 : statement.end_lineno]))
    return kept


def _names_defined_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef):
        return {statement.name}
    if isinstance(statement, (ast.Import, ast.ImportFrom)):
        # An exported test imports these itself.
        return {each.asname or each.name for each in statement.names} - {"torch", "F", "Tensor"}
    if isinstance(statement, ast.Assign):
        # Only constants: a variable of the declaration may have the name of a function's own.
        return {name for name in map(ast.unparse, statement.targets) if name.isupper()}
    return set()
