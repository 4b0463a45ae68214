#include "operators/dtype_codes.h"

#include "core/util/lists.h"
#include "core/util/words.h"

namespace opsieve::operators {
namespace {

// torch_npu also takes this plus an aclDataType, which is how it names the dtypes that PyTorch
// lacks.
constexpr int64_t kFirstNpuCode = 256;

struct Codes {
  DType dtype;
  acl::Type acl;
  TorchDType torch;
};

constexpr Codes only_on_npu(DType dtype, acl::Type type) {
  return {dtype, type, {"", kFirstNpuCode + static_cast<int64_t>(type)}};
}

// A dtype's first row is the one that calls use.
constexpr Codes kCodes[] = {
    {DType::f32, acl::Type::f32, {"float32", 6}},
    {DType::f16, acl::Type::f16, {"float16", 5}},
    {DType::bf16, acl::Type::bf16, {"bfloat16", 15}},
    {DType::f64, acl::Type::f64, {"float64", 7}},
    {DType::int8, acl::Type::int8, {"int8", 1}},
    {DType::uint8, acl::Type::uint8, {"uint8", 0}},
    {DType::int16, acl::Type::int16, {"int16", 2}},
    {DType::int32, acl::Type::int32, {"int32", 3}},
    {DType::int64, acl::Type::int64, {"int64", 4}},
    {DType::boolean, acl::Type::boolean, {"bool", 11}},
    {DType::int4x2, acl::Type::int4, {"quint4x2", 16}},
    only_on_npu(DType::e2m1x2, acl::Type::e2m1),
    only_on_npu(DType::e1m2x2, acl::Type::e1m2),
    only_on_npu(DType::hifloat8, acl::Type::hifloat8),
    only_on_npu(DType::e8m0, acl::Type::e8m0),
    {DType::e5m2, acl::Type::e5m2, {"float8_e5m2", 23}},
    {DType::e4m3fn, acl::Type::e4m3fn, {"float8_e4m3fn", 24}},
    {DType::int8, acl::Type::int8, {"qint8", 12}},
    {DType::uint8, acl::Type::uint8, {"quint8", 13}},
    {DType::int32, acl::Type::int32, {"qint32", 14}},
};

const Codes& codes_of(DType dtype) { return *std::ranges::find(kCodes, dtype, &Codes::dtype); }

}  // namespace

acl::Type acl_type_of(DType dtype) { return codes_of(dtype).acl; }

TorchDType torch_dtype_of(DType dtype) {
  return codes_of(travels_as_bytes(dtype) ? DType::uint8 : dtype).torch;
}

int64_t npu_code_of(DType dtype) { return only_on_npu(dtype, acl_type_of(dtype)).torch.code; }

TorchDType torch_argument_for(DType dtype) { return codes_of(dtype).torch; }

std::optional<DType> stated_dtype(const Value& value, Interface interface) {
  if (const std::optional<double> code = number_of(value)) {
    for (const auto& [dtype, acl_type, torch] : kCodes) {
      const auto acl_code = static_cast<int64_t>(acl_type);
      const bool is_it = interface == Interface::cann
                             ? *code == acl_code
                             : *code == torch.code || *code == kFirstNpuCode + acl_code;
      if (is_it) return dtype;
    }
    return std::nullopt;
  }
  std::string name = lower_case(format_value(value));
  std::erase(name, ' ');
  name.erase(0, name.rfind('.') + 1);
  for (const std::string_view prefix : {"dt_", "acl_"}) {
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
  }
  if (is_one_of(name, {"qint8", "quint8", "qint32"})) name.erase(0, 1);
  // CANN names one value of a pair.
  if (is_one_of(name, {"int4", "float4_e2m1", "float4_e1m2"}))
    name = name.substr(name.size() - 4) + "x2";
  return name == "hif8" ? DType::hifloat8 : parse_dtype(name);
}

}  // namespace opsieve::operators
