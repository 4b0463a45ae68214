// Namespace gert: the contexts that the host's functions are called with, and their registration.
#pragma once

#include <cstring>
#include <new>
#include <vector>

#include "platform.h"
#include "shapes.h"

namespace gert {

// Where the tensors of one of the OpDef's arguments lie among those of the call.
struct AnchorInstanceInfo {
  size_t GetInstanceStart() const { return start; }
  size_t GetInstanceNum() const { return count; }

  size_t start = 0;
  size_t count = 0;
};

// The inputs or the outputs of a call. An absent one takes no place among the tensors.
struct Arguments {
  const Tensor* at(size_t index) const {
    return index < tensors.size() ? &tensors[index] : nullptr;
  }
  const AnchorInstanceInfo* anchor(size_t position) const {
    return position < anchors.size() ? &anchors[position] : nullptr;
  }
  const Tensor* member(size_t position, size_t index) const {
    const AnchorInstanceInfo* place = anchor(position);
    return place != nullptr && index < place->count ? at(place->start + index) : nullptr;
  }

  std::vector<Tensor> tensors;
  std::vector<AnchorInstanceInfo> anchors;
};

struct ComputeNodeInfo {
  const char* GetNodeType() const { return type; }
  const char* GetNodeName() const { return type; }
  size_t GetInputsNum() const { return inputs.tensors.size(); }
  size_t GetOutputsNum() const { return outputs.tensors.size(); }
  size_t GetIrInputsNum() const { return inputs.anchors.size(); }
  size_t GetIrOutputsNum() const { return outputs.anchors.size(); }
  const AnchorInstanceInfo* GetInputInstanceInfo(size_t i) const { return inputs.anchor(i); }
  const AnchorInstanceInfo* GetOutputInstanceInfo(size_t i) const { return outputs.anchor(i); }
  const CompileTimeTensorDesc* GetInputTdInfo(size_t i) const { return inputs.at(i); }
  const CompileTimeTensorDesc* GetOutputTdInfo(size_t i) const { return outputs.at(i); }
  const RuntimeAttrs* GetAttrs() const { return &attributes; }

  const char* type = "";
  Arguments inputs;
  Arguments outputs;
  RuntimeAttrs attributes;
};

struct ExtendedKernelContext {
  using Desc = CompileTimeTensorDesc;

  const ComputeNodeInfo* GetComputeNodeInfo() const { return &node; }
  const char* GetNodeType() const { return node.type; }
  const char* GetNodeName() const { return node.type; }
  const RuntimeAttrs* GetAttrs() const { return &node.attributes; }
  size_t GetComputeNodeInputNum() const { return node.GetInputsNum(); }
  size_t GetComputeNodeOutputNum() const { return node.GetOutputsNum(); }
  const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t i) const { return node.inputs.anchor(i); }
  const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t i) const {
    return node.outputs.anchor(i);
  }

  const Tensor* GetInputTensor(size_t i) const { return node.inputs.at(i); }
  const Tensor* GetDynamicInputTensor(size_t i, size_t j) const { return node.inputs.member(i, j); }
  const Tensor* GetOptionalInputTensor(size_t i) const { return node.inputs.member(i, 0); }
  const Tensor* GetRequiredInputTensor(size_t i) const { return node.inputs.member(i, 0); }
  const Desc* GetInputDesc(size_t i) const { return node.inputs.at(i); }
  const Desc* GetDynamicInputDesc(size_t i, size_t j) const { return node.inputs.member(i, j); }
  const Desc* GetOptionalInputDesc(size_t i) const { return node.inputs.member(i, 0); }
  const Desc* GetRequiredInputDesc(size_t i) const { return node.inputs.member(i, 0); }
  const Desc* GetOutputDesc(size_t i) const { return node.outputs.at(i); }

  ComputeNodeInfo node;
};

class TilingData {
 public:
  static constexpr size_t kCapacity = 65536;

