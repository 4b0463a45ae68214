// What the 950 has that the A2 has not: registers, further copies, and other arithmetic.
#include "tests/ascendc_machine/kernel_test.h"

namespace {

using namespace AscendC;
using namespace AscendC::Reg;
using opsieve::ascendc::ramp;
using opsieve::ascendc::Values;
using Kind = opsieve::ascendc::Report::Kind;
constexpr double kInf = std::numeric_limits<double>::infinity();

template <typename T>
T* address_of(const LocalTensor<T>& tensor) {
  return opsieve::ascendc::from_bits<T*>(tensor.GetPhyAddr());
}

template <typename T = float>
MaskReg leading(uint32_t count) {
  return UpdateMask<T>(count);
}

class Ascend950 : public opsieve::ascendc::KernelTest {
 protected:
  template <typename T = float>
  static RegTensor<T> loaded(Values values) {
    values.resize(GetVecLen() / sizeof(T));
    RegTensor<T> vector;
    LoadAlign(vector, address_of(local<T>(values)));
    return vector;
  }
  template <typename T>
  static Values lanes(const RegTensor<T>& vector, int count, int step = 1) {
    const LocalTensor<T> tensor = unwritten<T>(GetVecLen() / sizeof(T));
    StoreAlign(address_of(tensor), vector, CreateMask<T>());
    return first(tensor, count, step);
  }
  static Values truths(const MaskReg& mask, int count) {
    RegTensor<float> ones;
    Duplicate(ones, 1, mask);
    return lanes(ones, count);
  }
};

#define EXPECT_LANES(call, ...) \
  call;                         \
  expect_values(lanes(r, Values{__VA_ARGS__}.size()), {__VA_ARGS__})

TEST_F(Ascend950, RegistersComputeOnActiveLanes) {
  run([] {
    const auto a = loaded({4, -0.25, 16, 9});
    const auto b = loaded({2, 2, -8, 9});
    const MaskReg mask = leading(3);
    RegTensor<float> r;
    EXPECT_LANES(Add(r, a, b, mask), 6, 1.75, 8, 0);
    EXPECT_LANES(Sub(r, a, b, mask), 2, -2.25, 24);
    EXPECT_LANES(Mul(r, a, b, mask), 8, -0.5, -128);
    EXPECT_LANES(Div(r, a, b, mask), 2, -0.125, -2);
    EXPECT_LANES(Max(r, a, b, mask), 4, 2, 16);
    EXPECT_LANES(Min(r, a, b, mask), 2, -0.25, -8);
    EXPECT_LANES(Mula(r, a, b, mask), 10, -0.75, -136);
    EXPECT_LANES(MulDstAdd(r, a, b, mask), 42, 2.1875, -2184);
    EXPECT_LANES(AbsSub(r, a, b, mask), 2, 2.25, 24);
    EXPECT_LANES(ExpSub(r, a, a, mask), 1, 1, 1, 0);
    EXPECT_LANES(Prelu(r, a, b, mask), 4, -0.5, 16);
    EXPECT_LANES(Neg(r, a, mask), -4, 0.25, -16);
    EXPECT_LANES(Abs(r, a, mask), 4, 0.25, 16);
    EXPECT_LANES(Sqrt(r, r, mask), 2, 0.5, 4);
    EXPECT_LANES(Log2(r, r, mask), 1, -1, 2);
    EXPECT_LANES(Axpy(r, b, 2, mask), 5, 3, -14);
    EXPECT_LANES(Adds(r, a, 1, mask), 5, 0.75, 17);
    EXPECT_LANES(Muls(r, a, 2, mask), 8, -0.5, 32);
    EXPECT_LANES(Maxs(r, a, 5, mask), 5, 5, 16);
    EXPECT_LANES(Mins(r, a, 5, mask), 4, -0.25, 5);
    EXPECT_LANES((Truncate<float, RoundMode::CAST_FLOOR>(r, a, mask)), 4, -1, 16);
    EXPECT_LANES(Arange(r, 5), 5, 6, 7, 8);
    EXPECT_LANES((Add<float, MaskMergeMode::MERGING>(r, a, b, mask)), 6, 1.75, 8, 8);
    EXPECT_LANES(Move(r, b, leading(1)), 2, 1.75);
    EXPECT_LANES(Duplicate(r, 7), 7, 7, 7, 7);
    EXPECT_LANES(Duplicate(r, a, mask), 4, 4, 4, 0);
    EXPECT_LANES(Select(r, a, b, leading(1)), 4, 2, -8);
    EXPECT_LANES(Gather(r, a, loaded<uint32_t>({2, 0, 3})), 16, 4, 9);
  });
  run([] {
    const auto a = loaded<int32_t>({-6, 1 << 30});
    const auto b = loaded<int32_t>({3, 12});
    const MaskReg mask = CreateMask<int32_t>();
    RegTensor<int32_t> r;
    RegTensor<int32_t> low;
    EXPECT_LANES(Div(r, a, b, mask), -2, 89478485);
    EXPECT_LANES(Xor(r, a, b, mask), -7, (1 << 30) + 12);
    EXPECT_LANES(ShiftLefts(r, a, 2, mask), -24, 0);
    EXPECT_LANES(ShiftRight(r, a, b, mask), -1, 1 << 18);
    EXPECT_LANES(Mull(low, r, a, b, mask), -1, 3);
  });
}

constexpr DivSpecificMode kExact{MaskMergeMode::ZEROING, true, DivAlgo::PRECISION_0ULP_FTZ_FALSE};
constexpr ExpConfig kKeepsSubnormals{ExpAlgo::PRECISION_1ULP_FTZ_FALSE};

TEST_F(Ascend950, SomeFunctionsFlushSubnormals) {
  run([] {
    const auto tiny = loaded({0x1p-127});
    RegTensor<float> r;
    EXPECT_LANES(Div(r, loaded({1}), tiny, leading(1)), kInf);
    EXPECT_LANES((Div<float, &kExact>(r, loaded({1}), tiny, leading(1))), 0x1p127);
    EXPECT_LANES(Add(r, tiny, tiny, leading(1)), 0x1p-126);
    const auto result = filled(8);
    Exp(result, local({-100}), 1);
    EXPECT_EQ(result.GetValue(0), 0);
    Exp<float, kKeepsSubnormals>(result, local({-100}), 1);
    EXPECT_GT(result.GetValue(0), 0);
  });
}

TEST_F(Ascend950, MasksAreMadeComparedAndMoved) {
  run([] {
    uint32_t remaining = 66;
    UpdateMask<float>(remaining);
    expect_values(truths(UpdateMask<float>(remaining), 3), {1, 1, 0});
    EXPECT_EQ(remaining, 0u);
    const MaskReg all = CreateMask<float>();
    const MaskReg thirds = CreateMask<float, MaskPattern::M3>();
    expect_values(truths(thirds, 4), {1, 0, 0, 1});
    expect_values(truths(CreateMask<float, MaskPattern::VL1>(), 2), {1, 0});
    // A mask has a bit for each byte, so four lanes of 16 bits are two of 32.
    expect_values(truths(leading<half>(4), 3), {1, 1, 0});
    MaskReg mask;
    UnPack(mask, leading<half>(3));
    expect_values(truths(mask, 4), {1, 1, 1, 0});
    Pack(mask, leading(4));
    expect_values(truths(mask, 3), {1, 1, 0});
    Compares<float, CMPMODE::GT>(mask, loaded(ramp(8)), 1, leading(4));
    expect_values(truths(mask, 5), {0, 0, 1, 1, 0});
    Xor(mask, mask, thirds, all);
    expect_values(truths(mask, 4), {1, 0, 1, 0});
    Not(mask, mask, leading(3));
    expect_values(truths(mask, 4), {0, 1, 0, 0});
    const auto bytes = filled<uint8_t>(32, 0);
    StoreAlign(address_of(bytes), thirds);
    expect_values(first(bytes, 3), {0x01, 0x10, 0});
    LoadAlign<uint8_t, MaskDist::DIST_US>(mask, address_of(filled<uint8_t>(32, 0b100)));
    expect_values(truths(mask, 3), {0, 1, 0});
  });
}

constexpr CastTrait kEven{RegLayout::ZERO, SatMode::NO_SAT, MaskMergeMode::ZEROING,
                          RoundMode::CAST_RINT};
constexpr CastTrait kOdd{RegLayout::ONE, SatMode::SAT, MaskMergeMode::ZEROING,
                         RoundMode::CAST_RINT};

TEST_F(Ascend950, CastsPlaceTheNarrowerTypeInTheWider) {
  run([] {
    RegTensor<float> r;
    const auto halves = loaded<half>(ramp(8));
    EXPECT_LANES((Cast<float, half, kEven>(r, halves, leading(2))), 0, 2, 0);
    EXPECT_LANES((Cast<float, half, kOdd>(r, halves, CreateMask<half>())), 1, 3, 5);
    const auto codes = loaded<uint32_t>({0x7e, 0x01, 0xb8});
    const auto decoded = [&](auto type) {
      using T = decltype(type);
      Cast<float, T, kEven>(r, reinterpret_cast<const RegTensor<T>&>(codes), leading(3));
      return lanes(r, 3);
    };
    expect_values(decoded(fp8_e4m3fn_t()), {448, 0x1p-9, -1});
    EXPECT_EQ(decoded(fp8_e5m2_t())[2], -0.5);
    EXPECT_EQ(decoded(hifloat8_t())[1], 0x1p-22);
  });
  run([] {
    RegTensor<half> r;
    const auto floats = loaded({2049, 1e6});
    EXPECT_LANES((Cast<half, float, kEven>(r, floats, leading(2))), 2048, 0, kInf, 0);
    // The instruction chooses its saturation only once the core lets it.
    EXPECT_LANES((Cast<half, float, kOdd>(r, floats, leading(2))), 0, 2048, 0, kInf);
    SetCtrlSpr<60, 60>(0);
    EXPECT_LANES((Cast<half, float, kOdd>(r, floats, leading(2))), 0, 2048, 0, 65504);
    const auto nibbles = loaded<uint32_t>({0x8f, 0x17});
    const auto& pairs = reinterpret_cast<const RegTensor<int4x2_t>&>(nibbles);
    EXPECT_LANES((Cast<half, int4x2_t, kEven>(r, pairs, CreateMask<half>())), -1, -8, 7, 1);
  });
}

TEST_F(Ascend950, RegistersAreReducedAndRearranged) {
  run([] {
    const auto a = loaded(ramp(64));
    RegTensor<float> r;
    RegTensor<float> high;
    EXPECT_LANES(Reduce<ReduceType::SUM>(r, a, leading(5)), 10, 0);
    EXPECT_LANES(Reduce<ReduceType::MAX>(r, a, leading(5)), 4, 4 * 0x1p-149);
    EXPECT_LANES(ReduceDataBlock<ReduceType::MIN>(r, a, leading(9)), 0, 8, kInf);
    EXPECT_LANES(PairReduceElem(r, a, leading(3)), 1, 2, 0);
    EXPECT_LANES(Interleave(r, high, a, loaded(ramp(64, 100))), 0, 100, 1, 101);
    expect_values(lanes(high, 2), {32, 132});
    DeInterleave(r, high, r, high);
    expect_values(lanes(r, 64), ramp(64));
    expect_values(lanes(high, 64), ramp(64, 100));
    RegTensor<uint16_t> narrow;
    Pack(narrow, loaded<uint32_t>({0x10002, 3}));
    expect_values(lanes(narrow, 2), {2, 3});
    RegTensor<int32_t> wide;
    UnPack<int32_t, int16_t, HighLowPart::HIGHEST>(wide, loaded<int16_t>(ramp(128, 0, -1)));
    expect_values(lanes(wide, 2), {-64, -65});
  });
}

TEST_F(Ascend950, LoadsSpreadMemory) {
  run([] {
    uint16_t* source = address_of(local<uint16_t>(ramp(512, 1)));
    RegTensor<uint16_t> r;
    RegTensor<uint16_t> odd;
    EXPECT_LANES((LoadAlign<uint16_t, LoadDist::DIST_BRC_B16>(r, source + 3)), 4, 4, 4);
    EXPECT_LANES((LoadAlign<uint16_t, LoadDist::DIST_US_B16>(r, source)), 1, 1, 2, 2);
    EXPECT_LANES((LoadAlign<uint16_t, LoadDist::DIST_DS_B16>(r, source)), 1, 3, 5);
    EXPECT_LANES((DataCopy<uint16_t, LoadDist::DIST_UNPACK_B16>(r, source)), 1, 0, 2, 0);
    EXPECT_LANES((LoadAlign<uint16_t, LoadDist::DIST_DINTLV_B16>(odd, r, source)), 2, 4, 6);
    LoadAlign<uint16_t, LoadDist::DIST_E2B_B16>(r, source);
    expect_values(lanes(r, 4, 8), {1, 1, 2, 2});
    LoadAlign<uint16_t, LoadDist::DIST_BLK>(r, source);
    expect_values(lanes(r, 4, 8), {1, 9, 1, 9});
    LoadAlign<uint16_t, DataCopyMode::DATA_BLOCK_COPY>(r, source, 2, leading<half>(17));
    expect_values(lanes(r, 5, 8), {1, 9, 33, 41, 0});
    EXPECT_LANES(LoadAlign(r, source, CreateAddrReg<uint16_t>(2, 16, 1, 64)), 97);
    EXPECT_LANES(Gather(r, source, loaded<uint16_t>({300, 7}), leading<half>(2)), 301, 8, 0);
    EXPECT_LANES((LoadAlign<uint16_t, PostLiteral::POST_MODE_UPDATE>(r, source, 16)), 1);
    UnalignRegForLoad rest;
    LoadUnAlignPre(rest, source);
    EXPECT_LANES(LoadUnAlign(r, rest, source, 3), 17);
    EXPECT_LANES(Load(r, source), 20);
  });
}

TEST_F(Ascend950, StoresWriteOnlyTheirLanes) {
  run([] {
    const auto a = loaded<int16_t>(ramp(128, 1));
    const auto r = filled<int16_t>(256);
    int16_t* target = address_of(r);
    StoreAlign(target, a, leading<half>(2));
    expect_values(first(r, 3), {1, 2, -1});
    StoreAlign<int16_t, StoreDist::DIST_PACK_B32>(target, a, leading(3));
    expect_values(first(r, 4), {1, 3, 5, -1});
    StoreAlign<int16_t, StoreDist::DIST_FIRST_ELEMENT_B16>(target + 1, a, leading(0));
    expect_values(first(r, 3), {1, 1, 5});
    Scatter(target, a, loaded<uint16_t>({2, 0}), leading<half>(2));
    expect_values(first(r, 3), {2, 1, 1});
    StoreAlign<int16_t, DataCopyMode::DATA_BLOCK_COPY>(target, a, 2, leading<half>(17));
    expect_values(first(r, 3, 16), {1, -1, 17});
    // The end of an unaligned store waits for StoreUnAlignPost.
    UnalignRegForStore rest;
    int16_t* next = target + 78;
    StoreUnAlign(next, a, rest, 3);
    StoreUnAlign(next, a, rest, 2);
    expect_values(first(r[77], 5), {-1, 1, 2, -1, -1});
    StoreUnAlignPost(next, rest, 0);
    expect_values(first(r[77], 7), {-1, 1, 2, 3, 1, 2, -1});
    Store(target + 101, a, 2);
    expect_values(first(r[100], 4), {-1, 1, 2, -1});
    StoreAlign<int16_t, StoreDist::DIST_INTLV_B16>(target, a, loaded<int16_t>({9}), leading(0));
    expect_values(first(r, 4), {1, 9, 2, 0});
  });
}

TEST_F(Ascend950, RegistersAreCheckedLikeMemory) {
  const auto y = output(16);
  const auto pass_on = [&](uint32_t count) {
    RegTensor<float> vector;
    const auto result = unwritten(16);
    blame_next_line();
    LoadAlign(vector, address_of(filled(8)));
    Adds(vector, vector, 1, CreateMask<float>());
    StoreAlign(address_of(result), vector, leading(count));
    PipeBarrier<PIPE_ALL>();
    DataCopyPad(y, result, DataCopyExtParams(1, count * sizeof(float), 0, 0, 0));
  };
  run([&] { pass_on(8); });
  expect(Kind::kLocalBounds, "LoadAlign reads outside its local buffer", [&] { pass_on(9); });
  expect(Kind::kLocalBounds, "StoreAlign writes outside", [&] {
    RegTensor<float> vector;
    blame_next_line();
    StoreAlign(address_of(filled(8)), vector, leading(9));
  });
  expect(Kind::kAlignment, "4 bytes past", [&] {
    RegTensor<float> vector;
    blame_next_line();
    LoadAlign(vector, address_of(filled(128)) + 1);
  });
  expect(Kind::kUndefined, "a register that nothing has written", [&] {
    RegTensor<float> sum;
    const auto result = unwritten(8);
    blame_next_line();
    Adds(sum, sum, 1, leading(8));
    StoreAlign(address_of(result), sum, leading(8));
    Mutex::Unlock<PIPE_V>(0);
    Mutex::Lock<PIPE_MTE3>(0);
    DataCopy(y, result, 8);
  });
}

constexpr NdDmaConfig kNearest{true};

TEST_F(Ascend950, CopiesHaveLoopsAndAxes) {
  const auto x = global<float>(ramp(64));
  const auto y = output<int32_t>(1);
  run([&] {
    const auto r = filled(64);
    DataCopyPad<float, PaddingMode::Compact>(r, x, {2, 8, 4, 0, 0}, {});
    expect_values(first(r, 4), {0, 1, 3, 4});
    DataCopyPad(r, x[1], {2, 8, -8, 0, 0}, {});
    expect_values(first(r[1], 2, 8), {2, 2});
    SetLoopModePara({2, 2, 4, 32, 40, 64}, DataCopyMVType::OUT_TO_UB);
    DataCopyPad(r, x, {1, 4, 0, 0, 0}, {});
    ResetLoopModePara(DataCopyMVType::OUT_TO_UB);
    expect_values(first(r, 5, 8), {0, 1, 10, 11, -1});
    DataCopy(r, x, NdDmaParams<float, 2>{{{8, 1}, {1, 3}, {2, 2}, {1, 0}, {0, 0}}, 99});
    expect_values(first(r, 6), {99, 0, 8, 99, 1, 9});
    DataCopy<float, 1, kNearest>(r, x[5], {{{1}, {1}, {2}, {1}, {1}}, 0});
    expect_values(first(r, 4), {5, 5, 6, 6});
    Subs(r, 10.0f, r, 4);
    Divs(r, r, local({2}), 4);
    expect_values(first(r, 4), {2.5, 2.5, 2, 2});
    y.SetValue(0, 4);
    EXPECT_EQ(AtomicAdd(y.GetPhyAddr(), 3), 4);
    EXPECT_EQ(AtomicExch(y.GetPhyAddr(), 1), 7);
  });
}

}  // namespace
