// Template tiling keys: a key holds the template arguments of the kernel, the first in its lowest
// bits.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "../both/template_constants.h"

namespace opsieve_keys {

// A key holds a number as its index among the declared values, and any other kind as it is.
enum class Kind { number, code, dtype, tiling_struct, no_argument };

// Operators pass numbers and enums of every type.
struct Number {
  template <class T>
  Number(T number) : value(static_cast<uint64_t>(number)) {}

  uint64_t value;
};

struct Parameter {
  Parameter(const char* name, Kind kind, int bits, std::initializer_list<Number> values);

  const char* name;
  Kind kind;
  int bits;
  std::vector<uint64_t> values;
};

struct Parameters {
  Parameters(std::initializer_list<Parameter> list);
  Parameters(const Parameters&);
  ~Parameters();

  std::vector<Parameter> items;
};

struct Selections {
  Selections(const Parameters& declared, std::initializer_list<Parameters> list);
  ~Selections();

  const Parameters& declared;
  std::vector<Parameters> items;
};

// A key of all ones, if the arguments are in no selection.
uint64_t encode(const Selections& selections, std::initializer_list<Number> arguments);

}  // namespace opsieve_keys

#define OPSIEVE_PARAMETER(name, kind, bits, ...) \
  ::opsieve_keys::Parameter(#name, ::opsieve_keys::Kind::kind, bits, {__VA_ARGS__})

#define ASCENDC_TPL_UINT_DECL(name, bits, ...) OPSIEVE_PARAMETER(name, number, bits, __VA_ARGS__)
#define ASCENDC_TPL_BOOL_DECL(name, ...) OPSIEVE_PARAMETER(name, code, 1, __VA_ARGS__)
#define ASCENDC_TPL_DTYPE_DECL(name, ...) OPSIEVE_PARAMETER(name, code, 8, __VA_ARGS__)
#define ASCENDC_TPL_DATATYPE_DECL(name, ...) OPSIEVE_PARAMETER(name, dtype, 8, __VA_ARGS__)
#define ASCENDC_TPL_FORMAT_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_KERNEL_TYPE_DECL ASCENDC_TPL_DTYPE_DECL

#define ASCENDC_TPL_UINT_SEL(name, ...) OPSIEVE_PARAMETER(name, number, 0, __VA_ARGS__)
#define ASCENDC_TPL_BOOL_SEL ASCENDC_TPL_BOOL_DECL
#define ASCENDC_TPL_DTYPE_SEL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_DATATYPE_SEL ASCENDC_TPL_DATATYPE_DECL
#define ASCENDC_TPL_FORMAT_SEL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_KERNEL_TYPE_SEL(...) OPSIEVE_PARAMETER(kernel_type, no_argument, 0)
#define ASCENDC_TPL_DETERMINISTIC_SEL(...) OPSIEVE_PARAMETER(deterministic, no_argument, 0)
#define ASCENDC_TPL_TILING_STRUCT_SEL(name, ...) OPSIEVE_PARAMETER(name, tiling_struct, 0)

#define ASCENDC_TPL_ARGS_DECL(type, ...) \
  static const ::opsieve_keys::Parameters g_tilingDeclareParams { __VA_ARGS__ }
#define ASCENDC_TPL_ARGS_SEL(...) \
  ::opsieve_keys::Parameters { __VA_ARGS__ }
#define ASCENDC_TPL_SEL(...) \
  static const ::opsieve_keys::Selections g_tilingSelectParams(g_tilingDeclareParams, {__VA_ARGS__})

#define GET_TPL_TILING_KEY(...) ::opsieve_keys::encode(g_tilingSelectParams, {__VA_ARGS__})
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
