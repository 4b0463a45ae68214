#include <cctype>

#include "core/util/lists.h"
#include "core/util/words.h"
#include "reports/export/exports.h"
#include "reports/export/literals.h"
#include "reports/export/python_callee.h"
#include "reports/export/python_values.h"

namespace opsieve {
namespace {

using Step = Reproduction::Step;

bool says(std::string_view text, std::string_view words) {
  return text.find(words) != std::string_view::npos;
}

// Whether code has the name as a whole word, and not as an attribute or in a string.
bool uses(std::string_view code, std::string_view name) {
  const auto continues = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '"';
  };
  for (size_t at = code.find(name); at != std::string_view::npos; at = code.find(name, at + 1)) {
    const char before = at > 0 ? code[at - 1] : ' ';
    if (!continues(before) && before != '.' && !continues(code[at + name.size()])) return true;
  }
  return false;
}

std::string class_name(std::string_view op) {
  std::string name = "Test";
  for (const std::string& word : split(op, '_')) {
    if (!word.empty()) name += static_cast<char>(std::toupper(word[0])) + word.substr(1);
  }
  return name;
}

// The statements of the test's method.
class Body {
 public:
  Body(const Reproduction& reproduction, PythonCallee& callee)
      : reproduction_(reproduction),
        callee_(callee),
        failure_(reproduction.finding() != nullptr ? reproduction.finding()->failure : Failure()),
        step_(reproduction.step) {}

  std::string write() {
    prepare();
    for (const Step& step : reproduction_.earlier_steps) make_earlier_call(step);
    const bool compares = reproduction_.fails(Check::nondeterministic);
    if (compares) line("answers = set()");
    const int64_t repetitions = reproduction_.repetitions();
    if (repetitions > 1) open(fmt::format("for _ in range({}):", repetitions));
    make_inputs(step_.call);
    step_.validity == Validity::meaningless ? expect_refusal() : expect_answer();
    if (repetitions > 1) close();
    if (compares) line(R"(self.assertEqual(len(answers), 1, "the same call gave other bits"))");
    return text_;
  }

 private:
  void line(std::string_view code) { text_ += fmt::format("{}{}\n", indent_, code); }
  void open(std::string_view code) {
    line(code);
    indent_ += "    ";
  }
  void close() { indent_.resize(indent_.size() - 4); }

  bool is_about(const std::string& input) const {
    return failure_.part == input &&
           (reproduction_.fails(Check::overrun) || reproduction_.fails(Check::input_changed));
  }
  bool overruns_own_memory() const {
    return reproduction_.fails(Check::overrun) && !step_.call.inputs.contains(failure_.part);
  }
  // A NaN may well be what opsieve had left in memory that the kernel should not read.
  bool may_read_poison() const {
    return reproduction_.fails(Check::unwritten) ||
           is_one_of(failure_.damage, {DamageKind::nan, DamageKind::infinity});
  }
  // An integer has no NaN, so torch's own way to fill empty tensors may not show.
  bool guards_allocations() const {
    const OutputSpec* output = step_.call.outputs.find(failure_.part);
    return overruns_own_memory() ||
           (callee_.allocates_in_python() && reproduction_.fails(Check::unwritten) &&
            output != nullptr && is_integer(output->dtype));
  }

  // Null unless the tensor is a list.
  const Passing* list_of(const std::string& name) const {
    const Passing* passing = step_.call.passing.find(name);
    return passing != nullptr && passing->is_list ? passing : nullptr;
  }

  // A user's function may return one result alone or in a tuple.
  bool is_alone(const std::vector<operators::Result>& results) const {
    return results.size() == 1 &&
           (!callee_.is_users_own() || list_of(results[0].output) != nullptr);
  }

  std::string result_of(const std::vector<operators::Result>& results, size_t index) const {
    const auto& [name, in_place] = results[index];
    if (in_place && failure_.part != returned_name(name)) return python_variable(name);
    std::string result = is_alone(results) ? "result" : fmt::format("results[{}]", index);
    const Passing* list = list_of(name);
    if (list == nullptr) return result;
    return fmt::format("joined({}{})", result,
                       list->rows.empty() ? "" : ", rows=" + format_shape(list->rows));
  }