  size_t GetCapacity() const { return kCapacity; }
  size_t GetDataSize() const { return size_; }
  void SetDataSize(size_t size) { size_ = size; }
  void* GetData() { return bytes_; }
  const void* GetData() const { return bytes_; }
  template <class T>
  ge::graphStatus Append(const T* items, size_t count) {
    if (size_ + count * sizeof(T) > kCapacity) return ge::GRAPH_FAILED;
    std::memcpy(bytes_ + size_, items, count * sizeof(T));
    size_ += count * sizeof(T);
    return ge::GRAPH_SUCCESS;
  }
  template <class T>
  ge::graphStatus Append(const T& item) {
    return Append(&item, 1);
  }

 private:
  size_t size_ = 0;
  alignas(64) uint8_t bytes_[kCapacity] = {};
};

struct TilingParseContext : ExtendedKernelContext {
  fe::PlatFormInfos* GetPlatformInfo() const { return platform; }
  const char* GetCompiledJson() const { return "{}"; }
  template <class T>
  T* GetCompiledInfo() const {
    return static_cast<T*>(compile_info);
  }

  fe::PlatFormInfos* platform = nullptr;
  void* compile_info = nullptr;
};

struct TilingContext : ExtendedKernelContext {
  const StorageShape* GetInputShape(size_t i) const { return shape_of(node.inputs.at(i)); }
  const StorageShape* GetDynamicInputShape(size_t i, size_t j) const {
    return shape_of(node.inputs.member(i, j));
  }
  const StorageShape* GetOptionalInputShape(size_t i) const { return GetDynamicInputShape(i, 0); }
  const StorageShape* GetRequiredInputShape(size_t i) const { return GetDynamicInputShape(i, 0); }
  const StorageShape* GetOutputShape(size_t i) const { return shape_of(node.outputs.at(i)); }
  // Views are made dense before the tiling function sees them.
  bool InputIsView(size_t) const { return false; }
  bool OutputIsView(size_t) const { return false; }
  const Stride* GetInputStride(size_t) const { return nullptr; }
  const Stride* GetOutputStride(size_t) const { return nullptr; }

  fe::PlatFormInfos* GetPlatformInfo() const { return platform; }
  int32_t GetDeterministic() const { return 0; }
  template <class T = void>
  const T* GetCompileInfo() const {
    return static_cast<const T*>(compile_info);
  }

  TilingData* GetRawTilingData() const { return data; }
  template <class T>
  T* GetTilingData() const {
    if (sizeof(T) > TilingData::kCapacity) return nullptr;
    data->SetDataSize(sizeof(T));
    return static_cast<T*>(data->GetData());
  }
  size_t* GetWorkspaceSizes(size_t count) {
    if (count > std::size(workspaces)) return nullptr;
    workspace_count = count;
    return workspaces;
  }
  size_t GetWorkspaceNum() const { return workspace_count; }
  uint64_t GetTilingKey() const { return key; }
  uint32_t GetBlockDim() const { return cores; }
  uint32_t GetSimdNumBlocks() const { return cores; }
  ge::graphStatus SetTilingKey(uint64_t value) { return set(key, value); }
  ge::graphStatus SetBlockDim(uint32_t value) { return set(cores, value); }
  ge::graphStatus SetSimdNumBlocks(uint32_t value) { return set(cores, value); }
  ge::graphStatus SetNeedAtomic(bool value) { return set(needs_atomic, value); }
  bool NeedAtomic() const { return needs_atomic; }
  // These change nothing that the model has.
  ge::graphStatus SetScheduleMode(uint32_t) { return ge::GRAPH_SUCCESS; }
  ge::graphStatus SetLocalMemorySize(uint32_t) { return ge::GRAPH_SUCCESS; }
  ge::graphStatus SetDynUBufSize(uint32_t) { return ge::GRAPH_SUCCESS; }

  fe::PlatFormInfos* platform = nullptr;
  const void* compile_info = nullptr;
  TilingData* data = nullptr;
  uint64_t key = 0;
  uint32_t cores = 0;
  bool needs_atomic = false;
  size_t workspaces[16] = {};
  size_t workspace_count = 0;

 private:
  static const StorageShape* shape_of(const Tensor* tensor) {
    return tensor != nullptr ? &tensor->shape : nullptr;
  }
  template <class T>
  static ge::graphStatus set(T& field, T value) {
    field = value;
    return ge::GRAPH_SUCCESS;
  }
};

