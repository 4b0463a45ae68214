#include <gtest/gtest.h>

#include "core/util/error.h"
#include "core/util/lists.h"
#include "tests/support/support.h"

namespace opsieve {
namespace {

// From words such as "x=bf16[2,4]", "repeats=int64[2]:3" (all 3) and "dim=0". A later one wins.
Call call_of(const Operator& op, const std::string& words) {
  Case c{.op = op.schema.name};
  for (const std::string& word : split(words, ' ')) {
    if (word.empty()) continue;
    const std::vector<std::string> sides = split(word, '=');
    const size_t open = sides[1].find('[');
    if (open == std::string::npos) {
      c.attributes.set(sides[0], coerce(*op.schema.attribute(sides[0]), parse_value(sides[1])));
      continue;
    }
    const size_t close = sides[1].find(']');
    TensorSpec spec{parse_dtype(sides[1].substr(0, open)).value()};
    spec.shape = Substitution().spell(parse_pattern(sides[1].substr(open, close - open + 1)));
    if (close + 1 < sides[1].size()) spec.values.first = std::stod(sides[1].substr(close + 2));
    c.tensors.set(sides[0], spec);
  }
  return make_call(op, c);
}

// A row's second part has a letter for generic, a2 and 950: the call is (d)ocumented,
// (u)ndocumented, (m)eaningless, or meaningless but known to go unchecked (!).
using Rows = std::vector<std::pair<std::string, std::string>>;

void expect_rulings(std::string_view name, const std::string& base, const Rows& rows) {
  const Operator& op = catalog().at(name).op;
  for (const auto& [change, expected] : rows) {
    const Call call = call_of(op, fmt::format("{} {}", base, change));
    std::string letters;
    for (const Chip chip : {Chip::generic, Chip::a2, Chip::ascend950}) {
      const Ruling ruling = rule_on(op, call, chip);
      letters += ruling.unchecked ? '!' : name_of(ruling.validity).front();
    }
    EXPECT_EQ(letters, expected) << name << " with " << change;
  }
}

// The aclnn pages of this operator and of mhc_pre list only the 950, so an A2 may refuse any call.
TEST(Contract, RepeatInterleaveBackward) {
  expect_rulings("repeat_interleave_backward", "grad=f16[2,6] self=f16[2,3] dim=1",
                 {{"repeats=2", "dud"},
                  {"repeats=int32[3]:2 dim=-1", "dud"},
                  {"repeats=int64[1]:2 dim=none grad=f16[12]", "dud"},
                  {"repeats=int64[]:2", "dud"},
                  {"repeats=2 grad=f16[0,6] self=f16[0,3]", "dud"},
                  {"repeats=2 grad=f64[2,6] self=f64[2,3]", "uuu"},
                  {"repeats=0 grad=f16[2,0]", "uuu"},
                  {"repeats=3", "m!!"},
                  {"repeats=-2", "m!!"},
                  {"repeats=2 dim=2", "m!!"},
                  {"repeats=int64[2]:3", "m!!"},
                  {"repeats=f32[3]:2", "mmm"},
                  {"repeats=2 grad=int32[2,6]", "mmm"}});
}

TEST(Contract, SwigluGroupQuantBackward) {
  expect_rulings(
      "swiglu_group_quant_backward", "grad_y=bf16[3,512] x=bf16[3,1024]",
      {{"", "dud"},
       {"weight=f32[3,1] y_origin=bf16[3,512] group_index=int64[2]:9 clamp_limit=5", "dud"},
       {"grad_y=f32[4,8] x=f32[4,16]", "uuu"},
       {"x=f16[3,1024]", "uuu"},
       {"x=bf16[3,512]", "mmm"},
       {"weight=f32[3,1]", "mmm"},
       {"weight=f32[2,1] y_origin=bf16[3,512]", "mmm"},
       {"clamp_limit=-2", "mmm"},
       {"group_index=int64[2]:-1", "mm!"}});
}

TEST(Contract, ApplyRotaryPosEmb) {
  expect_rulings(
      "apply_rotary_pos_emb",
      "query=f16[2,2,4,64] key=f16[2,2,4,64] cos=f16[2,2,1,64] sin=f16[2,2,1,64]",
      {{"key=f16[2,2,1,64]", "ddd"},
       {"layout=TND query=f16[5,4,128] key=f16[5,2,128] cos=f16[5,1,128] sin=f16[5,1,128]", "ddd"},
       {"layout=SBND", "dud"},
       {"layout=BNSD cos=f16[2,1,4,64] sin=f16[2,1,4,64]", "dud"},
       {"rotary_mode=interleave", "dud"},
       {"cos=f16[1,2,1,32] sin=f16[1,2,1,32]", "dud"},
       {"cos=f32[2,2,1,64] sin=f32[2,2,1,64]", "uuu"},
       {"rotary_mode=quarter cos=f16[2,2,1,62] sin=f16[2,2,1,62]", "mm!"},
       {"cos=f16[2,2,1,66] sin=f16[2,2,1,66]", "mmm"},
       {"sin=f16[2,2,1,32]", "mmm"},
       {"layout=BSH", "ddd"},
       {"layout=NSBD", "mmm"},
       {"rotary_mode=full", "mmm"}});
}

TEST(Contract, MhcPre) {
  expect_rulings("mhc_pre", "x=bf16[3,4,128] phi=f32[24,512] alpha=f32[3] bias=f32[24] out_flag=1",
                 {{"", "dud"},
                  {"x=f16[2,3,4,128] gamma=f32[4,128]", "dud"},
                  {"out_flag=0", "dud"},
                  {"x=bf16[3,6,16] phi=f32[48,96] bias=f32[48]", "dud"},
                  {"x=bf16[3,4,7] phi=f32[24,28]", "uuu"},
                  {"x=f32[3,4,128]", "uuu"},
                  {"x=bf16[3,512]", "mmm"},
                  {"bias=f32[23]", "mmm"},
                  {"gamma=f32[4,64]", "mmm"},
                  {"out_flag=2", "mmm"}});
}

TEST(Contract, AntiQuant) {
  expect_rulings("anti_quant", "x=int8[3,16] scale=f32[16]",
                 {{"offset=f32[16] dst_dtype=bf16 src_dtype=int8", "ddd"},
                  {"x=int32[3,2] src_dtype=quint4x2", "ddd"},
                  {"scale=bf16[1]", "ddd"},
                  {"x=e4m3fn[3,16]", "dud"},
                  {"scale=f32[3]", "dud"},
                  {"x=hifloat8[3,16] scale=bf16[16]", "uuu"},
                  {"dst_dtype=f32", "uuu"},
                  {"dst_dtype=-10", "mmm"},
                  {"x=f16[3,16]", "mmm"},
                  {"src_dtype=int4x2", "mmm"},
                  {"scale=f32[15]", "mmm"}});
}

TEST(Profile, FollowsTheChipsKernelsAndTheUsersChoice) {
  const Operator& rope = catalog().at("apply_rotary_pos_emb").op;
  const auto profile = [&](std::string_view dtype, std::string_view choice) {
    const std::string words =
        fmt::format("query={0}[1,1,1,2] key={0}[1,1,1,2] cos={0}[1,1,1,2] sin={0}[1,1,1,2]", dtype);
    return profile_for(rope, call_of(rope, words), ProfileChoice::parse(choice, Chip::generic));
  };
  EXPECT_EQ(profile("f16", "a2").compute.precision, 11);
  EXPECT_EQ(profile("f16", "950").compute.precision, 24);
  EXPECT_EQ(profile("bf16", "eager").compute.precision, 8);
  EXPECT_EQ(profile("bf16", "a2").ties, Ties::away_from_zero);
  EXPECT_EQ(profile("bf16", "950").ties, Ties::to_even);
  EXPECT_EQ(profile("bf16", "generic").ties, Ties::either_way);
  EXPECT_EQ(profile("f32", "950,sigmoid=16").accuracy.sigmoid, 16);
  EXPECT_THROW(profile("f32", "loose"), InputError);
}

}  // namespace
}  // namespace opsieve
