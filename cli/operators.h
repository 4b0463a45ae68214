#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "adapters/open.h"
#include "adapters/python/goldens.h"
#include "cli/arguments.h"
#include "properties/catalog.h"

namespace opsieve {

// As "my_op.py", or "my_ops.py::rope" for one of the file's operators.
bool is_operator_file(std::string_view word);
// Of such a word.
std::string file_of(const std::string& word);

// An operator file that opsieve ships.
struct LibraryEntry {
  std::string name;
  std::string summary;
  std::filesystem::path file;
};
// Needs no Python.
std::vector<LibraryEntry> library_entries();

// The operators of one command: the built-in ones, those of the files that it names, and any of
// the project's or the library's that it comes to need.
class Operators {
 public:
  // Throws InputError for a mistake in a file, and DeviceError if Python cannot start.
  explicit Operators(const Arguments& arguments);
  Operators(const Operators&) = delete;
  Operators& operator=(const Operators&) = delete;

  const Catalog& catalog() const { return catalog_; }
  Catalog& catalog() { return catalog_; }
  // Those that the command names, in order.
  const std::vector<std::string>& named() const { return named_; }
  // Of those among these that come from files.
  Named<Signature> signatures_of(const std::vector<std::string>& operators) const;
  // What a --device stands for with these operators. Throws InputError if it cannot serve them all.
  std::string device_for(const std::string& spec, const std::vector<std::string>& operators) const;

 private:
  // Returns the names of its operators.
  std::vector<std::string> load(const std::string& file, bool is_shipped);
  void add_named(const std::string& word);
  // The project's files come before the library.
  void look_for(std::string_view wanted);

  std::shared_ptr<python::Goldens> goldens_;
  std::vector<std::string> unread_project_files_;
  Catalog catalog_ = Catalog::built_in();
  std::vector<std::string> named_;
  Named<Signature> signatures_;
};

}  // namespace opsieve
