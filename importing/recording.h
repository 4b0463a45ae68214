#pragma once

#include "core/device.h"

namespace opsieve::importing {

// A device that knows one call, and gives the answer that was dumped for it.
class Recording final : public Device {
 public:
  Recording();

  // An output that is missing is given as zeros.
  void load(Call call, Named<Tensor> outputs);

  const DeviceInfo& info() const override { return info_; }
  Outcome run(const Call& call) override;

 private:
  DeviceInfo info_;
  Call call_;
  Named<Tensor> outputs_;
};

}  // namespace opsieve::importing
