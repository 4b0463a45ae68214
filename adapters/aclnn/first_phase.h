#pragma once

#include <ffi.h>

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "adapters/aclnn/abi.h"
#include "core/util/error.h"
#include "core/util/small_vector.h"

namespace opsieve::aclnn {

// Calls a C function whose parameters are known only at run time, from an operator's bindings.
class FirstPhaseCall {
 public:
  // The function's next parameter has exactly this argument's type.
  template <class Argument>
  void add(Argument argument) {
    types_.push_back(type_of<Argument>());
    values_.push_back(0);
    std::memcpy(&values_.back(), static_cast<const void*>(&argument), sizeof(Argument));
  }

  // Throws DeviceError.
  acl::Status call(void* function) {
    ffi_cif signature;
    if (ffi_prep_cif(&signature, FFI_DEFAULT_ABI, types_.size(), &ffi_type_sint32, types_.data()) !=
        FFI_OK) {
      throw DeviceError("libffi cannot make this call");
    }
    SmallVector<void*, kUsualCount> addresses;
    for (uint64_t& value : values_) addresses.push_back(&value);
    ffi_sarg status = 0;
    ffi_call(&signature, FFI_FN(function), &status, addresses.data());
    return static_cast<acl::Status>(status);
  }

 private:
  static constexpr size_t kUsualCount = 24;

  template <class Argument>
  static ffi_type* type_of() {
    constexpr bool kIsSigned = std::is_signed_v<Argument>;
    if (std::is_pointer_v<Argument>) return &ffi_type_pointer;
    if (std::is_same_v<Argument, double>) return &ffi_type_double;
    if (std::is_same_v<Argument, float>) return &ffi_type_float;
    switch (sizeof(Argument)) {
      case 1: return kIsSigned ? &ffi_type_sint8 : &ffi_type_uint8;
      case 2: return kIsSigned ? &ffi_type_sint16 : &ffi_type_uint16;
      case 4: return kIsSigned ? &ffi_type_sint32 : &ffi_type_uint32;
      default: return kIsSigned ? &ffi_type_sint64 : &ffi_type_uint64;
    }
  }

  SmallVector<ffi_type*, kUsualCount> types_;
  // Each holds the bytes of one argument.
  SmallVector<uint64_t, kUsualCount> values_;
};

}  // namespace opsieve::aclnn
