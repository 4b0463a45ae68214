#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "importing/entry.h"
#include "importing/reader.h"
#include "operators/dtype_codes.h"
#include "properties/catalog.h"

// How other tools name the operators and order their arguments.
namespace opsieve::importing {

using operators::Function;
using operators::Interface;
using operators::Parameter;

// An entry's arguments, by the operator's own names.
struct BoundCall : operators::StatedCall {
  const Subject* subject = nullptr;
  // Where the case differs from the call, or the entry does not say what the call was.
  std::vector<std::string> differences;
  // The attributes that the entry gives and the operator lacks.
  std::vector<std::string> left_out;
  // Its outputs are those that a device gave, so their shapes are exact.
  bool is_recorded = true;
};

struct Convention {
  std::string op;
  Function function;
  // Then the defaults of the real function are not known.
  bool is_from_operator_file = false;
};

// Finds a function by any spelling of its name. A lookup may throw DeviceError, because the
// library's functions are read with Python when they are first needed.
class Conventions {
 public:
  explicit Conventions(Python python);

  // Adds the operator of an operator file, which replaces any other of its name.
  void add(const std::string& op, const std::vector<std::string>& arguments);
  // Takes calls of `api` as calls of the function or operator `known`. False if that is none.
  bool add_name(std::string_view api, std::string_view known);
  // Null if no operator here is that function.
  const Convention* find(std::string_view api) const;

 private:
  const Convention* find(std::string_view api, Interface interface) const;
  void add_unless_known(const Convention& convention) const;

  // Empty once the library's functions have been read.
  mutable std::optional<Python> python_;
  mutable std::map<std::pair<Interface, std::string>, Convention> by_name_;
};

// Without letter case and underscores, so that dstType is dst_type.
std::string squeezed(std::string_view name);

}  // namespace opsieve::importing
