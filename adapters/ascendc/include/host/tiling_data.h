// Tiling data that is defined by macros. The kernel gets a plain struct with the same layout.
#pragma once

#include <cstring>
#include <vector>

#include "contexts.h"

namespace optiling {

class TilingDef {
 public:
  struct Field {
    opsieve::ascendc::abi::TilingField layout;
    // Of the member that holds the value, from the start of this object.
    ptrdiff_t member;
    bool is_struct;
  };

  explicit TilingDef(const char* name);
  TilingDef(const TilingDef&);
  TilingDef& operator=(const TilingDef&);
  ~TilingDef();

  size_t GetDataSize() const { return (end_ + 7) / 8 * 8; }
  void SaveToBuffer(void* buffer, size_t capacity) const;
  // From now on the fields lie in that buffer.
  void SetDataPtr(void* buffer);

  const char* opsieve_name() const { return name_; }
  const std::vector<Field>& opsieve_fields() const { return fields_; }
  const TilingDef& opsieve_nested(const Field& field) const;

 protected:
  // These two return the field's offset.
  size_t opsieve_add(const char* type, const char* name, size_t count, size_t item_bytes,
                     const void* member);
  size_t opsieve_add(const char* name, const TilingDef& member);
  void* opsieve_place(const void* member, size_t offset) const {
    return buffer_ != nullptr ? buffer_ + offset : const_cast<void*>(member);
  }

 private:
  const char* name_;
  std::vector<Field> fields_;
  size_t end_ = 0;
  char* buffer_ = nullptr;
};

bool register_tiling_data(const char* type, TilingDef* (*make)());

}  // namespace optiling

#define BEGIN_TILING_DATA_DEF(name)           \
  class name : public ::optiling::TilingDef { \
   public:                                    \
    name() : TilingDef(#name) {}              \
    explicit name(void* buffer) : name() { SetDataPtr(buffer); }

#define TILING_DATA_FIELD_DEF(type, name)                                                  \
 public:                                                                                   \
  void set_##name(type value) { *(type*)opsieve_place(&name##_, name##_offset_) = value; } \
  type get_##name() const { return *(type*)opsieve_place(&name##_, name##_offset_); }      \
                                                                                           \
 private:                                                                                  \
  type name##_{};                                                                          \
  size_t name##_offset_ = opsieve_add(#type, #name, 0, sizeof(type), &name##_);

#define TILING_DATA_FIELD_DEF_ARR(type, count, name)                                     \
 public:                                                                                 \
  void set_##name(const type* values) { memmove(get_##name(), values, sizeof name##_); } \
  type* get_##name() const { return (type*)opsieve_place(name##_, name##_offset_); }     \
                                                                                         \
 private:                                                                                \
  type name##_[count] = {};                                                              \
  size_t name##_offset_ = opsieve_add(#type, #name, count, sizeof(type), name##_);

#define TILING_DATA_FIELD_DEF_STRUCT(type, name) \
 public:                                         \
  type name;                                     \
                                                 \
 private:                                        \
  size_t name##_offset_ = opsieve_add(#name, name);

#define END_TILING_DATA_DEF \
  }                         \
  ;

#define REGISTER_TILING_DATA_CLASS(type, name)                           \
  static const bool OPSIEVE_NEW_NAME = ::optiling::register_tiling_data( \
      #type, []() -> ::optiling::TilingDef* { return new name(); });
