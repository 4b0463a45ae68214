// opsieve-speed [benchmark flags] CASE...: times the parts of judging each case, on one core.

#include <benchmark/benchmark.h>

#include <cstdlib>
#include <cstring>

#include "adapters/open.h"
#include "campaign/record/case_inputs.h"
#include "core/util/error.h"
#include "core/util/simd.h"
#include "properties/check/comparison.h"

namespace opsieve {
namespace {

constexpr int64_t kElements = int64_t{1} << 24;

// A kernel's own answer, which does not always equal the plain evaluation.
Named<Tensor> answer_of_sim(const Call& call) {
  Outcome outcome = open_device("sim")->run(call);
  if (outcome.status != Outcome::Status::answered) throw Error("sim: {}", outcome.message);
  for (auto& [name, output] : outcome.outputs) output = output.dense();
  return outcome.outputs;
}

int64_t bytes_of(const Named<Tensor>& tensors) {
  int64_t bytes = 0;
  for (const auto& [name, tensor] : tensors) bytes += tensor.storage_bytes;
  return bytes;
}

void judge(benchmark::State& state, const Operator& op, const Case& c) {
  const Call call = make_call(op, c);
  const Named<Tensor> answer = answer_of_sim(call);
  const Profile profile;
  for ([[maybe_unused]] auto _ : state) {
    Comparison comparison(answer, profile.ties);
    op.formula(call, Chip::generic, Arithmetic(profile), comparison);
    if (!comparison.failures().empty()) state.SkipWithError("a right answer failed");
  }
  state.SetBytesProcessed(state.iterations() * (bytes_of(call.inputs) + bytes_of(answer)));
}

void make_input(benchmark::State& state, DType dtype) {
  for ([[maybe_unused]] auto _ : state)
    benchmark::DoNotOptimize(
        fill({Recipe::Kind::normal, 1, 0, 1}, dtype, {4096, kElements / 4096}));
}

// Counts the bytes that are read and those that are written.
void copy(benchmark::State& state) {
  const Tensor from = fill({Recipe::Kind::normal, 1, 0, 1}, DType::f32, {4 * kElements});
  const Tensor to = from.clone();
  for ([[maybe_unused]] auto _ : state) {
    std::memcpy(to.data(), from.data(), from.storage_bytes);
    benchmark::ClobberMemory();
  }
  state.SetBytesProcessed(state.iterations() * 2 * from.storage_bytes);
}

}  // namespace
}  // namespace opsieve

int main(int argc, char** argv) {
  using namespace opsieve;
  benchmark::Initialize(&argc, argv);
  // PyTorch's own variable, so that both sides use the same vectors.
  const char* capability = std::getenv("ATEN_CPU_CAPABILITY");
  if (capability != nullptr && std::string_view(capability) == "avx2")
    simd::allowed_targets &= ~HWY_AVX3;
  const Catalog catalog = Catalog::built_in();
  try {
    for (const CaseInput& input : read_case_inputs({argv + 1, argv + argc}, catalog, {})) {
      benchmark::RegisterBenchmark(
          "judge/" + input.file.stem().string(),
          [&op = catalog.at(input.c.op).op, c = input.c](auto& state) { judge(state, op, c); });
    }
  } catch (const InputError& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
  }
  benchmark::RegisterBenchmark("inputs/bf16", make_input, DType::bf16);
  benchmark::RegisterBenchmark("inputs/f32", make_input, DType::f32);
  benchmark::RegisterBenchmark("copy", copy);
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return 0;
}
