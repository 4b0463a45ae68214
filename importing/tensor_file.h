#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "importing/reader.h"

namespace opsieve::importing {

class BadTensorFile : public InputError {
 public:
  using InputError::InputError;
};

// Where the elements of a tensor lie in a file.
struct StoredView {
  // As "float32" or "void16".
  std::string type;
  // These three count elements of the storage.
  Shape shape;
  Shape strides;
  int64_t offset = 0;
  // Where the storage starts in the file, and its size, in bytes.
  int64_t start = 0;
  int64_t bytes = 0;
  bool is_big_endian = false;
};

// Reads .npy files and those of torch.save. Any other file holds raw elements, little-endian.
class TensorFiles {
 public:
  TensorFiles(Python python, int64_t max_bytes)
      : reader_(std::move(python)), max_bytes_(max_bytes) {}

  int64_t max_bytes() const { return max_bytes_; }
  // Dense. The file may hold the dtype's bits as integers, its exact values in a wider dtype, and
  // its elements in one flat list. Throws BadTensorFile, naming the file.
  Tensor read(const std::filesystem::path& file, DType dtype, const Shape& shape);
  // The shape that the file's header gives.
  Shape shape_in(const std::filesystem::path& file);

 private:
  StoredView describe(const std::filesystem::path& file);

  Reader reader_;
  int64_t max_bytes_;
};

}  // namespace opsieve::importing
