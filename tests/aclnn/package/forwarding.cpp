// The kernel of every function that library_package.py generates. It sends the call to that Python
// process, and copies the tensors back. The pipes are in the folder LIBRARY_PACKAGE.

#include <cstdlib>
#include <fstream>
#include <iomanip>
#include <sstream>

#include "adapters/sim/runtime.h"

using namespace opsieve::sim;

namespace {

struct Passed {
  View view;
  Global dense;
};

template <class Numbers>
std::string json_list(const Numbers& numbers) {
  std::ostringstream text;
  text << std::setprecision(17);
  for (const auto& number : numbers) text << (text.tellp() > 0 ? "," : "") << number;
  return "[" + text.str() + "]";
}

class Forwarder {
 public:
  explicit Forwarder(Plan& plan) : plan_(plan) {}

  // `kind` is one of the letters in library_package.py.
  std::string json_of(char kind, const void* argument) {
    if (argument == nullptr) return "null";
    switch (kind) {
      case 't': return json_of(static_cast<const aclTensor*>(argument));
      case 'l': {
        std::vector<std::string> members;
        for (const aclTensor* each : tensors_of(static_cast<const aclTensorList*>(argument)))
          members.push_back(json_of(each));
        return json_list(members);
      }
      case 's': return json_list(values_of(static_cast<const aclScalar*>(argument)).values);
      case 'i': return json_list(values_of(static_cast<const aclIntArray*>(argument)).values);
      case 'f': return json_list(values_of(static_cast<const aclFloatArray*>(argument)).values);
      case 'b': return json_list(values_of(static_cast<const aclBoolArray*>(argument)).values);
      case 'w': return json_list(std::vector{*static_cast<const int64_t*>(argument)});
      case 'r': return json_list(std::vector{*static_cast<const double*>(argument)});
      default: return '"' + std::string(static_cast<const char*>(argument)) + '"';
    }
  }

  void launch(const std::string& call) {
    plan_.launch(1, [call, tensors = tensors_](Core& core) {
      const auto each_tensor = [&](const auto& transfer) {
        for (const auto& [view, dense] : tensors) {
          if (view.count() == 0) continue;
          // The address of the element after the last, in a tensor that starts at 0.
          const Address bytes = View{view.type, {}, {}, view.count(), 0}.as_dense().address;
          transfer(reinterpret_cast<char*>(core.reach(dense, 0, view.count())),
                   static_cast<std::streamsize>(bytes));
        }
      };
      const char* given = std::getenv("LIBRARY_PACKAGE");
      const std::string folder = given != nullptr ? given : ".";
      std::ofstream calls(folder + "/calls");
      calls << call << '\n';
      each_tensor([&](char* data, std::streamsize bytes) { calls.write(data, bytes); });
      calls.close();
      std::ifstream answers(folder + "/answers");
      each_tensor([&](char* data, std::streamsize bytes) { answers.read(data, bytes); });
      // Python must have closed its end before the next call opens one.
      answers.ignore();
    });
    for (const auto& [view, dense] : tensors_) plan_.write_back(view, dense);
  }

 private:
  std::string json_of(const aclTensor* tensor) {
    const View& view = plan_.view(tensor);
    tensors_.push_back({view, plan_.input(view)});
    return json_list(
        std::vector{std::to_string(static_cast<int>(view.type)), json_list(view.shape)});
  }

  Plan& plan_;
  std::vector<Passed> tensors_;
};

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

Status forward_first_phase(const char* name, const char* kinds, const void* const* arguments,
                           uint64_t* workspace_bytes, aclOpExecutor** executor) {
  return first_phase(name, workspace_bytes, executor, [&](Plan& plan) {
    Forwarder forwarder(plan);
    std::vector<std::string> call = {forwarder.json_of('x', name)};
    for (size_t i = 0; kinds[i] != 0; ++i)
      call.push_back(forwarder.json_of(kinds[i], arguments[i]));
    forwarder.launch(json_list(call));
  });
}

Status forward_second_phase(const char* name, void* workspace, uint64_t bytes,
                            aclOpExecutor* executor, void* stream) {
  return second_phase(name, workspace, bytes, executor, stream);
}
}
#pragma GCC visibility pop
