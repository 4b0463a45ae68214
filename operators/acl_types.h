#pragma once

#include <cstdint>

// aclDataType and aclFormat.
namespace opsieve::acl {

enum class Type : int32_t {
  f32 = 0,
  f16 = 1,
  int8 = 2,
  int32 = 3,
  uint8 = 4,
  int16 = 6,
  int64 = 9,
  f64 = 11,
  boolean = 12,
  bf16 = 27,
  int4 = 29,
  hifloat8 = 34,
  e5m2 = 35,
  e4m3fn = 36,
  e8m0 = 37,
  e2m1 = 40,
  e1m2 = 41,
};

enum class Format : int32_t { nchw = 0, nd = 2, fractal_nz = 29, ncdhw = 30, ncl = 47 };

}  // namespace opsieve::acl
