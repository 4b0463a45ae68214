#include "campaign/record/case_inputs.h"

#include <algorithm>

#include "campaign/record/run_record.h"
#include "core/case_file/case_file.h"
#include "core/util/files.h"
#include "core/util/lists.h"
#include "properties/generate/generate.h"

namespace opsieve {
namespace {

namespace fs = std::filesystem;

bool is_json(const fs::path& file) {
  return file.extension() == ".json" || file.extension() == ".JSON";
}

const Subject* fuzzed_subject(const fs::path& file, const Catalog& catalog) {
  if (is_json(file) || file.extension() == ".npy") return nullptr;
  const std::string name = file.filename().string();
  if (const Subject* named = catalog.find(name.substr(0, name.find('.')))) return named;
  return file.has_extension() ? nullptr
                              : catalog.find(fs::absolute(file).parent_path().filename().string());
}

std::vector<fs::path> files_in(const fs::path& folder, const Catalog& catalog, FolderWalk& walk) {
  std::vector<fs::path> files;
  for (const fs::path& path : walk.enter(folder)) {
    if (std::error_code ignored; fs::is_directory(path, ignored)) {
      std::ranges::move(files_in(path, catalog, walk), std::back_inserter(files));
    } else if (is_json(path) || fuzzed_subject(path, catalog) != nullptr) {
      files.push_back(path);
    }
  }
  return files;
}

// Whether `out` lies in the folder, or in one that a link in it leads to.
bool tree_holds(const fs::path& folder, const fs::path& out, FolderWalk& walk) {
  if (std::error_code ignored; !fs::is_directory(folder, ignored)) return false;
  const auto holds_it = [&](const fs::path& inner) { return tree_holds(inner, out, walk); };
  return lies_in(out, folder) || std::ranges::any_of(walk.enter(folder), holds_it);
}

// A command's --json may well be kept in the folder of its findings or its cases.
bool is_report(std::string_view text) {
  return is_run_json(text) || text.substr(0, 64).find(kImportReportKey) != std::string_view::npos;
}

// The operator file that a finding needs and the command has not named, or empty. It is never run
// on a case file's word alone.
std::string missing_file(const Field& document, const Catalog& catalog) {
  const std::optional<Field> section = document.find("finding");
  const std::optional<Field> file = section ? section->find("operator_file") : std::nullopt;
  return file && catalog.fetch(document.at("operator").text()) == nullptr ? file->text() : "";
}

bool is_of_another_file(std::string_view text, const Catalog& catalog) {
  try {
    return !missing_file(Field::parse(text), catalog).empty();
  } catch (const InputError&) {
    return false;  // reading it will say why
  }
}

CaseInput read_fuzzer_input(const std::string& bytes, const fs::path& file, const Subject& subject,
                            const Scope& scope) {
  std::optional<Case> c = case_from_bytes(
      subject, scope, {reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()});
  if (!c)
    throw InputError("{}: this libFuzzer input gives no case that meets the conditions",
                     file.string());
  return {file, std::move(*c)};
}

}  // namespace

CaseInput read_case_text(std::string_view text, const fs::path& file, const Catalog& catalog,
                         int64_t max_bytes) {
  try {
    const Field document = Field::parse(text);
    if (const std::string missing = missing_file(document, catalog); !missing.empty()) {
      throw InputError("operator: {:?} was declared in {:?}: add that file to the command",
                       document.at("operator").text(), missing);
    }
    const auto schema_of = [&](const std::string& op) -> const Schema& {
      return catalog.at(op).schema();
    };
    const CaseContext context{schema_of, file.parent_path(), max_bytes};
    CaseInput input{file, read_case(document, context)};
    check_output_size(catalog.at(input.c.op).op, input.c, max_bytes);
    if (const std::optional<Field> section = document.find("finding")) {
      read_finding(*section, context,
                   input.finding.emplace(Finding{.minimal = input.c, .file = file}));
    }
    return input;
  } catch (const InputError& error) {
    throw InputError("{}: {}", file.string(), error.what());
  }
}

std::vector<CaseInput> read_case_inputs(const std::vector<fs::path>& paths, const Catalog& catalog,
                                        const Scope& scope, bool skips_other_files) {
  std::vector<CaseInput> inputs;
  std::vector<std::string> errors;
  for (const fs::path& path : paths) {
    FolderWalk walk;
    std::error_code ignored;
    const bool is_folder = fs::is_directory(path, ignored);
    for (const fs::path& file : is_folder ? files_in(path, catalog, walk) : std::vector{path}) {
      try {
        const size_t count = inputs.size();
        const std::string text = read_file(file, kMaxCaseFileBytes);
        if (skips_other_files && is_of_another_file(text, catalog)) continue;
        if (const Subject* subject = fuzzed_subject(file, catalog);
            subject != nullptr && text.find("opsieve_case") == std::string::npos) {
          inputs.push_back(read_fuzzer_input(text, file, *subject, scope));
        } else if (!is_report(text) || !(is_folder || file.extension() == kRecordExtension)) {
          // A run's --json may well be kept among its findings, and its record always is.
          inputs.push_back(read_case_text(text, file, catalog, scope.max_bytes));
        }
        if (inputs.size() > count) inputs.back().is_from_a_folder = is_folder;
      } catch (const InputError& error) {
        errors.emplace_back(error.what());
      }
    }
  }
  if (!errors.empty()) throw InputError("{}", join(errors, "\n"));
  return inputs;
}

std::vector<Finding> read_known(const std::vector<fs::path>& paths, const Catalog& catalog,
                                int64_t max_bytes, const std::optional<fs::path>& out) {
  for (const fs::path& path : paths) {
    if (FolderWalk walk; out && tree_holds(path, *out, walk)) {
      throw InputError(
          "--known: {} holds {}, where this run saves its findings, so it would accept every new "
          "bug. Move the accepted findings to a folder of their own, or give another --out",
          path.string(), out->string());
    }
  }
  std::vector<Finding> known;
  for (CaseInput& input : read_case_inputs(paths, catalog, {.max_bytes = max_bytes}, true)) {
    if (input.finding) known.push_back(std::move(*input.finding));
  }
  return known;
}

}  // namespace opsieve
