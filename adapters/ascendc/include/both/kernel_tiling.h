// How a kernel gets its tiling data and its key. The generated header that comes after this one
// defines TILING_KEY_VAR, OPSIEVE_TILING_STRUCT and the structs.
#pragma once

#include <stdint.h>

#include "template_constants.h"

#define GET_TILING_DATA_WITH_STRUCT(type, name, tiling) \
  type name;                                            \
  __builtin_memcpy((void*)&name, (const void*)(tiling), sizeof name);
#define GET_TILING_DATA(name, tiling) \
  GET_TILING_DATA_WITH_STRUCT(OPSIEVE_TILING_STRUCT, name, tiling)
#define GET_TILING_DATA_MEMBER(type, member, name, tiling) \
  GET_TILING_DATA_WITH_STRUCT(decltype(type::member), name, &((const type*)(tiling))->member)
#define __tiling_data_ptr__
#define GET_TILING_DATA_PTR_WITH_STRUCT(type, name, tiling) type* name = (type*)(tiling);
#define COPY_TILING_WITH_STRUCT(type, source, name)       \
  GET_TILING_DATA_WITH_STRUCT(type, name##_copy_, source) \
  type* name = &name##_copy_;
#define COPY_TILING_WITH_ARRAY(type, count, source, name)                     \
  type name##_copy_[count];                                                   \
  __builtin_memcpy(name##_copy_, (const void*)(source), sizeof name##_copy_); \
  type(*name)[count] = &name##_copy_;

namespace opsieve_tiling {

// opsieve reads and sets these, in the kernel's library.
extern "C" {
[[gnu::visibility("default")]] extern uint64_t opsieve_tiling_key;
[[gnu::visibility("default")]] extern uint64_t opsieve_declared_keys[1024];
[[gnu::visibility("default")]] extern uint64_t opsieve_declared_key_count;
}

// Each key that the kernel tests is listed as the library loads.
template <uint64_t kKey>
inline const uint64_t kDeclared = opsieve_declared_keys[opsieve_declared_key_count++ % 1024] = kKey;

template <bool kIsFirst, class First, class Second>
struct Choice {
  using Type = First;
};
template <class First, class Second>
struct Choice<false, First, Second> {
  using Type = Second;
};

}  // namespace opsieve_tiling

#define TILING_KEY_IS(key) (TILING_KEY_VAR == ::opsieve_tiling::kDeclared<(key)>)

// The host side works out which instance of a kernel template a key stands for.
#define ASCENDC_TPL_ARGS_DECL(...)
#define ASCENDC_TPL_SEL(...)
