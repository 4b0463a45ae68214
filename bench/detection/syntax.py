"""Clang's syntax tree of a kernel's file, and the part of it that can run."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench.program import SOURCE

Node = dict[str, Any]

WRAPPERS = {"ImplicitCastExpr", "ParenExpr", "ExprWithCleanups", "MaterializeTemporaryExpr"}
FUNCTIONS = {"FunctionDecl", "CXXMethodDecl", "CXXConstructorDecl"}


def parse(file: Path) -> list[Node]:
    """The file's own blocks of namespace opsieve::sim."""
    command = ["clang++", "-std=c++20", f"-I{SOURCE}", "-fsyntax-only", str(file)]
    command += ["-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter=opsieve::sim"]
    dump = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    blocks = json.loads("[" + dump.replace("\n}\n{", "\n},\n{") + "]")
    return [block for block in blocks if block["loc"].get("file") == str(file)]


def children(node: Node) -> list[Node]:
    return list(node.get("inner", []))


def span(node: Node) -> tuple[int, int]:
    first, last = (node["range"][end] for end in ("begin", "end"))
    first, last = first.get("expansionLoc", first), last.get("expansionLoc", last)
    return first["offset"], last["offset"] + last["tokLen"]


def bare(node: Node) -> Node:
    while node.get("kind") in WRAPPERS:
        node = children(node)[0]
    return node


def callee(node: Node) -> str:
    if node.get("kind") != "CallExpr":
        return ""
    return str(bare(children(node)[0]).get("referencedDecl", {}).get("name", ""))


def functions(nodes: list[Node]) -> Iterator[Node]:
    for node in nodes:
        if node.get("isImplicit"):
            continue
        if node["kind"] in FUNCTIONS:
            yield node
        elif node["kind"] in ("NamespaceDecl", "CXXRecordDecl"):
            yield from functions(children(node))


def truth(node: Node, is_a2: bool | None) -> bool | None:
    """A condition's value with every fault and variant off, if that settles it."""
    node = bare(node)
    inner = children(node)
    if callee(node) == "is_a2":
        return is_a2
    # Faults and variants are all that convert to bool by a method.
    if node.get("kind") == "CXXMemberCallExpr" and inner[0].get("name") == "operator bool":
        return False
    if node.get("opcode") == "!":
        operand = truth(inner[0], is_a2)
        return None if operand is None else not operand
    if node.get("opcode") in ("&&", "||"):
        decisive: bool = node["opcode"] == "||"
        values = [truth(operand, is_a2) for operand in inner]
        return decisive if decisive in values else None if None in values else not decisive
    return None


def running_children(node: Node, is_a2: bool) -> list[Node]:
    inner = children(node)
    kind = node.get("kind")
    if kind in ("IfStmt", "ConditionalOperator") and truth(inner[0], is_a2) is not None:
        return inner[1:2] if truth(inner[0], is_a2) else inner[2:]
    if kind == "ForStmt" and truth(inner[2], is_a2) is False:
        return []
    # The rest of these is written elsewhere, or by the compiler.
    if kind in ("LambdaExpr", "CXXForRangeStmt"):
        return inner[-1:]
    if kind in ("CXXDefaultArgExpr", "CXXDefaultInitExpr"):
        return []
    return [] if truth(node, is_a2) is not None else inner
