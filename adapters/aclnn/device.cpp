#include "adapters/aclnn/device.h"

#include <atomic>
#include <map>

#include "adapters/aclnn/operators.h"
#include "adapters/soc.h"
#include "core/util/lists.h"
#include "operators/built_in.h"

namespace opsieve::aclnn {
namespace {

struct Family {
  explicit Family(std::string_view soc)
      : target(target_of_soc(soc)),
        kernel_folder(target == "950"                   ? "ascend950"
                      : soc.starts_with("Ascend910_93") ? "ascend910_93"
                      : target == "a2"                  ? "ascend910b"
                                                        : ""),
        padding_bytes(target == "950" ? 0 : 32) {}

  // Empty for a chip whose contract opsieve does not know.
  std::string_view target;
  // What an operator package calls its kernels for this chip.
  std::string_view kernel_folder;
  // What aclrtMalloc adds after rounding a size up to whole blocks.
  int64_t padding_bytes;
};

// ACL's state is the process's, and a second device would finalise it under the first.
class SoleUser {
 public:
  SoleUser() {
    if (is_taken_.exchange(true)) throw DeviceError("this process has an ACL device open already");
  }
  SoleUser(const SoleUser&) = delete;
  SoleUser& operator=(const SoleUser&) = delete;
  ~SoleUser() { is_taken_ = false; }

 private:
  static inline std::atomic<bool> is_taken_ = false;
};

class AclnnDevice final : public Device {
 public:
  AclnnDevice(Cann cann, const Settings& settings)
      : cann_(std::move(cann)),
        runtime_(cann_, settings.card),
        family_(runtime_.soc()),
        launcher_(runtime_, {family_.padding_bytes, settings.guards_padding},
                  settings.storage_shape),
        info_{.spec = settings.spec,
              .target = std::string(family_.target),
              .facts = {{"soc", runtime_.soc().empty() ? "unknown" : runtime_.soc()},
                        {"cann", cann_.version()},
                        {"card", physical_card(settings.card)}},
              .takes_output_buffers = true} {
    cann_.check_package_has_kernels(family_.kernel_folder);
    for (const operators::Description& each : operators::built_in()) bind(each.schema.name);
    if (cann_.has_package() && bound_.empty()) {
      throw DeviceError("the package has none of the operators that opsieve tests");
    }
    std::vector<std::string> notices;
    if (!settings.notice.empty()) notices.push_back(settings.notice);
    if (family_.target.empty())
      notices.emplace_back(
          "this chip is neither an A2, an A3 nor a 950, so it may refuse what they document");
    for (const std::string& warning : cann_.warnings()) notices.push_back("passed over " + warning);
    info_.notice = join(notices, "\n");
  }

  const DeviceInfo& info() const override { return info_; }

  Outcome run(const Call& call) override {
    if (runtime_.is_abandoned())
      throw DeviceError("{}: the card has faulted in this process", info_.spec);
    const auto found = bound_.find(call.op);
    if (found == bound_.end()) {
      return Outcome::lack(
          fmt::format("{} has no {}", cann_.has_package() ? "the package" : "this CANN", call.op));
    }
    return found->second.call(call);
  }

 private:
  void bind(const std::string& op) {
    const operators::Function* function = function_of(op, operators::Interface::cann);
    if (function == nullptr) return;
    for (const std::string& name : function->names) {
      const std::optional<Entry> entry = cann_.entry(name);
      if (!entry) continue;
      info_.facts.set("library." + op,
                      fmt::format("{} in {}", name, cann_.describe(entry->library)));
      bound_.emplace(op, Binding(launcher_, *entry, *function));
      return;
    }
  }

  SoleUser sole_user_;
  Cann cann_;
  Runtime runtime_;
  Family family_;
  Launcher launcher_;
  DeviceInfo info_;
  std::map<std::string, Binding> bound_;
};

}  // namespace

std::unique_ptr<Device> make_device(Cann cann, const Settings& settings) {
  return std::make_unique<AclnnDevice>(std::move(cann), settings);
}

}  // namespace opsieve::aclnn
