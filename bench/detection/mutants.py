"""Mechanical mutants of the software NPU's kernels and tiling.

All of them are compiled into one library, each behind a test of OPSIEVE_SIM_MUTANT.
"""

import hashlib
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.detection import syntax
from bench.detection.subjects import OPERATORS, Subject
from bench.detection.syntax import Node, bare, children, span
from bench.program import SOURCE

SIM = SOURCE / "adapters" / "sim"
FILES = {
    "repeat": "repeat_interleave_grad.cpp",
    "swiglu": "swiglu_group_quant_grad.cpp",
    "rope": "apply_rotary_pos_emb.cpp",
    "mhc": "mhc_pre.cpp",
    "quant": "anti_quant.cpp",
}
SWAPS = {
    **{"+": "-", "-": "+", "*": "+", "/": "*", "%": "/", "+=": "-=", "*=": "+=", "&": "|"},
    **{"==": "!=", "!=": "==", "&&": "||", "||": "&&", ">>": "<<"},
}
BOUNDS = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
STATEMENTS = {"BinaryOperator", "CompoundAssignOperator", "CallExpr", "CXXMemberCallExpr"}
NARROWER = {"int64_t": "int64_t{{int16_t({})}}", "float": "round_away_to_bf16({})"}
SELECTOR = """#include <cstdlib>
inline const int kMutant = std::atoi(std::getenv("OPSIEVE_SIM_MUTANT"));
"""


@dataclass(frozen=True)
class Edit:
    kind: str
    begin: int
    end: int
    replacement: str


@dataclass(frozen=True)
class Mutant:
    # The operator and a hash of the edit, which outlasts changes elsewhere in the file.
    name: str
    edit: Edit
    # The 950, unless only an A2 runs this code.
    chip: str
    description: str

    @property
    def prefix(self) -> str:
        return self.name.partition(".")[0]


def statements_in(node: Node) -> list[Node]:
    inner = children(node)
    bodies = {"CompoundStmt": inner, "IfStmt": inner[1:], "ForStmt": inner[-1:]}
    return bodies.get(node.get("kind", ""), [])


def edits_of(node: Node, source: str) -> Iterator[Edit]:
    def text(part: Node) -> str:
        return source[slice(*span(part))]

    kind, opcode, inner = node.get("kind"), node.get("opcode", ""), children(node)
    if kind in ("BinaryOperator", "CompoundAssignOperator") and opcode in SWAPS | BOUNDS:
        # An operand that is a fault's switch is no part of the kernel.
        if all(syntax.truth(operand, None) is None for operand in inner):
            swapped = f"({text(inner[0])}) {(SWAPS | BOUNDS)[opcode]} ({text(inner[1])})"
            yield Edit("operator" if opcode in SWAPS else "off by one", *span(node), swapped)
    elif syntax.callee(node) in ("min", "max"):
        name = syntax.callee(node)
        other = "max" if name == "min" else "min"
        yield Edit("operator", *span(node), text(node).replace(name, other, 1))
    elif syntax.callee(node) == "ceil_div":
        yield Edit("off by one", *span(node), f"({text(inner[1])}) / ({text(inner[2])})")
    elif kind == "IntegerLiteral" and text(node).isdigit():
        yield Edit("off by one", *span(node), str(int(text(node)) + 1))
    elif kind == "VarDecl" and node.get("init") == "c":
        cast = NARROWER.get(node["type"]["qualType"].removeprefix("const "))
        if cast and bare(inner[0])["kind"] != "IntegerLiteral":
            yield Edit("narrowed", *span(inner[0]), cast.format(text(inner[0])))


def is_validation(node: Node) -> bool:
    return syntax.callee(bare(node)) in ("require", "tiling_needs", "validate")


def edits_under(node: Node, source: str, is_a2: bool) -> Iterator[Edit]:
    if is_validation(node) or node.get("constexpr") or syntax.truth(node, is_a2) is not None:
        return
    yield from edits_of(node, source)
    for child in syntax.running_children(node, is_a2):
        is_statement = any(child is statement for statement in statements_in(node))
        if is_statement and bare(child).get("kind") in STATEMENTS and not is_validation(child):
            yield Edit("dropped", *span(child), "")
        yield from edits_under(child, source, is_a2)


