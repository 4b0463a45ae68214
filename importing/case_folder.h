#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <unordered_map>

#include "core/case.h"

namespace opsieve::importing {

// Keeps each case once, as OPERATOR/NAME-HASH.json. It never changes a file that is there.
class CaseFolder {
 public:
  enum class Status : uint8_t { written, already_there, duplicate, unusable };
  struct Receipt {
    Status status = Status::unusable;
    // Relative to the folder.
    std::string file;
  };

  explicit CaseFolder(std::filesystem::path root) : root_(std::move(root)) {}

  // Cases that differ in their notes alone are the same. Throws InputError if it cannot write.
  Receipt add(Case c, std::string_view name);

 private:
  using Receipts = std::unordered_map<std::string, Receipt>;

  // The operator's cases that are in the folder, by hash.
  Receipts& receipts_of(const std::string& op);

  std::filesystem::path root_;
  Named<Receipts> receipts_;
};

}  // namespace opsieve::importing
