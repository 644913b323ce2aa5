#include "runtime/c/dlpack.hpp"

#include <memory>
#include <vector>

// The layouts of DLPack 1.
struct DLTensor {
  void* data;
  std::int32_t device_type, device_id;
  std::int32_t rank;
  std::uint8_t type_code, bits;
  std::uint16_t lanes;
  std::int64_t* shape;
  std::int64_t* strides;  // in elements
  std::uint64_t byte_offset;
};

struct DLManagedTensor {
  DLTensor tensor;
  void* context;
  void (*deleter)(DLManagedTensor*);
};

struct DLManagedTensorVersioned {
  std::uint32_t major_version = 1, minor_version = 0;
  void* context;
  void (*deleter)(DLManagedTensorVersioned*);
  std::uint64_t flags;
  DLTensor tensor;
};

namespace Mln::C {
namespace {

constexpr std::int32_t kCpu = 1;
constexpr std::uint64_t kReadOnlyFlag = 1;
enum TypeCode : std::uint8_t { kInt = 0, kUInt = 1, kFloat = 2, kBFloat = 4, kBool = 6 };

TypeCode type_code(DType dtype) {
  if (dtype == DType::Bool) return kBool;
  if (dtype == DType::BFloat16) return kBFloat;
  if (is_floating_point(dtype)) return kFloat;
  return dtype_name(dtype).starts_with('u') ? kUInt : kInt;
}

template <typename Managed>
Managed* export_as(const BufferData& data) {
  struct Context {
    Managed managed;
    M::Buffer storage;
    std::vector<std::int64_t> shape, strides;
  };
  auto context = std::make_unique<Context>();
  context->storage = data.pinned();
  auto& shape = context->shape;
  shape = data.dtype ? data.shape : std::vector{static_cast<std::int64_t>(data.storage.size())};
  context->strides.resize(shape.size());
  std::uint64_t stride = 1;  // Unsigned, as the other extents of an empty tensor may overflow it.
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    context->strides[axis] = static_cast<std::int64_t>(stride);
    stride *= static_cast<std::uint64_t>(shape[axis]);
  }

  const DType dtype = data.dtype.value_or(DType::UInt8);
  Managed& managed = context->managed;
  managed.tensor = {.data = const_cast<std::uint8_t*>(data.storage.bytes().data()),
                    .device_type = kCpu,
                    .rank = static_cast<std::int32_t>(shape.size()),
                    .type_code = type_code(dtype),
                    .bits = static_cast<std::uint8_t>(bit_width(dtype)),
                    .lanes = 1,
                    .shape = shape.data(),
                    .strides = context->strides.data()};
  managed.deleter = [](Managed* self) { delete static_cast<Context*>(self->context); };
  managed.context = context.release();
  return &managed;
}

}  // namespace

DLManagedTensorVersioned* to_dlpack(const BufferData& data) {
  auto* managed = export_as<DLManagedTensorVersioned>(data);
  managed->flags = data.storage.is_read_only() ? kReadOnlyFlag : 0;
  return managed;
}

DLManagedTensor* to_legacy_dlpack(const BufferData& data) {
  return export_as<DLManagedTensor>(data);
}

}  // namespace Mln::C
