// What passes between opsieve and a project's host library. Two different compilers build them, so
// no type of the standard library does.
#pragma once

#include <cstddef>
#include <cstdint>

namespace opsieve::ascendc::abi {

template <class T>
struct List {
  const T* items = nullptr;
  size_t count = 0;

  const T* begin() const { return items; }
  const T* end() const { return items + count; }
  size_t size() const { return count; }
  const T& operator[](size_t index) const { return items[index]; }
};

struct Platform {
  // As AddConfig names it.
  const char* soc;
  int32_t architecture;
  uint32_t vector_cores;
  uint64_t unified_buffer_bytes;
  uint32_t system_workspace_bytes;
};

struct TensorDefinition {
  const char* name;
  bool is_optional;
  bool is_list;
  // The tensors' lists are the columns of one table, unless each of these goes with every row.
  List<int32_t> dtypes;
  bool goes_with_every_row;
  // The input whose dtype it has, or empty.
  const char* follows;
  bool has_initial_value;
  double initial_value;
  bool has_computed_shape;
};

enum class AttributeType : uint8_t {
  integer,
  real,
  boolean,
  text,
  integers,
  reals,
  booleans,
  lists_of_integers,
};

struct AttributeDefinition {
  const char* name;
  AttributeType type;
  bool has_default;
};

struct OperatorDefinition {
  const char* type;
  List<TensorDefinition> inputs;
  List<TensorDefinition> outputs;
  List<AttributeDefinition> attributes;
  // The arguments of AddConfig.
  List<const char*> socs;
  // Empty unless the OpDef names them.
  const char* kernel_file;
  const char* kernel_function;
  bool has_tiling;
  bool launches_when_empty;
};

struct TilingField {
  const char* type;
  const char* name;
  // 0 unless it is an array.
  size_t count;
  size_t offset;
  size_t bytes;
};

struct TilingStruct {
  const char* name;
  // As "Add" or "Add_1". Empty for a struct that is only a member of others.
  const char* registered_for;
  List<TilingField> fields;
};

struct Description {
  List<OperatorDefinition> operators;
  // Each comes after the structs of its members.
  List<TilingStruct> structs;
};

struct Tensor {
  // Its place among the OpDef's inputs or outputs, which the members of a list share.
  size_t position;
  int32_t dtype;
  List<int64_t> shape;
  // Null while a call is only planned.
  const void* data;
};

struct Attribute {
  // If not, it has the OpDef's default.
  bool is_given = false;
  double real = 0;
  List<int64_t> integers;
  const char* text = "";
};

struct Request {
  size_t operator_index;
  // Those that are present.
  List<Tensor> inputs;
  List<Tensor> outputs;
  List<Attribute> attributes;
};

// It stays valid until the next request.
struct Tiling {
  enum class Status : uint8_t { done, refused, needs_values, lacks_function, threw };

  Status status = Status::done;
  // The first error that was logged, what was thrown, or the function that is lacking.
  const char* message = "";
  uint64_t key = 0;
  uint32_t cores = 0;
  uint64_t workspace_bytes = 0;
  List<uint8_t> data;
};

// The instance of a kernel template that a key stands for.
struct Instance {
  bool exists = false;
  // As "#27,1,0", where #27 is the dtype with that code.
  const char* arguments = "";
  // Empty unless ASCENDC_TPL_TILING_STRUCT_SEL names one.
  const char* tiling_struct = "";
};

struct Library {
  const Description* (*describe)(const Platform* platform);
  const Tiling* (*tile)(const Request* request);
  // These two go by the template arguments that the tiling function last used.
  Instance (*instance_for)(uint64_t key);
  List<uint64_t> (*template_keys)();
};

// The name of the library's Library.
inline constexpr const char* kLibrarySymbol = "opsieve_host_library";

}  // namespace opsieve::ascendc::abi
