#include "core/case_file/case_file.h"

#include <gtest/gtest.h>

#include <unistd.h>

#include <cmath>
#include <filesystem>

#include "campaign/record/case_inputs.h"
#include "properties/generate/generate.h"
#include "tests/support/support.h"

namespace opsieve {
namespace {

Call call_of(const Case& c) { return materialise(c, catalog().at(c.op).schema()); }

void expect_same_call(const Case& a, const Case& b) {
  const Call first = call_of(a);
  const Call second = call_of(b);
  ASSERT_EQ(first.inputs.names(), second.inputs.names());
  for (const auto& [name, tensor] : first.inputs) {
    EXPECT_TRUE(identical(tensor, second.input(name))) << name;
    EXPECT_EQ(tensor.strides, second.input(name).strides);
    EXPECT_EQ(tensor.offset, second.input(name).offset);
  }
  for (const auto& [name, value] : first.attributes) {
    EXPECT_EQ(format_value(value), format_value(second.attributes.at(name)));
  }
}

Case read_back(const Case& c) {
  return read_case_text(case_json(c).text(), "case.json", catalog(), kDefaultMaxBytes).c;
}

TEST(CaseFile, GeneratedCasesComeBackBitForBit) {
  for (const Subject& subject : catalog()) {
    for (int64_t index = 0; index < 300 && !HasFailure(); ++index) {
      const Case c = nth_case(subject, {.max_bytes = 1 << 22}, 1, index).value();
      SCOPED_TRACE(case_json(c).text());
      expect_same_call(c, read_back(c));
    }
  }
}

Case with_literal_x(DType dtype, int64_t length) {
  Case c = case_of("anti_quant", R"("tensors": {
      "x": {"dtype": "int8", "shape": [], "values": [1]},
      "scale": {"dtype": "f32", "shape": [1], "values": [1]}})");
  c.tensors.at("x") = {dtype, constant_shape({length}),
                       Recipe::of(fill({Recipe::Kind::bits}, dtype, {length}))};
  return c;
}

TEST(CaseFile, LiteralsKeepEveryBitPattern) {
  for (const DType dtype : all_dtypes()) {
    SCOPED_TRACE(name_of(dtype));
    Case c = with_literal_x(dtype, 3000);
    c.tensors.at("x").values.overrides = {{{0}, -0.0}};
    expect_same_call(c, read_back(c));
  }
}

TEST(CaseFile, LongLiteralsGoToAFileBesideTheCase) {
  const std::filesystem::path folder = testing::TempDir() + "opsieve-" + std::to_string(getpid());
  for (const DType dtype : all_dtypes()) {
    const Case c = with_literal_x(dtype, 20000);
    const std::filesystem::path file = save(c, folder);
    EXPECT_LT(file_size(file), 1000);
    expect_same_call(c, read_case_inputs({file}, catalog(), {}).at(0).c);
  }
  remove_all(folder);
}

TEST(CaseFile, ReadsWhatAPersonWouldWrite) {
  const Call call = call_of(case_of("repeat_interleave_backward_tensor", R"json(
      "attributes": {"dim": -1},  // the last axis
      "tensors": {
        "grad": {"dtype": "torch.bfloat16", "shape": [2, "sum(repeats)"],
                 "values": [[1, 0.1, "-inf"], ["0x4380", 5, 6]]},
        "self": {"dtype": "bf16", "shape": [2, 2], "values": {"recipe": "constant"}},
        "repeats": {"dtype": "int64", "shape": [2], "values": [3, 0]}})json"));
  EXPECT_EQ(call.op, "repeat_interleave_backward");
  EXPECT_EQ(call.input("grad").shape, (Shape{2, 3}));
  EXPECT_EQ(call.input("grad").values(),
            (std::vector<double>{1, 0.10009765625, -HUGE_VAL, 256, 5, 6}));
}

}  // namespace
}  // namespace opsieve
