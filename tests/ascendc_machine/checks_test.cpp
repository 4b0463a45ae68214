// Each check of the model, with the harmless kernel that is nearest to the faulty one.
#include <set>

#include "tests/ascendc_machine/kernel_test.h"

namespace {

using namespace AscendC;
using opsieve::ascendc::ramp;
using Checks = opsieve::ascendc::KernelTest;
using Kind = opsieve::ascendc::Report::Kind;

template <HardEvent kEvent>
void wait_for() {
  SetFlag<kEvent>(0);
  WaitFlag<kEvent>(0);
}

void give(const GlobalTensor<float>& y, const LocalTensor<float>& values, uint32_t count) {
  wait_for<HardEvent::V_MTE3>();
  DataCopyPad(y, values, DataCopyExtParams(1, count * sizeof(float), 0, 0, 0));
}

TEST_F(Checks, GlobalAccessStaysInItsTensor) {
  const auto x = global<float>(ramp(12));
  const auto y = output(12);
  const auto workspace = output(8, Role::kWorkspace);
  expect(Kind::kGlobalBounds, "DataCopy reads outside x: bytes 0 to 63 of 48", [&] {
    blame_next_line();
    DataCopy(unwritten(16), x, 16);
  });
  expect(Kind::kGlobalBounds, "writes outside y: bytes -4 to -1", [&] {
    blame_next_line();
    y.SetValue(-1, 0);
  });
  expect(Kind::kGlobalBounds, "outside the workspace", [&] {
    blame_next_line();
    DataCopy(workspace[1], filled(8), 8);
  });
  expect(Kind::kGlobalBounds, "has no memory", [&] {
    blame_next_line();
    GlobalTensor<float>().GetValue(0);
  });
  expect(Kind::kInputWritten, "writes to x", [&] {
    blame_next_line();
    DataCopy(x, filled(8), 8);
  });
}

TEST_F(Checks, LocalAccessStaysInItsBuffer) {
  const auto y = output(16);
  expect(Kind::kLocalBounds, "bytes 0 to 35 of a buffer of 32", [&] {
    blame_next_line();
    Duplicate(unwritten(8), 0.0f, 9);
  });
  expect(Kind::kLocalBounds, "outside the unified buffer", [&] {
    blame_next_line();
    unwritten(8).GetValue(50000);
  });
  expect(Kind::kLocalBounds, "Adds writes", [&] {
    blame_next_line();
    Adds<float>(unwritten(8), filled(16), 1.0f, 9);
  });
  expect(Kind::kLocalBounds, "Tanh writes", [&] {
    blame_next_line();
    Tanh<float, false>(unwritten(8), filled(16), 9);
  });
  const auto stray = [&](int used) {
    const auto a = filled(8);
    const auto r = filled(16);
    blame_next_line();
    Abs(r, a, 16);
    give(y, r, used);
  };
  run([&] { stray(8); });
  expect(Kind::kLocalBounds, "reaches byte 32 of y", [&] { stray(9); });
}

TEST_F(Checks, TheChipsLimitsHold) {
  run([] { unwritten<uint8_t>(192 << 10); });
  expect(Kind::kCapacity, "196640 bytes in all, of 196608", [&] {
    TBuf<> buffer;
    unwritten(1);
    blame_next_line();
    GetTPipePtr()->InitBuffer(buffer, 192 << 10);
  });
  expect(Kind::kCapacity, "all 8 events of V_MTE2", [&] {
    blame_next_line();
    for (int i = 0; i < 9; ++i) GetTPipePtr()->AllocEventID<HardEvent::V_MTE2>();
  });
  expect(Kind::kAlignment, "16 bytes past", [&] {
    blame_next_line();
    Abs(filled(16), filled(16)[4], 4);
  });
  const auto x = global<float>(ramp(8));
  expect(Kind::kArgument, "blockCount of 4096", [&] {
    blame_next_line();
    DataCopyPad(unwritten(8), x, {4096, 4, 0, 0, 0}, {});
  });
  expect(Kind::kArgument, "pads one side with 36 bytes", [&] {
    blame_next_line();
    DataCopyPad(unwritten(16), x, {1, 4, 0, 0, 0}, {true, 0, 9, 0});
  });
  const auto y = output(8);
  expect(Kind::kArgument, "rounding mode", [&] {
    const auto r = filled(8);
    blame_next_line();
    Cast(r, filled<half>(16), RoundMode::CAST_RINT, 8);
    give(y, r, 8);
  });
}

TEST_F(Checks, UnwrittenMemoryMustNotReachAResult) {
  const auto y = output(8);
  const auto sum = [&](int count) {
    const auto a = unwritten(64);
    Duplicate(a, 1.0f, 60);
    blame_next_line();
    Muls(a, a, 0.0f, 64);
    ReduceSum(a, a, a, count);
    give(y, a, 1);
  };
  run([&] { sum(60); });
  expect(Kind::kUndefined, "Muls reads local memory that nothing has written", [&] { sum(61); });
  // What a selection or a mask of bits leaves out does no harm.
  run([&] {
    const auto a = unwritten(64);
    const auto choices = unwritten<uint8_t>(32);
    Duplicate(a, 1.0f, 3);
    CompareScalar(choices, a, 0.0f, CMPMODE::LT, 64);
    Select(a, choices, unwritten(64), 2.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 3);
    const auto rest = a[8].ReinterpretCast<uint16_t>();
    And(rest, rest, filled<uint16_t>(16, 0), 16);
    give(y, a, 3);
    give(y[3], a[8], 5);
  });
  const auto workspace = output(8, Role::kWorkspace);
  expect(Kind::kUndefined, "a part of the workspace", [&] {
    const auto a = unwritten(8);
    blame_next_line();
    DataCopy(a, workspace, 8);
    wait_for<HardEvent::MTE2_MTE3>();
    give(y, a, 8);
  });
  expect(Kind::kUndefined, "a part of an output", [&] {
    SetAtomicAdd<float>();
    blame_next_line();
    DataCopy(y, filled(8), 8);
  });
}

TEST_F(Checks, AnUnwrittenScalarCountsOnlyIfTheResultsDependOnIt) {
  const auto y = output<int32_t>(1);
  const auto read = [&](int factor) {
    blame_next_line();
    y.SetValue(0, unwritten<int16_t>(16).GetValue(0) * factor);
  };
  run([&] { read(0); });
  expect(Kind::kUndefined, "the results depend on it", [&] { read(1); });
}

TEST_F(Checks, QueuesAreUsedInOrder) {
  TQue<TPosition::VECIN, 1> queue;
  const auto allocate = [&](int buffers) {
    GetTPipePtr()->InitBuffer(queue, buffers, 32);
    return queue.AllocTensor<float>();
  };
  expect(Kind::kQueue, "InitBuffer has not been called", [&] {
    blame_next_line();
    queue.AllocTensor<float>();
  });
  expect(Kind::kQueue, "no idle buffer", [&] {
    allocate(1);
    blame_next_line();
    queue.AllocTensor<float>();
  });
  expect(Kind::kQueue, "empty", [&] {
    allocate(1);
    blame_next_line();
    queue.DeQue<float>();
  });
  expect(Kind::kQueue, "full", [&] {
    queue.EnQue(allocate(2));
    blame_next_line();
    queue.EnQue(queue.AllocTensor<float>());
  });
  expect(Kind::kQueue, "freed already", [&] {
    const auto tensor = allocate(1);
    blame_next_line();
    for (int i = 0; i < 2; ++i) queue.FreeTensor(tensor);
  });
}

TEST_F(Checks, PipesWaitForEachOther) {
  const auto x = global<float>(ramp(16));
  const auto y = output(8);
  const auto copy_and_use = [&](bool waits) {
    const auto a = unwritten(8);
    DataCopy(a, x, 8);
    if (waits) wait_for<HardEvent::MTE2_V>();
    blame_next_line();
    Abs(a, a, 8);
    give(y, a, 8);
  };
  run([&] { copy_and_use(true); });
  expect(Kind::kPipeRace, "DataCopy (checks_test.cpp:", [&] { copy_and_use(false); });
  const auto reuse = [&](bool waits) {
    const auto a = filled(8);
    give(y, a, 8);
    if (waits) PipeBarrier<PIPE_ALL>();
    blame_next_line();
    DataCopy(a, x, 8);
  };
  run([&] { reuse(true); });
  expect(Kind::kPipeRace, "may still be reading", [&] { reuse(false); });
  // The value that may be spoilt is never used.
  run([&] {
    const auto a = filled(8);
    Abs(unwritten(8), a, 8);
    DataCopy(a, x, 8);
  });
  const auto write_twice = [&](bool waits) {
    DataCopy(y, filled(8, 1), 8);
    if (waits) PipeBarrier<PIPE_MTE3>();
    blame_next_line();
    DataCopy(y, filled(8, 2), 8);
  };
  run([&] { write_twice(true); });
  expect(Kind::kPipeRace, "writes global memory", [&] { write_twice(false); });
}

TEST_F(Checks, AQueueOrdersItsPipes) {
  const auto x = global<float>(ramp(32));
  const auto y = output(32);
  run([&] {
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue;
    GetTPipePtr()->InitBuffer(queue, 2, 32);
    for (int i = 0; i < 32; i += 8) {
      const auto tile = queue.AllocTensor<float>();
      DataCopy(tile, x[i], 8);
      queue.EnQue(tile);
      DataCopy(y[i], queue.DeQue<float>(), 8);
      queue.FreeTensor(tile);
    }
  });
  expect_values(first(y, 32), ramp(32));
}

TEST_F(Checks, TheCompilersOwnWaitsCountOnlyWhenTheyAreOn) {
  const auto y = output(8);
  const auto vector_then_scalar = [&] {
    const auto a = unwritten(8);
    Duplicate(a, 1.0f, 8);
    blame_next_line();
    a.GetValue(0);
  };
  const auto vector_then_vector = [&] {
    const auto a = unwritten(8);
    Duplicate(a, 1.0f, 8);
    blame_next_line();
    Abs(a, a, 8);
    give(y, a, 8);
  };
  run(vector_then_scalar);
  run(vector_then_vector);
  launch_.auto_sync = false;
  expect(Kind::kPipeRace, "GetValue", vector_then_scalar);
  expect(Kind::kPipeRace, "Abs", vector_then_vector);
}

TEST_F(Checks, EveryWaitCanEnd) {
  expect(Kind::kDeadlock, "event 1 of MTE2_V", [&] {
    SetFlag<HardEvent::MTE2_V>(0);
    blame_next_line();
    WaitFlag<HardEvent::MTE2_V>(1);
  });
  launch_.cores = 3;
  expect(Kind::kDeadlock, "waits for 3 cores, and only 2 arrive", [&] {
    blame_next_line();
    if (GetBlockIdx() != 1) SyncAll();
  });
  launch_.cores = 49;
  run([] {});
  expect(Kind::kDeadlock, "only 48 at a time", [&] {
    blame_next_line();
    SyncAll();
  });
}

TEST_F(Checks, CoresRaceInWhateverOrderTheyRun) {
  const auto y = output(32);
  const auto workspace = output(8, Role::kWorkspace);
  const auto hand_over = [&](void (*send)(), void (*receive)()) {
    if (GetBlockIdx() == 0) DataCopy(workspace, filled(8), 8);
    send();
    receive();
    if (GetBlockIdx() == 0) return;
    const auto a = unwritten(8);
    blame_next_line();
    DataCopy(a, workspace, 8);
    wait_for<HardEvent::MTE2_MTE3>();
    give(y, a, 8);
  };
  launch_.cores = 2;
  for (launch_.seed = 0; launch_.seed < 8; ++launch_.seed) {
    run([&] { hand_over([] {}, [] { SyncAll(); }); });
    run([&] {
      hand_over([] { CrossCoreSetFlag<0, PIPE_MTE3>(1); }, [] { CrossCoreWaitFlag(1); });
    });
    run([&] {
      hand_over([] { GetBlockIdx() == 0 ? IBSet({}, {}, 0, 0) : IBWait({}, {}, 0, 0); }, [] {});
    });
    expect(Kind::kCoreRace, "on core 0", [&] { hand_over([] {}, [] {}); });
    // The flag is set on the wrong pipe.
    expect(Kind::kCoreRace, "no barrier", [&] {
      hand_over([] { CrossCoreSetFlag<0, PIPE_V>(1); }, [] { CrossCoreWaitFlag(1); });
    });
    run([&] { DataCopy(y[GetBlockIdx()], filled(8, 5), 8); });
    expect(Kind::kCoreRace, "also writes", [&] {
      blame_next_line();
      DataCopy(y[GetBlockIdx()], filled(8, GetBlockIdx()), 8);
    });
    run([&] { y.SetValue(16 * GetBlockIdx(), 1); });
    expect(Kind::kCoreRace, "cache line", [&] {
      blame_next_line();
      y.SetValue(GetBlockIdx(), 1);
    });
  }
}

TEST_F(Checks, TheSeedChoosesTheOrderOfTheCores) {
  launch_.cores = 3;
  const auto order = [&](uint64_t seed) {
    std::string cores;
    launch_.seed = seed;
    run([&] { cores += std::to_string(GetBlockIdx()); });
    return cores;
  };
  std::set<std::string> orders;
  for (int seed = 0; seed < 64; ++seed) orders.insert(order(seed));
  EXPECT_EQ(orders.size(), 6u);
  EXPECT_EQ(order(5), order(5));
}

TEST_F(Checks, ATrapAndTheCubeCoreAreNamed) {
  expect(Kind::kTrap, "assertion", [&] {
    blame_next_line();
    ascendc_assert(GetBlockIdx() == 1, "not the second core");
  });
  expect(Kind::kUnsupported, "the cube core", [&] {
    blame_next_line();
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
  });
}

}  // namespace
