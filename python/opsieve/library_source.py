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


def functions() -> list[dict[str, Any]]:
    """Those of every file, for importing/conventions.cpp."""
    found = []
    for file in sorted(FOLDER.glob("[!_.]*.py")):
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
    """For an exported test: `kernel` and the functions that it calls. Empty for a user's file."""
    if Path(path).resolve().parent != FOLDER:
        return ""
    source = Path(path).read_text(encoding="utf-8")
    defined = [each for each in ast.parse(source).body if isinstance(each, ast.FunctionDef)]
    needed, kept = {"kernel"}, []
    # In the library, a function comes after those that it calls.
    for function in reversed(defined):
        if function.name in needed:
            needed |= {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
            kept.append(f"{ast.get_source_segment(source, function)}\n")
    return "\n\n".join(reversed(kept))