def candidates(prefix: str) -> Iterator[Mutant]:
    file = SIM / FILES[prefix]
    source = file.read_text(encoding="ascii")
    seen: Counter[str] = Counter()
    for function in syntax.functions(syntax.parse(file)):
        if function["name"].startswith("validate"):
            continue
        chips: dict[Edit, str] = {}
        for chip in ("950", "a2"):
            for edit in edits_under(function, source, chip == "a2"):
                chips.setdefault(edit, chip)
        for edit, chip in chips.items():
            change = f"{source[edit.begin : edit.end]} -> {edit.replacement or 'nothing'}"
            change = f"{function['name']}: {' '.join(change.split())}"
            seen[change] += 1
            digest = hashlib.sha256(f"{prefix} {change} {seen[change]}".encode()).hexdigest()
            line = source.count("\n", 0, edit.begin) + 1
            yield Mutant(f"{prefix}.{digest[:8]}", edit, chip, f"{file.name}:{line} {change}")


def sample(count: int) -> list[Mutant]:
    """Those with the lowest hashes, so that nobody chooses."""
    every = [mutant for prefix in FILES for mutant in candidates(prefix)]
    print(f"{min(count, len(every))} of {len(every)} possible mutants")
    return sorted(every, key=lambda mutant: mutant.name.partition(".")[2])[:count]


def with_edits(source: str, edits: dict[int, Edit]) -> str:
    """Wraps each edited expression in a choice. Expressions nest, so the wrappers do."""
    insertions: list[tuple[tuple[int, ...], str]] = []
    for number, edit in edits.items():
        is_dropped = edit.kind == "dropped"
        choice = "void() : void" if is_dropped else f"({edit.replacement}) : "
        outer_first = (edit.begin, 1, -edit.end, -is_dropped)
        insertions.append((outer_first, f"(kMutant == {number} ? {choice}("))
        insertions.append(((edit.end, 0), "))"))
    for (position, *_), text in sorted(insertions, reverse=True):
        source = source[:position] + text + source[position:]
    return source


def sim_sources() -> dict[str, str]:
    return {file.name: file.read_text() for file in sorted(SIM.glob("*.cpp"))}


def install(sources: dict[str, str], folder: Path) -> Path:
    """Makes `folder` a CANN install, whose one library is built from edited sources of sim."""
    headers = [file.read_text() for file in sorted(SIM.glob("*.h"))]
    digest = hashlib.sha256("".join([*sources.values(), *headers]).encode()).hexdigest()
    library, stamp = folder / "lib64" / "libacl_rt.so", folder / "sources.sha256"
    if not stamp.exists() or stamp.read_text() != digest:
        shutil.rmtree(folder, ignore_errors=True)
        library.parent.mkdir(parents=True)
        for name, text in sources.items():
            (folder / name).write_text(text)
        command = ["clang++", "-std=c++20", "-O2", "-ffp-contract=off", "-w", f"-I{SOURCE}"]
        command += ["-Wno-c++11-narrowing", "-shared", "-fPIC", "-fvisibility=hidden"]
        subprocess.run([*command, *sources, "-o", str(library)], cwd=folder, check=True)
        library.with_name("libopapi.so").symlink_to(library.name)
        stamp.write_text(digest)
    return library


def build(mutants: list[Mutant], folder: Path) -> list[Subject]:
    sources = sim_sources()
    for prefix, name in FILES.items():
        edits = {n: each.edit for n, each in enumerate(mutants, 1) if each.prefix == prefix}
        sources[name] = SELECTOR + with_edits(sources[name], edits)
    library = install(sources, folder)
    return [
        Subject(each.name, OPERATORS[each.prefix], each.chip, library, mutant=number)
        for number, each in enumerate(mutants, 1)
    ]
