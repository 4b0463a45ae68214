#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "importing/entry.h"
#include "properties/catalog.h"

// How other tools name the operators and order their arguments.
namespace opsieve::importing {

// Whose names and dtype codes a call uses: PyTorch's, or those of aclnn and the kernels.
enum class Style : uint8_t { torch, cann };

// An entry's arguments, by the operator's own names.
struct Binding {
  const Subject* subject = nullptr;
  Named<StatedTensor> inputs;
  Named<Value> attributes;
  // Those that the entry states.
  Named<StatedTensor> outputs;
  // Where the case differs from the call, or the entry does not say what the call was.
  std::vector<std::string> liberties;
};

struct Parameter {
  // The operator's own first. If the operator lacks it, only its default can be imported.
  std::vector<std::string> names;
  std::optional<Value> default_value;
  bool is_ignored = false;
  // Of one that the operator lacks.
  bool is_tensor = false;
};

struct Convention {
  std::string op;
  Style style = Style::cann;
  std::vector<Parameter> parameters;
  // Puts in the operator's own terms what the function spells differently. May throw InputError.
  void (*restate)(Binding&) = nullptr;
  // The function's own defaults are not known.
  bool is_users = false;
};

class Conventions {
 public:
  // Those of the built-in operators and the library's.
  Conventions();

  // An operator file's, in the order that its functions take them. It comes before any other.
  void add(const std::string& op, const std::vector<std::string>& arguments);
  // Takes calls of `api` as calls of the function or operator `known`. False if that is none.
  bool add_name(std::string_view api, std::string_view known);
  // Null if no operator here is that function.
  const Convention* find(std::string_view api) const;

 private:
  const Convention* find(std::string_view api, Style style) const;

  std::map<std::pair<Style, std::string>, Convention> by_name_;
};

// Without letter case and underscores, so that dstType is dst_type.
std::string squeezed(std::string_view name);
// From a name in any tool's spelling, or from a code.
std::optional<DType> stated_dtype(const Value& value, Style style);

}  // namespace opsieve::importing
