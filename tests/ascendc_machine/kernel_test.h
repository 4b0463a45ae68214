// Runs a piece of a kernel on the model, as a test.
#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <deque>
#include <functional>
#include <vector>

#include "adapters/ascendc/include/kernel/kernel_operator.h"
#include "adapters/ascendc/machine/launch.h"

namespace opsieve::ascendc {

using Values = std::vector<double>;

inline Values ramp(int count, double first = 0, double step = 1) {
  Values values(count);
  for (int i = 0; i < count; ++i) values[i] = first + i * step;
  return values;
}

class KernelTest : public testing::Test {
 protected:
  using Role = Region::Role;

  std::optional<Report> report_of(const std::function<void()>& kernel) {
    std::function<void()> core = [&] {
      AscendC::TPipe pipe;
      kernel();
    };
    launch_.entry = [](void* body) { (*static_cast<std::function<void()>*>(body))(); };
    launch_.argument = &core;
    launch_.chip = kIs950 ? Chip::k950 : Chip::kA2;
    return launch(launch_);
  }
  void run(const std::function<void()>& kernel) {
    const std::optional<Report> report = report_of(kernel);
    EXPECT_FALSE(report) << report->line << ": " << report->message;
  }
  // The kernel must be blamed at the line where it called `blame`.
  void expect(Report::Kind kind, const char* words, const std::function<void()>& kernel) {
    const std::optional<Report> report = report_of(kernel);
    ASSERT_TRUE(report) << words;
    EXPECT_STREQ(name_of(report->kind), name_of(kind)) << report->message;
    EXPECT_NE(report->message.find(words), std::string::npos) << report->message;
    EXPECT_EQ(report->line, blamed_.line) << report->message;
    EXPECT_EQ(report->file, blamed_.file);
  }
  void blame_next_line(Site here = Site::here()) { blamed_ = Site::here(here.file, here.line + 1); }

  template <typename T>
  AscendC::GlobalTensor<T> global(const Values& values, Role role = Role::kInput) {
    const size_t bytes = values.size() * sizeof(T);
    T* data = reinterpret_cast<T*>(memory_.emplace_back(bytes / 8 + 1).data());
    for (size_t i = 0; i < values.size(); ++i) data[i] = static_cast<T>(values[i]);
    const char* name = role == Role::kInput ? "x" : role == Role::kOutput ? "y" : "the workspace";
    launch_.regions.push_back({name, data, bytes, role, role == Role::kInput});
    AscendC::GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(data);
    return tensor;
  }
  template <typename T = float>
  AscendC::GlobalTensor<T> output(int count, Role role = Role::kOutput) {
    return global<T>(Values(count, -7), role);
  }

  template <typename T = float>
  static AscendC::LocalTensor<T> unwritten(int count) {
    AscendC::TBuf<> buffer;
    GetTPipePtr()->InitBuffer(buffer, count * sizeof(T));
    return buffer.Get<T>();
  }
  template <typename T = float>
  static AscendC::LocalTensor<T> local(const Values& values) {
    const AscendC::LocalTensor<T> tensor = unwritten<T>(values.size());
    for (size_t i = 0; i < values.size(); ++i) tensor.SetValue(i, values[i]);
    return tensor;
  }
  template <typename T = float>
  static AscendC::LocalTensor<T> filled(int count, double value = -1) {
    const AscendC::LocalTensor<T> tensor = unwritten<T>(count);
    for (int i = 0; i < count; ++i) tensor.SetValue(i, value);
    return tensor;
  }

  template <typename T>
  static Values first(const AscendC::LocalTensor<T>& tensor, int count, int step = 1) {
    Values values(count);
    for (int i = 0; i < count; ++i) values[i] = static_cast<double>(tensor.GetValue(i * step));
    return values;
  }
  template <typename T>
  static Values first(const AscendC::GlobalTensor<T>& tensor, int count) {
    return {tensor.GetPhyAddr(), tensor.GetPhyAddr(count)};
  }

  Launch launch_;

 private:
  Site blamed_ = Site::here();
  std::deque<std::vector<uint64_t>> memory_;
};

}  // namespace opsieve::ascendc

// Unlike EXPECT_EQ, it takes a list in braces, and is cheap to compile.
inline void expect_values(const opsieve::ascendc::Values& actual,
                          const opsieve::ascendc::Values& expected, int line = __builtin_LINE()) {
  EXPECT_EQ(actual, expected) << "at line " << line;
}