  void prepare() {
    if (overruns_own_memory() && !callee_.allocates_in_python()) {
      throw InputError(
          "torch allocates {} where a Python test cannot put a guard band: use --format cpp",
          failure_.part);
    }
    if (reproduction_.fails(Check::timeout)) {
      line("faulthandler.dump_traceback_later(SECONDS, exit=True)");
      line("self.addCleanup(faulthandler.cancel_dump_traceback_later)");
    }
    // opsieve asks torch_npu for deterministic kernels, and the bug may be in those alone.
    if (callee_.is_torch_npu() || (may_read_poison() && !guards_allocations())) {
      if (may_read_poison()) line("# This also fills what torch.empty returns with NaN.");
      line("torch.use_deterministic_algorithms(True, warn_only=True)");
      line("self.addCleanup(torch.use_deterministic_algorithms, False)");
    }
  }

  std::string input_expression(const std::string& name, const Tensor& tensor) const {
    const bool reads_past = says(failure_.evidence, "reading past the end of " + name);
    const bool is_plain = tensor.offset == 0 && tensor.strides == dense_strides(tensor.shape);
    const bool needs_band = (is_about(name) && reproduction_.fails(Check::overrun)) ||
                            (may_read_poison() && !reproduction_.fails(Check::unwritten));
    std::string expression = python_tensor(tensor, indent_, is_plain && !needs_band);
    if (!is_plain || needs_band) {
      const bool writes_before = is_about(name) && says(failure_.evidence, "before its start");
      expression = fmt::format("placed({}, {}, {}{}{}{})", expression, format_shape(tensor.shape),
                               format_shape(tensor.strides),
                               tensor.offset > 0 ? fmt::format(", offset={}", tensor.offset) : "",
                               writes_before ? ", before=1024" : "", reads_past ? ", after=0" : "");
    }
    return reads_past ? fmt::format("at_guard_page({})", expression) : expression;
  }

  void make_inputs(const Call& call) {
    check_export_size(call);
    for (const auto& [name, tensor] : call.inputs)
      line(fmt::format("{} = {}", python_variable(name), input_expression(name, tensor)));
  }

  void make_earlier_call(const Step& step) {
    line("# The device keeps something from this call.");
    make_inputs(step.call);
    const bool may_refuse = step.validity != Validity::documented;
    if (may_refuse) open("with contextlib.suppress(*REFUSALS):");
    line(callee_.invoke(step.call).expression);
    if (may_refuse) close();
    text_ += "\n";
  }

  void expect_refusal() {
    open("with self.assertRaises(REFUSALS) as caught:");
    line(callee_.invoke(step_.call).expression);
    close();
    line("self.assertNotRegex(str(caught.exception), FAULT)");
  }

  // What must be the same after the call, if the finding is about an input.
  std::string watched() const {
    if (!step_.call.inputs.contains(failure_.part) || !is_about(failure_.part)) return "";
    const std::string name = python_variable(failure_.part);
    if (step_.call.outputs.contains(failure_.part))
      return fmt::format("memory_of({}, without_elements=True)", name);
    return fmt::format("({0}.shape, {0}.stride(), memory_of({0}))", name);
  }

  void expect_answer() {
    const PythonCallee::Invocation invocation = callee_.invoke(step_.call);
    if (!watched().empty()) line("before = " + watched());
    const bool may_refuse = step_.validity == Validity::undocumented;
    if (may_refuse) open("try:");
    if (guards_allocations()) open("with Guarded() as guarded:");
    line(fmt::format(fmt::runtime(is_alone(invocation.results) ? "result = {}"
                                  : callee_.is_users_own()     ? "results = listed({})"
                                                               : "results = {}"),
                     invocation.expression));
    if (guards_allocations()) close();
    if (may_refuse) {
      close();
      open("except REFUSALS as error:");
      line("# This case is not documented, so it may be refused.");
      line("return self.assertNotRegex(str(error), FAULT)");
      close();
    }
    if (!watched().empty()) {
      line(fmt::format("self.assertTrue({} == before, \"the memory of {} changed\")", watched(),
                       failure_.part));
    }
    if (overruns_own_memory()) {
      open("for band in guarded.bands:");
      line(R"(self.assertTrue((band.cpu() == 0x7B).all(), "it wrote outside a tensor"))");
      close();
    }
    check_outputs(invocation.results);
  }

