#include "core/util/words.h"
#include "reports/export/cpp_callee.h"
#include "reports/export/exports.h"
#include "reports/export/literals.h"

namespace opsieve {
namespace {

constexpr int kSecondsForAHang = 30;
constexpr int kSecondsOtherwise = 600;

// With each header that it includes in quotes written in its place.
std::string with_its_headers(std::string_view file) {
  std::string text;
  for (const std::string& line : split(embedded_file(file), '\n')) {
    if (line.starts_with("#include \"")) {
      text += with_its_headers(std::filesystem::path(split(line, '"')[1]).filename().string());
    } else if (line != "#pragma once") {
      text += line + "\n";
    }
  }
  return text;
}

std::string earlier_call(CppCallee& callee, const Call& call) {
  check_export_size(call);
  const CppCallee::Statements statements = callee.statements_of(call);
  return fmt::format("{}  if (refuses(status)) return;\n{}", statements.attempt,
                     statements.finish.empty() ? "" : "  " + statements.finish + "\n");
}

std::string judged_call(CppCallee& callee, const Reproduction& reproduction) {
  const Reproduction::Step& step = reproduction.step;
  check_export_size(step.call);
  auto [text, insist, finish] = callee.statements_of(step.call);
  if (step.validity == Validity::meaningless) {
    return text +
           "  if (refuses(status)) return;\n"
           "  std::puts(\"the operator takes a call that has no meaning\");\n  end(1);\n";
  }
  text += step.validity == Validity::documented
              ? "  " + insist + "\n"
              : "  // This case is not documented, so it may be refused.\n"
                "  if (refuses(status)) return;\n";
  if (!finish.empty()) text += "  " + finish + "\n";
  text += "  call.expect_nothing_else_written();\n";
  for (const auto& [name, whole] : reproduction.allowed()) {
    for (const auto& [variable, allowed] : callee.buffers_of(step.call, name, whole)) {
      text += expectation(variable, step.call.outputs.at(name).dtype, allowed);
      if (!reproduction.fails(Check::nondeterministic)) continue;
      text += fmt::format(
          "  static const Bytes first_{0} = {0}.after;\n"
          "  for (size_t at : {0}.places())\n"
          "    must(std::memcmp(&{0}.after[at], &first_{0}[at], {0}.type.size), \"{1} has other "
          "bits\");\n",
          variable, name);
    }
  }
  return text;
}

// The functions that make the calls, and test(), which runs them.
std::string functions_of(CppCallee& callee, const Reproduction& reproduction) {
  std::string functions;
  std::string test;
  int64_t number = 0;
  for (const Reproduction::Step& step : reproduction.earlier_steps) {
    const std::string name = fmt::format("earlier_call_{}", ++number);
    functions +=
        fmt::format("// The device keeps something from this call.\nvoid {}() {{\n{}}}\n\n", name,
                    earlier_call(callee, step.call));
    test += fmt::format("  {}();\n", name);
  }
  const int64_t repetitions = reproduction.repetitions();
  test += repetitions > 1 ? fmt::format("  for (int i = 0; i < {}; ++i) the_call();\n", repetitions)
                          : "  the_call();\n";
  return fmt::format("{}void the_call() {{\n{}}}\n\nvoid test() {{\n{}}}\n", functions,
                     judged_call(callee, reproduction), test);
}

}  // namespace

std::string cpp_program(const Reproduction& reproduction) {
  reproduction.check_failure_is_visible();
  const std::unique_ptr<CppCallee> callee = reproduction.device.kind == "plugin"
                                                ? plugin_callee(reproduction)
                                                : aclnn_callee(reproduction);
  const std::string functions = functions_of(*callee, reproduction);
  const std::vector<std::string> about = {
      "",
      fmt::format("Exported by opsieve {}, which it does not need. The case is at the end.",
                  OPSIEVE_VERSION),
      "It exits with 0 if the operator is right, and with 2 if it cannot start."};
  std::string source = fmt::format(
      "{}\n{}// The case.\n//   expect({{{{low, high, also, times}}, ...}})\n{}"
      "const int kSeconds = {};\n{}\n{}",
      comment("//", reproduction.introduction() + about + callee->instructions()),
      with_its_headers(callee->harness()), callee->definitions(),
      reproduction.fails(Check::timeout) ? kSecondsForAHang : kSecondsOtherwise,
      join(callee->type_definitions(), ""), functions);
  check_export_size(source);
  return source;
}

}  // namespace opsieve
