// The functions of the memory interface on the A2, each against its documented behaviour.
#include "tests/ascendc_machine/kernel_test.h"

namespace {

using namespace AscendC;
using opsieve::ascendc::ramp;
using opsieve::ascendc::Values;
using Functions = opsieve::ascendc::KernelTest;
constexpr double kInf = std::numeric_limits<double>::infinity();

// `call` is a statement on the tensors r, a and b.
#define EXPECT_GIVES(call, ...) \
  call;                         \
  expect_values(first(r, Values{__VA_ARGS__}.size()), {__VA_ARGS__})

TEST_F(Functions, ComputeOnFloats) {
  run([] {
    const auto r = filled(8);
    const auto a = local({4, -0.25, 16});
    const auto b = local({2, 2, -8});
    EXPECT_GIVES(Add(r, a, b, 3), 6, 1.75, 8, -1);
    EXPECT_GIVES(Sub(r, a, b, 3), 2, -2.25, 24);
    EXPECT_GIVES(Mul(r, a, b, 3), 8, -0.5, -128);
    EXPECT_GIVES(Div(r, a, b, 3), 2, -0.125, -2);
    EXPECT_GIVES(Max(r, a, b, 3), 4, 2, 16);
    EXPECT_GIVES(Min(r, a, b, 3), 2, -0.25, -8);
    EXPECT_GIVES(AddRelu(r, b, b, 3), 4, 4, 0);
    EXPECT_GIVES(SubRelu(r, a, b, 3), 2, 0, 24);
    EXPECT_GIVES(MulAddDst(r, a, b, 3), 10, -0.5, -104);
    EXPECT_GIVES(FusedMulAdd(r, a, b, 3), 42, 2.125, -1672);
    EXPECT_GIVES(MulAddRelu(r, a, b, 3), 170, 1.46875, 0);
    EXPECT_GIVES(Abs(r, a, 3), 4, 0.25, 16);
    EXPECT_GIVES(Sqrt(r, r, 3), 2, 0.5, 4);
    EXPECT_GIVES(Rsqrt(r, a, 1), 0.5);
    EXPECT_GIVES(Reciprocal(r, a, 3), 0.25, -4, 0.0625);
    EXPECT_GIVES(Relu(r, a, 3), 4, 0, 16);
    EXPECT_GIVES(Axpy(r, b, 0.5f, 3), 5, 1, 12);
    EXPECT_GIVES(LeakyRelu(r, a, 0.5f, 3), 4, -0.125, 16);
    EXPECT_GIVES(Adds(r, a, 1.0f, 3), 5, 0.75, 17);
    EXPECT_GIVES(Muls(r, a, 2.0f, 3), 8, -0.5, 32);
    EXPECT_GIVES(Maxs(r, a, 5.0f, 3), 5, 5, 16);
    EXPECT_GIVES(Mins(r, a, 5.0f, 3), 4, -0.25, 5);
    EXPECT_GIVES(Exp(r, local({0, 1, 89}), 3), 1, 2.7182817f, kInf);
    EXPECT_GIVES(Ln(r, local({1, 2, 0}), 3), 0, 0.6931472f, -kInf);
    EXPECT_GIVES(Duplicate(r, 3.0f, 2), 3, 3, -kInf);
    EXPECT_GIVES(CreateVecIndex(r, 5.0f, 3), 5, 6, 7);
    Max(r, local({NAN, 1}), local({1, NAN}), 2);
    EXPECT_TRUE(std::isnan(r.GetValue(0)) && std::isnan(r.GetValue(1)));
  });
}

TEST_F(Functions, HaveOperatorsAndAddresses) {
  run([] {
    auto r = filled(64);
    const auto a = local(ramp(64));
    const auto b = filled(64, 2);
    EXPECT_GIVES(r = a * b, 0, 2, 4);
    auto bits = filled<uint8_t>(32);
    bits = a >= b;
    expect_values(first(bits, 2), {0xfc, 0xff});
    using Tensor = const LocalTensor<float>&;
    void (*const sign)(Tensor, Tensor, uint32_t) = Sign<float, false>;
    void (*const sub)(Tensor, Tensor, Tensor, const int32_t&) = Sub<float>;
    void (*const adds)(Tensor, Tensor, const float&, const int32_t&) = Adds<float>;
    EXPECT_GIVES(sign(r, a, 3), 0, 1, 1);
    EXPECT_GIVES(sub(r, a, b, 3), -2, -1, 0);
    EXPECT_GIVES(adds(r, a, 5, 3), 5, 6, 7);
  });
}

TEST_F(Functions, OfTheLibraryAreRoundedOnce) {
  run([] {
    const auto r = filled(8);
    const auto a = local({2.5, -1.5, 0});
    const auto work = unwritten<uint8_t>(32);
    EXPECT_GIVES(Floor(r, a, 2), 2, -2);
    EXPECT_GIVES(Ceil(r, a, work, 2), 3, -1);
    EXPECT_GIVES(Trunc(r, a, 2), 2, -1);
    EXPECT_GIVES(Round(r, a, 2), 2, -2);
    EXPECT_GIVES(Frac(r, a, 2), 0.5, -0.5);
    EXPECT_GIVES(Sign(r, a, 3), 1, -1, 0);
    EXPECT_GIVES(ClampMax(r, a, 1.0f, 2), 1, -1.5);
    EXPECT_GIVES(ClampMin(r, a, work, 1.0f, 2), 2.5, 1);
    EXPECT_GIVES(Power(r, a, 2.0f, 2), 6.25, 2.25);
    EXPECT_GIVES(Power(r, 4.0f, a, work, 2), 32, 0.125);
    EXPECT_GIVES(Fmod(r, a, local({2, 1}), 2), 0.5, -0.5);
    EXPECT_GIVES(ArithProgression(r, 1.0f, 0.5f, 3), 1, 1.5, 2);
    const auto x = local({0.5});
#define EXPECT_NEAR_AT_HALF(Function, value) \
  Function(r, x, 1);                         \
  EXPECT_NEAR(r.GetValue(0), value, 1e-6)
    EXPECT_NEAR_AT_HALF(Log, -0.6931472);
    EXPECT_NEAR_AT_HALF(Log2, -1);
    EXPECT_NEAR_AT_HALF(Log10, -0.30103);
    EXPECT_NEAR_AT_HALF(Sigmoid, 0.6224593);
    EXPECT_NEAR_AT_HALF(Silu, 0.3112297);
    EXPECT_NEAR_AT_HALF(Gelu, 0.345714);
    EXPECT_NEAR_AT_HALF(Erf, 0.5204999);
    EXPECT_NEAR_AT_HALF(Erfc, 0.4795001);
    EXPECT_NEAR_AT_HALF(Sin, 0.4794255);
    EXPECT_NEAR_AT_HALF(Cos, 0.8775826);
    EXPECT_NEAR_AT_HALF(Tan, 0.5463025);
    EXPECT_NEAR_AT_HALF(Asin, 0.5235988);
    EXPECT_NEAR_AT_HALF(Acos, 1.0471976);
    EXPECT_NEAR_AT_HALF(Atan, 0.4636476);
    EXPECT_NEAR_AT_HALF(Sinh, 0.5210953);
    EXPECT_NEAR_AT_HALF(Cosh, 1.127626);
    EXPECT_NEAR_AT_HALF(Tanh, 0.4621172);
    EXPECT_NEAR_AT_HALF(Asinh, 0.4812118);
    EXPECT_NEAR_AT_HALF(Atanh, 0.5493061);
    EXPECT_GIVES(Acosh(r, local({1}), 1), 0);
  });
}

TEST_F(Functions, ComputeOnIntegersAndHalves) {
  run([] {
    const auto r = filled<int16_t>(16);
    const auto a = local<int16_t>({32767, -6});
    const auto b = local<int16_t>({1, 3});
    EXPECT_GIVES(Add(r, a, b, 2), -32768, -3);
    EXPECT_GIVES(Mul(r, a, a, 2), 1, 36);
    EXPECT_GIVES(And(r, a, b, 2), 1, 2);
    EXPECT_GIVES(Or(r, a, b, 2), 32767, -5);
    EXPECT_GIVES(Xor(r, a, b, 2), 32766, -7);
    EXPECT_GIVES(Not(r, a, 2), -32768, 5);
    EXPECT_GIVES(ShiftLeft(r, a, 1, 2), -2, -12);
    EXPECT_GIVES(ShiftRight(r, a, 2, 2), 8191, -2);
    EXPECT_GIVES(ShiftRight(r, a, 2, 2, 1, {}, true), 8192, -1);
    // A count of 32-bit elements covers only half of them.
    const auto wide = filled<int32_t>(8);
    And(wide, wide, filled<int32_t>(8, 0), 2);
    expect_values(first(wide, 2), {0, -1});
  });
  run([] {
    const auto r = filled<half>(16);
    const auto a = local<half>({2048, 60000});
    EXPECT_GIVES(Add(r, a, local<half>({1, 60000}), 2), 2048, kInf);
    SetCtrlSpr<48, 48>(0);
    EXPECT_EQ((GetCtrlSpr<48, 48>()), 0);
    EXPECT_GIVES(Add(r, a, a, 2), 4096, 65504);
  });
}

TEST_F(Functions, CastInEachRoundingMode) {
  run([] {
    const auto r = filled<int32_t>(8);
    const auto a = local({2.5, -2.5, 3.5, 3e9});
    EXPECT_GIVES(Cast(r, a, RoundMode::CAST_RINT, 4), 2, -2, 4, 2147483647);
    EXPECT_GIVES(Cast(r, a, RoundMode::CAST_FLOOR, 3), 2, -3, 3);
    EXPECT_GIVES(Cast(r, a, RoundMode::CAST_CEIL, 3), 3, -2, 4);
    EXPECT_GIVES(Cast(r, a, RoundMode::CAST_ROUND, 3), 3, -3, 4);
    EXPECT_GIVES(Cast(r, a, RoundMode::CAST_TRUNC, 3), 2, -2, 3);
    Cast(a, a, RoundMode::CAST_FLOOR, 2);
    expect_values(first(a, 2), {2, -3});
  });
  run([] {
    const auto r = filled<half>(16);
    const auto a = local({2049, 2051, 65520, 0x1p-25});
    EXPECT_GIVES(Cast(r, a, RoundMode::CAST_NONE, 4), 2048, 2052, kInf, 0);
    EXPECT_GIVES(Cast(r, a, RoundMode::CAST_ODD, 4), 2050, 2050, 65504, 0x1p-24);
    EXPECT_GIVES(Cast(r, local<int8_t>({-128, 7}), RoundMode::CAST_NONE, 2), -128, 7);
    const auto nibbles = local<uint8_t>({0x8f, 0x17}).ReinterpretCast<int4b_t>();
    EXPECT_GIVES(Cast(r, nibbles, RoundMode::CAST_NONE, 4), -1, -8, 7, 1);
    SetDeqScale(0.5);
    EXPECT_GIVES(Cast(r, local<int32_t>({5, -8}), RoundMode::CAST_NONE, 2), 2.5, -4);
    const auto bytes = filled<int8_t>(32);
    Cast(bytes, local<half>({200, -200, NAN}), RoundMode::CAST_RINT, 3);
    expect_values(first(bytes, 3), {127, -128, 0});
  });
  run([] {
    const auto r = filled<bfloat16_t>(16);
    EXPECT_GIVES(Cast(r, local({257, 259}), RoundMode::CAST_RINT, 2), 256, 260);
    EXPECT_GIVES(Cast(r, local({257, -257}), RoundMode::CAST_ROUND, 2), 258, -258);
    // A repeat has the lanes of the wider type.
    const auto wide = filled(128);
    Cast(wide, local<half>(ramp(128)), RoundMode::CAST_NONE, 64, 2, {1, 1, 8, 4});
    expect_values(first(wide, 128), ramp(128));
  });
}

TEST_F(Functions, FollowMasksRepeatsAndStrides) {
  run([] {
    const auto a = local(ramp(256));
    auto r = filled(256);
    Adds(r, a, 0.0f, 2, 2, {1, 1, 1, 8});
    expect_values(first(r, 11), {0, 1, -1, -1, -1, -1, -1, -1, 64, 65, -1});
    r = filled(256);
    uint64_t bits[] = {0b100000101};
    Add(r, a, a, bits, 1, {1, 2, 0, 8, 8, 8});
    expect_values(first(r, 10), {0, -1, 4, -1, -1, -1, -1, -1, 16, -1});
    r = filled(256);
    Duplicate(r, 5.0f, 9, 1, 2, 8);
    expect_values(first(r, 4, 8), {5, -1, 5, -1});
    // Each repeat adds to what the last one left.
    r = filled(64, 0);
    Add(r, a, r, 64, 4, {1, 1, 1, 0, 8, 0});
    expect_values(first(r, 2), {384, 388});
    r = filled(256);
    Copy(r, a, 8, 2, {1, 1, 1, 4});
    expect_values(first(r, 3, 8), {0, 32, -1});
  });
}

TEST_F(Functions, UseTheCoresMask) {
  run([] {
    const auto a = local(ramp(256));
    auto r = filled(256);
    SetVectorMask<float>(0, 0b10);
    Abs<float, false>(r, a, MASK_PLACEHOLDER, 1, {});
    expect_values(first(r, 3), {-1, 1, -1});
    ResetMask();
    Abs<float, false>(r, a, MASK_PLACEHOLDER, 1, {});
    expect_values(first(r[63], 2), {63, -1});
    SetMaskCount();
    SetVectorMask<float, MaskMode::COUNTER>(130);
    Abs<float, false>(r, a, MASK_PLACEHOLDER, 1, {});
    expect_values(first(r[129], 2), {129, -1});
    // Copy's count is of each repeat.
    r = filled(256);
    Copy(r, a, 70, 2, {1, 1, 10, 0});
    expect_values(first(r[69], 3, 40), {69, 29, 69});
    SetMaskNorm();
    AscendCUtils::SetMask<float>(1);
    Muls<float, false>(r, a[8], 2.0f, MASK_PLACEHOLDER, 1, {});
    expect_values(first(r, 2), {16, 1});
  });
}

TEST_F(Functions, WrapTheirArgumentsAsTheChipDoes) {
  run([] {
    int repeats = 257;
    const auto r = filled(256, 0);
    Adds(r, r, 1.0f, 64, repeats, {});
    expect_values(first(r, 2, 64), {1, 0});
    WholeReduceSum(r[128], r, 64, repeats, 1, 1, 8);
    expect_values(first(r[128], 2), {64, 0});
    int length = 65536 + 4;
    EXPECT_EQ(DataCopyParams(1, length, 0, 0).blockLen, 4);
  });
}

TEST_F(Functions, Reduce) {
  run([] {
    const auto a = local(ramp(256));
    const auto work = unwritten(64);
    const auto r = filled(64);
    EXPECT_GIVES(WholeReduceSum(r, a, 3, 2, 2, 1, 8), 3, -1, 195);
    EXPECT_GIVES(WholeReduceMax(r, a, 64, 2, 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE), 63, 127);
    WholeReduceMin(r, local({5, 2, 2}), 3, 1, 1, 1, 8);
    expect_values({r.GetValue(0), 1.0 * r.ReinterpretCast<uint32_t>().GetValue(1)}, {2, 1});
    EXPECT_GIVES(BlockReduceSum(r, a, 1, 16, 1, 1, 8), 28, 92, 195);
    EXPECT_GIVES(BlockReduceMax(r, a, 1, 16, 1, 2, 8), 7, 23);
    EXPECT_GIVES(BlockReduceMin(r, a, 1, 16, 1, 1, 8), 0, 8);
    EXPECT_GIVES(PairReduceSum(r, a, 1, 4, 1, 1, 8), 1, 5);
    EXPECT_GIVES(ReduceRepeat<ReduceType::SUM>(r, a, 4, 1, 1, 1, 8), 6);
    EXPECT_GIVES(ReduceDataBlock<ReduceType::MAX>(r, a, 9, 1, 1, 1, 8), 7, 8);
    EXPECT_GIVES(ReduceSum(r, a, work, 200), 19900);
    EXPECT_EQ(GetAccVal<float>(), 19900);
    EXPECT_GIVES(ReduceSum(r, a, work, 1, 4, 8), 384);
    EXPECT_GIVES(ReduceMin(r, a[8], work, 200), 8);
    EXPECT_GIVES(ReduceMax(r, a, work, 200, true), 199);
    EXPECT_EQ(r.ReinterpretCast<uint32_t>().GetValue(1), 199u);
    EXPECT_GIVES(Sum(r, a, {2, 8, 3}), 3, 27);
    const uint32_t shape[] = {2, 3};
    EXPECT_GIVES((ReduceSum<float, Pattern::Reduce::RA>(r, a, shape, true)), 8, 10, 12);
    EXPECT_GIVES((ReduceMax<float, Pattern::Reduce::AR>(r, a, shape, false)), 2, 5);
  });
  // In order, 2048 would swallow each 1. The tree adds two of them first.
  run([] {
    const auto r = filled<half>(16);
    EXPECT_GIVES(WholeReduceSum(r, local<half>({2048, 1, 1, 1}), 4, 1, 1, 1, 8), 2050);
  });
}

TEST_F(Functions, CompareAndSelect) {
  run([] {
    const auto a = local(ramp(128));
    const auto b = filled(128, 2);
    const auto r = filled<uint8_t>(32, 9);
    EXPECT_GIVES(Compare(r, a, b, CMPMODE::LT, 64), 0b11, 0);
    EXPECT_GIVES(Compare(r, a, b, CMPMODE::LE, 64), 0b111);
    EXPECT_GIVES(Compare(r, a, b, CMPMODE::EQ, 64, 1, {}), 0b100);
    EXPECT_GIVES(CompareScalar(r, a, 2.0f, CMPMODE::NE, 64), 0xfb, 0xff);
    EXPECT_GIVES(Compares(r, a, 2.0f, CMPMODE::GE, 64), 0xfc);
    // Elements past the last whole repeat take no part.
    EXPECT_GIVES(Compare(r, a, b, CMPMODE::GT, 100), 0xf8, 255, 255, 255, 255, 255, 255, 255, 9);
    const auto chosen = filled(128);
    Select(chosen, r, a, b, SELMODE::VSEL_TENSOR_TENSOR_MODE, 68);
    expect_values(first(chosen, 5), {2, 2, 2, 3, 4});
    expect_values(first(chosen[64], 5), {64, 2, 2, 67, -1});
    Select(chosen, r, a, b, SELMODE::VSEL_CMPMASK_SPR, 68);
    expect_values(first(chosen[64], 4), {2, 2, 2, 67});
    Select(chosen, r, a, 7.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 4, 1, {});
    expect_values(first(chosen, 4), {7, 7, 7, 3});
    Compare(a, b, CMPMODE::LT, 4, {});
    Select<float, SELMODE::VSEL_CMPMASK_SPR>(chosen, a, b, 1, {});
    expect_values(first(chosen, 4), {0, 1, 2, 2});
    EXPECT_GIVES(GetCmpMask(r), 0b11);
    SetCmpMask(filled(8, 6));
    Select(chosen, r, a, 1, {});
    expect_values(first(chosen, 3), {0, 1, 6});
  });
}

TEST_F(Functions, Gather) {
  run([] {
    const auto a = local(ramp(256));
    const auto r = filled(128);
    uint64_t kept = 0;
    EXPECT_GIVES(Gather(r, a, local<uint32_t>({8, 0, 40}), 4, 3), 3, 1, 11, -1);
    EXPECT_GIVES(Scatter(r, a, local<uint32_t>({8, 0}), 4, 2), 3, 1, 11, 0);
    EXPECT_GIVES(GatherMask(r, a, 2, false, 0, {1, 2, 8, 0}, kept), 1, 3, 5);
    expect_values({1.0 * kept, r.GetValue(63)}, {64, 127});
    EXPECT_GIVES(GatherMask(r, a, local<uint32_t>({0b1001}), true, 4, {1, 2, 1, 0}, kept), 0, 3, 8,
                 11);
    EXPECT_EQ(kept, 4u);
    Gatherb(r, a, local<uint32_t>(ramp(8, 224, -32)), 1, {});
    expect_values(first(r, 8, 8), ramp(8, 56, -8));
  });
}

TEST_F(Functions, BroadcastAndTranspose) {
  run([] {
    const auto a = local(ramp(256));
    const auto r = filled(256);
    Brcb(r, a, 2, {1, 8});
    expect_values(first(r[7], 16, 8), ramp(16));
    const uint32_t full[] = {2, 3};
    const uint32_t column[] = {2, 1};
    const uint32_t row[] = {1, 3};
    EXPECT_GIVES((Broadcast<float, 2, 1>(r, a, full, column)), 0, 0, 0, 1, 1, 1);
    EXPECT_GIVES((BroadCast<float, 2, 0>(r, a, full, row)), 0, 1, 2, 0, 1, 2);
    EXPECT_GIVES(Transpose(r, a, {}, {1, 2, 1, 8, TransposeType::TRANSPOSE_NCHW2NHWC}), 0, 8, 1, 9);
    uint64_t targets[16];
    uint64_t sources[16];
    for (int i = 0; i < 16; ++i) {
      targets[i] = r[8 * i].GetPhyAddr();
      sources[i] = a[16 * i].GetPhyAddr();
    }
    TransDataTo5HD<float>(targets, sources, {false, false, 2, 16, 1});
    expect_values(first(r[16], 16), ramp(16, 1, 16));
    expect_values(first(r[128], 16), ramp(16, 8, 16));
    const auto halves = local<half>(ramp(256));
    Transpose(halves, halves);
    expect_values(first(halves[32], 16), ramp(16, 2, 16));
  });
}

TEST_F(Functions, Sort) {
  run([] {
    LocalTensor<float> scores;
    Concat(scores, local(ramp(64)), {}, 4);
    const auto indices = local<uint32_t>(ramp(64, 100));
    const auto runs = unwritten(GetSortLen<float>(64));
    const auto merged = unwritten(128);
    Sort32(runs, scores, indices, 2);
    expect_values(first(runs, 2, 64), {31, 63});
    const MrgSortSrcList<float> lists(runs, runs[GetSortOffset<float>(32)], runs, runs);
    const uint16_t lengths[] = {32, 2, 0, 0};
    MrgSort(merged, lists, {lengths, false, 3, 1});
    expect_values(first(merged, 4, 2), {63, 62, 31, 30});
    uint32_t taken[4];
    MrgSort<float, true>(merged, lists, lengths, taken, 3, 1);
    expect_values({1.0 * taken[0], 1.0 * taken[1]}, {0, 2});
    Sort<float, true>(merged, scores, indices, runs, 2);
    Extract(scores, indices, merged, 2);
    expect_values(first(scores, 64), ramp(64, 63, -1));
    expect_values(first(indices, 64), ramp(64, 163, -1));
  });
}

TEST_F(Functions, CopyIn) {
  const auto x = global<float>(ramp(64));
  run([&] {
    auto r = filled(32);
    DataCopy(r, x[1], 15);
    expect_values(first(r[7], 2), {8, -1});
    DataCopy(r, x, {2, 1, 2, 1});
    expect_values(first(r, 3, 8), {0, -1, 24});
    EXPECT_GIVES(DataCopyPad(r, x[1], {2, 8, 4, 0, 0}, {true, 1, 2, 9}), 9, 1, 2, 9, 9, 9, 9, 9, 9,
                 4, 5);
    // With no padding asked for, the rest of the block repeats the first element.
    EXPECT_GIVES(DataCopyPad(r, x[5], {1, 8, 0, 0}, {}), 5, 6, 5, 5);
    SetPadValue(3.0f);
    EXPECT_GIVES(DataCopyPad(r, x[5], {1, 8, 0, 0, 0}, {false, 0, 1, 0}), 5, 6, 3, 3);
    DataCopy(r, local(ramp(32)), {2, 1, 1, 0});
    expect_values(first(r, 2, 8), {0, 16});
    expect_values({x.GetValue(3), x[2](2), r(1)}, {3, 4, 1});
  });
}

TEST_F(Functions, CopyOutAndCombineAtomically) {
  const auto y = output(16);
  run([&] { DataCopyPad(y[1], local(ramp(32)), {2, 8, 1, 4, 0}); });
  expect_values(first(y, 7), {-7, 0, 1, -7, 16, 17, -7});
  launch_.cores = 4;
  const auto combine = [&](void (*set_atomic)()) {
    run([&] {
      if (GetBlockIdx() == 0) InitOutput(y, 16, 2.0f);
      SyncAll();
      set_atomic();
      DataCopy(y, filled(8, GetBlockIdx()), 8);
      SetAtomicNone();
    });
    return first(y[7], 2);
  };
  expect_values(combine(SetAtomicAdd<float>), {8, 2});
  expect_values(combine(SetAtomicMax<float>), {3, 2});
  expect_values(combine(SetAtomicMin<float>), {0, 2});
}

TEST_F(Functions, GiveOutBuffersAndEvents) {
  run([] {
    TPipe& pipe = *GetTPipePtr();
    TQue<TPosition::VECIN, 2> queue;
    pipe.InitBuffer(queue, 2, 33);
    const auto a = queue.AllocTensor<float>();
    const auto b = queue.AllocTensor<float>();
    EXPECT_EQ(b.GetPhyAddr() - a.GetPhyAddr(), 64u);
    expect_values({1.0 * a.GetSize(), 1.0 * a[3].ReinterpretCast<half>().GetSize()}, {16, 26});
    queue.EnQue(b);
    queue.EnQue(a);
    EXPECT_TRUE(queue.HasTensorInQue() && !queue.VacantInQue() && !queue.HasIdleBuffer());
    EXPECT_EQ(queue.DeQue<float>().GetPhyAddr(), b.GetPhyAddr());
    TBufPool<TPosition::VECCALC> pool;
    TBufPool<TPosition::VECCALC> twin;
    TBuf<> buffer;
    pipe.InitBufPool(pool, 256);
    pipe.InitBufPool(twin, 256, pool);
    twin.InitBuffer(buffer, 64);
    EXPECT_EQ(buffer.GetWithOffset<float>(8, 32).GetPhyAddr() - a.GetPhyAddr(), 160u);
    LocalTensor<float> rest;
    PopStackBuffer<float, TPosition::LCM>(rest);
    EXPECT_EQ(rest.GetLength(), TOTAL_UB_SIZE - 384);
    EXPECT_EQ(pipe.AllocEventID<HardEvent::V_S>(), 0);
    EXPECT_EQ(pipe.FetchEventID(HardEvent::V_S), 1);
    pipe.ReleaseEventID<HardEvent::V_S>(0);
    EXPECT_EQ(pipe.FetchEventID<HardEvent::V_S>(), 0);
    pipe.Reset();
    EXPECT_EQ(unwritten(8).GetPhyAddr(), a.GetPhyAddr());
    EXPECT_EQ((LocalMemAllocator<>().Alloc<float, 8>().GetPhyAddr()), a.GetPhyAddr());
  });
}

TEST_F(Functions, OfTheScalarUnit) {
  const auto workspace = output<uint8_t>(8, Role::kWorkspace);
  run([&] {
    EXPECT_EQ(GetUserWorkspace(nullptr), workspace.GetPhyAddr());
    const std::vector<int64_t> results = {GetBlockNum(),
                                          CeilDivision(9, 4),
                                          AlignUp(9, 4),
                                          Ceil(8, 4),
                                          ScalarCountLeadingZero(1),
                                          ScalarGetCountOfValue<1>(7),
                                          ScalarGetSFFValue<0>(7),
                                          ScalarCast<float, int32_t, RoundMode::CAST_CEIL>(1.5f)};
    expect_values({results.begin(), results.end()}, {1, 3, 12, 2, 63, 3, 3, 2});
    EXPECT_EQ(ToFloat(ToBfloat16(257)), 256);
  });
  uint64_t words[] = {40, 1, 5, 1 | uint64_t{1} << 32, 6, 1000, 2000};
  const ListTensorDesc list(words);
  TensorDesc<char> second;
  list.GetDesc(second, 1);
  expect_values({1.0 * list.GetSize(), 1.0 * second.GetDim(), 1.0 * second.GetShape(0)}, {2, 1, 6});
  EXPECT_EQ(reinterpret_cast<uintptr_t>(list.GetDataPtr<char>(1)), 2000u);
}

}  // namespace