  void check_outputs(const std::vector<operators::Result>& results) {
    const Named<AllowedValues> allowed = reproduction_.allowed();
    const auto is_named = [&](const operators::Result& result) {
      return !result.output.empty() &&
             is_one_of(failure_.part, {result.output, returned_name(result.output)});
    };
    const bool has_own = std::ranges::any_of(results, is_named);
    for (size_t i = 0; i < results.size(); ++i) {
      const std::string& name = results[i].output;
      if (name.empty() || (has_own && !is_named(results[i]))) continue;
      const std::string result = result_of(results, i);
      const OutputSpec& spec = step_.call.outputs.at(name);
      line(fmt::format("self.assertAllowed({}, {}, {}, {}{})", result, python_dtype(spec.dtype),
                       format_shape(spec.shape), python_bounds(allowed.at(name), indent_),
                       python_numbers(spec.dtype, indent_)));
      if (reproduction_.fails(Check::nondeterministic))
        line(fmt::format("answers.add(str({}.cpu().tolist()))", result));
    }
  }

  const Reproduction& reproduction_;
  PythonCallee& callee_;
  Failure failure_;
  const Step& step_;
  std::string indent_ = "        ";
  std::string text_;
};

std::string helpers_for(const std::string& body) {
  std::string text;
  for (const char* name : {"listed", "joined", "placed", "at_guard_page", "memory_of", "Guarded"}) {
    if (uses(body + text, name)) text += "\n\n" + embedded_file(lower_case(name) + ".py");
  }
  return text;
}

std::string constants_for(const std::string& code, const PythonCallee& callee) {
  std::string text =
      fmt::format("DEVICE = os.environ.get(\"TEST_DEVICE\", {})\n", callee.default_device());
  if (uses(code, "SECONDS")) text += "SECONDS = float(os.environ.get(\"TEST_SECONDS\", 30))\n";
  if (uses(code, "REFUSALS"))
    text += "REFUSALS = (RuntimeError, ValueError, TypeError, IndexError, AssertionError)\n";
  if (uses(code, "FAULT"))
    text += "FAULT = \"error code is (507|1070)|The Inner error is reported|CUDA error\"\n";
  if (uses(code, "inf") || uses(code, "nan")) text += "inf, nan = float(\"inf\"), float(\"nan\")\n";
  return text;
}

std::string standard_imports(const std::string& code) {
  std::string text;
  for (const std::string& module :
       split("contextlib ctypes faulthandler importlib inspect math mmap os random re sys", ' ')) {
    if (says(code, module + ".") && uses(code, module)) text += fmt::format("import {}\n", module);
  }
  text += says(code, "unittest.mock") ? "import unittest.mock\n" : "import unittest\n";
  if (uses(code, "Any") || uses(code, "Optional")) text += "from typing import Any, Optional\n";
  return text;
}

}  // namespace

std::string python_test(const Reproduction& reproduction) {
  reproduction.check_failure_is_visible();
  PythonCallee callee(reproduction);
  const std::string body = Body(reproduction, callee).write();
  std::string methods;
  if (says(body, "assertAllowed")) {
    for (const std::string& line : split(embedded_file("assert_allowed.py"), '\n'))
      methods += line.empty() ? "\n" : "    " + line + "\n";
  }
  const Finding* finding = reproduction.finding();
  const std::string name =
      finding == nullptr ? "case" : join(split(name_of(finding->failure.check), '-'), "_");
  std::string code = fmt::format(
      "{}{}\n\nclass {}(unittest.TestCase):\n{}    def test_{}(self):\n{}", callee.definitions(),
      helpers_for(body), class_name(reproduction.input.c.op), methods, name, body);
  code = callee.imports() + "\n" + constants_for(code, callee) + code;
  // Python reads "coding:" in the first two lines as the encoding, so they hold no user's text.
  std::string source = fmt::format(
      "# Exported by opsieve {}, which it does not need. Run it with python or pytest.\n#\n{}\n"
      "{}{}\n\nif __name__ == \"__main__\":\n    unittest.main()\n",
      OPSIEVE_VERSION, comment("#", reproduction.introduction()), standard_imports(code), code);
  check_export_size(source);
  return source;
}

}  // namespace opsieve
