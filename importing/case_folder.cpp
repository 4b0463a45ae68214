#include "importing/case_folder.h"

#include <cctype>
#include <utility>

#include "core/case_file/case_file.h"
#include "core/case_file/npy.h"
#include "core/util/files.h"
#include "properties/generate/draw.h"

namespace opsieve::importing {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLongestName = 80;

std::string hash_of(std::string_view bytes) { return fmt::format("{:016x}", stable_hash(bytes)); }

// Only what is safe in any shell and on any file system.
std::string stem_for(std::string_view name) {
  std::string stem;
  for (const char c : name) {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0) {
      stem += c;
    } else if (!stem.empty() && !stem.ends_with('_')) {
      stem += '_';
    }
  }
  stem = stem.substr(0, kLongestName);
  if (stem.ends_with('_')) stem.pop_back();
  return stem.empty() ? "case" : stem;
}

}  // namespace

CaseFolder::Receipts& CaseFolder::receipts_of(const std::string& op) {
  if (Receipts* known = receipts_.find(op)) return *known;
  Receipts& receipts = receipts_.set(op, {});
  std::error_code ignored;
  for (const fs::directory_entry& each : fs::directory_iterator(root_ / op, ignored)) {
    const std::string stem = each.path().stem();
    // A loss of power may have left it empty.
    if (each.path().extension() != ".json" || each.file_size(ignored) == 0) continue;
    receipts[stem.substr(stem.rfind('-') + 1)] = {Status::already_there,
                                                  fmt::format("{}/{}.json", op, stem)};
  }
  return receipts;
}

CaseFolder::Receipt CaseFolder::add(Case c, std::string_view name) {
  // A model's weights come with every call, and are stored once. They are written before any case
  // that names them.
  Named<std::string> stored;
  const TensorStore store = [&](const std::string& tensor, const Tensor& values) {
    if (const std::string* known = stored.find(tensor)) return *known;
    const std::string bytes = to_npy(values);
    const std::string file = "tensors/" + hash_of(bytes) + ".npy";
    std::error_code ignored;
    if (!fs::exists(root_ / c.op / file, ignored)) write_file(root_ / c.op / file, bytes);
    return stored.set(tensor, file);
  };
  std::string note = std::exchange(c.note, "");
  const std::string hash = hash_of(case_json(c, store).text());
  Receipts& receipts = receipts_of(c.op);
  if (const auto found = receipts.find(hash); found != receipts.end())
    return {std::exchange(found->second.status, Status::duplicate), found->second.file};
  c.note = std::move(note);
  const std::string file = fmt::format("{}/{}-{}.json", c.op, stem_for(name), hash);
  write_file_unsynced(root_ / file, case_json(c, store).text());
  receipts[hash] = {Status::duplicate, file};
  return {Status::written, file};
}

}  // namespace opsieve::importing
