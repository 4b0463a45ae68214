#include "core/refill.h"

namespace opsieve {
namespace {

// As the storage's deleter, it goes wherever a view of that storage does.
struct Holder {
  std::shared_ptr<std::byte> storage;
  Refill refill;

  void operator()(std::byte*) { storage.reset(); }
};

}  // namespace

Tensor with_refill(Tensor tensor, Refill refill) {
  tensor.storage = {tensor.storage.get(), Holder{tensor.storage, std::move(refill)}};
  return tensor;
}

const Refill* refill_of(const Tensor& tensor) {
  const Holder* holder = std::get_deleter<Holder>(tensor.storage);
  return holder != nullptr ? &holder->refill : nullptr;
}

}  // namespace opsieve
