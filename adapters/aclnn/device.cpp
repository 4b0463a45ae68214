#include "adapters/aclnn/device.h"

#include <atomic>
#include <map>

#include "adapters/soc.h"
#include "core/util/lists.h"
#include "operators/aclnn_binding.h"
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

// One operator of this CANN.
struct BoundOperator {
  Entry entry;
  const operators::Function& function;
  std::optional<operators::Dialect> dialect;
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
              .takes_output_buffers = true,
              .can_plan = runtime_.can_discard()} {
    cann_.check_package_has_kernels(family_.kernel_folder);
    for (const operators::Description& each : operators::built_in()) bind(each.schema.name);
    if (cann_.has_package() && bound_.empty() && settings.bindings.empty()) {
      throw DeviceError("the package has none of the operators that opsieve tests");
    }
    std::vector<std::string> notices;
    if (!settings.notice.empty()) notices.push_back(settings.notice);
    for (const auto& [op, json] : settings.bindings) bind_declared(op, json, notices);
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
    if (const auto* bindings = declared_.find(call.op)) return run_declared(call, *bindings);
    const auto found = bound_.find(call.op);
    if (found == bound_.end()) return lack_of(call.op);
    BoundOperator& op = found->second;
    // A build of the newer dialect refuses the probe in the older one, or answers it with zeros.
    if (!op.dialect && op.function.dialect_probe != nullptr) {
      const Call probe = op.function.dialect_probe();
      Outcome outcome = run_in(probe, op, operators::kOlderDialect);
      const Tensor* answer = outcome.outputs.find(probe.outputs.begin()->first);
      if (answer == nullptr && outcome.status != Outcome::Status::refused) return outcome;
      op.dialect = answer != nullptr && answer->at(0) > 0 ? operators::kOlderDialect
                                                          : operators::kNewerDialect;
    }
    return run_in(call, op, op.dialect.value_or(operators::kOlderDialect));
  }

  std::optional<Plan> plan(const Call& outline) override {
    const std::optional<BoundOperator> op = bound_for(outline);
    const auto reads_values = [](const operators::Parameter& each) {
      return each.source == operators::Parameter::Source::elements;
    };
    if (!op || runtime_.is_abandoned() ||
        std::ranges::any_of(op->function.parameters, reads_values))
      return std::nullopt;
    auto encoded = operators::encode_for_aclnn(outline, op->function, op->entry.name,
                                               op->dialect.value_or(operators::kOlderDialect));
    auto* arguments = std::get_if<0>(&encoded);
    return arguments != nullptr ? launcher_.plan(op->entry, *arguments) : std::nullopt;
  }

 private:
  std::optional<BoundOperator> bound_for(const Call& call) const {
    if (const auto* bindings = declared_.find(call.op)) {
      const operators::Function* binding = binding_for(*bindings, call);
      const Entry* entry =
          binding != nullptr ? declared_entries_.find(binding->names.front()) : nullptr;
      return entry != nullptr ? std::optional(BoundOperator{*entry, *binding}) : std::nullopt;
    }
    const auto found = bound_.find(call.op);
    return found != bound_.end() ? std::optional(found->second) : std::nullopt;
  }

  Outcome lack_of(const std::string& name) const {
    return Outcome::lack(
        fmt::format("{} has no {}", cann_.has_package() ? "the package" : "this CANN", name));
  }

  Outcome run_declared(const Call& call, const std::vector<operators::Function>& bindings) {
    if (bindings.empty())
      return Outcome::lack("its file has no op.aclnn, which names the function to call");
    const operators::Function* binding = binding_for(bindings, call);
    if (binding == nullptr) return Outcome::lack("no op.aclnn of its file is for these attributes");
    const Entry* entry = declared_entries_.find(binding->names.front());
    if (entry == nullptr) return lack_of(binding->names.front());
    Outcome outcome = run_in(call, {*entry, *binding}, {});
    // The file declares this call, so a binding that cannot make it leaves a part untested.
    outcome.is_inexpressible = false;
    return outcome;
  }

  Outcome run_in(const Call& call, const BoundOperator& op, const operators::Dialect& dialect) {
    auto encoded = operators::encode_for_aclnn(call, op.function, op.entry.name, dialect);
    if (const auto* obstacle = std::get_if<operators::Inexpressible>(&encoded))
      return Outcome::inexpressible(obstacle->reason);
    Outcome outcome = launcher_.launch(op.entry, call.poison, std::get<0>(encoded));
    // The bindings may have passed an output in another shape.
    for (auto& [name, given] : outcome.outputs) {
      const OutputSpec& spec = call.outputs.at(name);
      if (given.shape != spec.shape && !spec.in_place) given = given.reshape(spec.shape);
    }
    return outcome;
  }

  void bind(const std::string& op) {
    const operators::Function* function = function_of(op, operators::Interface::cann);
    if (function == nullptr) return;
    for (const std::string& name : function->names) {
      const std::optional<Entry> entry = cann_.entry(name, true);
      if (!entry) continue;
      info_.facts.set("library." + op,
                      fmt::format("{} in {}", name, cann_.describe(entry->library)));
      bound_.emplace(op, BoundOperator{*entry, *function});
      return;
    }
  }

  void bind_declared(const std::string& op, const std::string& json,
                     std::vector<std::string>& notices) {
    std::vector<operators::Function> bindings = operators::read_aclnn_bindings(json);
    // A file may stand in for a built-in operator, and use that one's binding.
    if (bindings.empty() && function_of(op, operators::Interface::cann) != nullptr) return;
    std::vector<std::string> found;
    for (operators::Function& binding : bindings) {
      const std::string& name = binding.names.front();
      // aclnnClampTensor is no twin of aclnnClamp, so only the function that is named is called.
      const std::optional<Entry> entry = cann_.entry(name, false);
      if (!entry) continue;
      const auto prototype = operators::find_prototype(entry->headers, name);
      settle_types(binding, prototype);
      if (prototype) {
        info_.facts.set("prototype." + name, declaration_of(*prototype, name));
      } else {
        add_once(notices,
                 fmt::format("no header declares {}, so nothing checks the order and the C "
                             "types of its arguments",
                             name));
      }
      add_once(found, fmt::format("{} in {}", name, cann_.describe(entry->library)));
      declared_entries_.set(name, *entry);
    }
    info_.facts.erase("library." + op);
    if (!found.empty()) info_.facts.set("library." + op, join(found, "; "));
    declared_.set(op, std::move(bindings));
  }

  SoleUser sole_user_;
  Cann cann_;
  Runtime runtime_;
  Family family_;
  Launcher launcher_;
  DeviceInfo info_;
  std::map<std::string, BoundOperator> bound_;
  // The bindings of each operator from a file, and the entries of their functions.
  Named<std::vector<operators::Function>> declared_;
  Named<Entry> declared_entries_;
};

}  // namespace

std::unique_ptr<Device> make_device(Cann cann, const Settings& settings) {
  return std::make_unique<AclnnDevice>(std::move(cann), settings);
}

}  // namespace opsieve::aclnn
