"""Reads the library's operator files as text, which needs no torch.

A file's BINDINGS say how other software calls its operator, so that such calls can be imported.
"torch" and "cann" map a function's name, or several names, to its parameters in order. A parameter
is the operator's own name for it, or a dict of that "name" and any of "default", "codes",
"is_ignored" and "is_tensor", as operators/function.h describes them. "aliases" has the vendor's
other names for each parameter.
"""

from __future__ import annotations

import ast
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).resolve().parent / "library"


def functions() -> list[dict[str, Any]]:
    """Those of every file, for importing/library_functions.cpp."""
    found = []
    for file in sorted(FOLDER.glob("[!_.]*.py")):
        bindings = _bindings_in(file)
        aliases = bindings.pop("aliases", {})
        for interface, signatures in bindings.items():
            for names, listed in signatures.items():
                parameters = [{"name": each} if isinstance(each, str) else each for each in listed]
                found.append(
                    {
                        "operator": file.stem,
                        "interface": interface,
                        "names": [names] if isinstance(names, str) else names,
                        "parameters": [
                            {**p, "aliases": aliases.get(p["name"], [])} for p in parameters
                        ],
                    }
                )
    return found


def _bindings_in(file: Path) -> Any:
    for statement in ast.parse(file.read_bytes()).body:
        if isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]) == "BINDINGS":
            return ast.literal_eval(statement.value)
    return {}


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
