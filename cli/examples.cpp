#include "cli/examples.h"

#include <utility>

namespace opsieve {
namespace {

// They are kept from CLI11, which would break their lines.
constexpr std::pair<std::string_view, std::string_view> kExamples[] = {
    {"", R"(
Examples:
  opsieve doctor                                        which devices work here
  opsieve check --device sim,fault=rope.padded_width    find a planted bug, with no NPU
  opsieve check --device aclnn --time 600               search the installed CANN
  opsieve check --help                                  one command's options

Exit status:
  0  pass: the kernel was tested, and nothing new was found
  1  findings
  2  bad usage or a bad input file
  3  no verdict: too little was tested, the run was interrupted, or the device is unavailable
)"},
    {"ops", R"(
Examples:
  opsieve ops
  opsieve ops apply_rotary_pos_emb
)"},
    {"check", R"(
Examples:
  opsieve check repeat_interleave_backward --device aten:cpu --time 30
  opsieve check apply_rotary_pos_emb --device python:rope.py --where D=128
  opsieve check my_op.py --html report.html
  opsieve check --cases 100000 --shard 2/8 --resume --out shard-2
)"},
    {"fuzz", R"(
Flags after -- go to libFuzzer.

Examples:
  opsieve fuzz anti_quant --device plugin:libmine.so --time 60
  opsieve fuzz anti_quant -- my_cases/
)"},
    {"replay", R"(
Examples:
  opsieve replay findings --device aclnn
  opsieve replay regressions my_op.py --known accepted --junit results.xml
)"},
    {"minimize", R"(
Examples:
  opsieve minimize my_case.json --device aten:cpu --out findings
)"},
    {"export", R"(
Examples:
  opsieve export finding.json --format python --out test_finding.py
  opsieve export finding.json --format cpp --out repro.cpp
  opsieve export finding.json --format npy --out tensors
  opsieve export finding.json --format markdown
)"},
    {"import", R"(
Examples:
  opsieve import tests/st dump/step0 --out cases
  opsieve import table.csv my_op.py --as aclnnMyOpCustom=my_op
)"},
    {"judge", R"(
Examples:
  opsieve judge dump/step0 --target a2
  opsieve judge tensors/
)"},
    {"merge", R"(
Examples:
  opsieve merge shard-1 shard-2 shard-3 shard-4 --out nightly --html nightly.html
)"},
    {"report", R"(
Examples:
  opsieve report findings
  opsieve report findings --html report.html --junit results.xml
)"},
    {"doctor", R"(
Examples:
  opsieve doctor
  opsieve doctor --device python:my_kernel.py --python venv/bin/python
)"},
};

}  // namespace

std::string_view examples_of(std::string_view command) {
  for (const auto& [name, examples] : kExamples) {
    if (name == command) return examples;
  }
  return "";
}

}  // namespace opsieve