// The operator says what the outputs' shapes and dtypes are, so nothing is ever inferred. These are
// declared for the files that hold such functions beside the tiling function.
struct InferShapeContext : ExtendedKernelContext {
  const Shape* GetInputShape(size_t) const { return nullptr; }
  const Shape* GetOptionalInputShape(size_t) const { return nullptr; }
  const Shape* GetRequiredInputShape(size_t) const { return nullptr; }
  const Shape* GetDynamicInputShape(size_t, size_t) const { return nullptr; }
  Shape* GetOutputShape(size_t) { return nullptr; }
};

struct InferDataTypeContext : ExtendedKernelContext {
  ge::DataType GetInputDataType(size_t) const { return ge::DT_UNDEFINED; }
  ge::DataType GetOptionalInputDataType(size_t) const { return ge::DT_UNDEFINED; }
  ge::DataType GetRequiredInputDataType(size_t) const { return ge::DT_UNDEFINED; }
  ge::DataType GetDynamicInputDataType(size_t, size_t) const { return ge::DT_UNDEFINED; }
  ge::DataType GetOutputDataType(size_t) const { return ge::DT_UNDEFINED; }
  ge::graphStatus SetOutputDataType(size_t, ge::DataType) { return ge::GRAPH_SUCCESS; }
};

template <class T>
struct Range {
  T* GetMin() const { return nullptr; }
  T* GetMax() const { return nullptr; }
  void SetMin(T*) {}
  void SetMax(T*) {}
};

struct InferShapeRangeContext : ExtendedKernelContext {
  const Range<Shape>* GetInputShapeRange(size_t) const { return nullptr; }
  Range<Shape>* GetOutputShapeRange(size_t) { return nullptr; }
};

// A method that takes anything, keeps nothing, and can be chained.
#define OPSIEVE_IGNORED(Class, Method) \
  template <class... Ignored>          \
  Class& Method(const Ignored&...) {   \
    return *this;                      \
  }

class OpImplRegisterV2 {
 public:
  using TilingKernelFunc = ge::graphStatus (*)(TilingContext*);
  using TilingParseFunc = ge::graphStatus (*)(TilingParseContext*);

  struct Functions {
    TilingKernelFunc tiling = nullptr;
    TilingParseFunc parse = nullptr;
    void* (*new_compile_info)() = nullptr;
  };

  explicit OpImplRegisterV2(const char* type);

  OpImplRegisterV2& Tiling(TilingKernelFunc function, size_t /*most_bytes*/ = 0) {
    functions_->tiling = function;
    return *this;
  }
  template <class CompileInfo>
  OpImplRegisterV2& TilingParse(TilingParseFunc function) {
    functions_->parse = function;
    functions_->new_compile_info = []() -> void* { return new CompileInfo(); };
    return *this;
  }
  // A tiling function can read the values of any input.
  OpImplRegisterV2& InputsDataDependency(std::initializer_list<int32_t>) { return *this; }
  OpImplRegisterV2& TilingInputsDataDependency(std::initializer_list<int32_t>) { return *this; }
  OpImplRegisterV2& OutputShapeDependOnCompute(std::initializer_list<int32_t>) { return *this; }
  OPSIEVE_IGNORED(OpImplRegisterV2, InferShape)
  OPSIEVE_IGNORED(OpImplRegisterV2, InferShapeRange)
  OPSIEVE_IGNORED(OpImplRegisterV2, InferDataType)
  OPSIEVE_IGNORED(OpImplRegisterV2, GenSimplifiedKey)

 private:
  Functions* functions_;
};

}  // namespace gert

#define OPSIEVE_JOIN_AGAIN(first, second) first##second
#define OPSIEVE_JOIN(first, second) OPSIEVE_JOIN_AGAIN(first, second)
#define OPSIEVE_NEW_NAME OPSIEVE_JOIN(opsieve_registration_, __COUNTER__)

#define IMPL_OP(type) \
  static ::gert::OpImplRegisterV2 OPSIEVE_NEW_NAME = ::gert::OpImplRegisterV2(#type)
#define IMPL_OP_OPTILING(type) IMPL_OP(type)
#define IMPL_OP_INFERSHAPE(type) IMPL_OP(type)
