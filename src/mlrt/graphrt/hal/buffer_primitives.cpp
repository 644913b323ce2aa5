#include "mlrt/graphrt/errors.hpp"
#include "mlrt/graphrt/hal/element_type.hpp"
#include "mlrt/graphrt/hal/primitives.hpp"

namespace M::GraphRT::Hal {
namespace {

using U32 = std::uint32_t;
using U64 = std::uint64_t;

constexpr MemoryTypes kHostVisible = 1 << 1;
constexpr Usage kImmutable = 1 << 19;
constexpr U32 kDenseRowMajor = 1;

Ref<DeviceBuffer> allocate(Host& host, AllocatorHandle&, Affinity, MemoryTypes types, Usage,
                           U64 size) {
  const auto kind = (types & kHostVisible) != 0 ? MemoryKind::HostVisible : MemoryKind::Zeroed;
  auto buffer = make<DeviceBuffer>(host.device().allocate(size, kind));
  host.log(CallLog::Operation::Kind::AllocateAtOnce, buffer.get(), size);
  return buffer;
}

Ref<DeviceBuffer> import(Host& host, AllocatorHandle&, bool /*may_fail*/, Affinity, MemoryTypes,
                         Usage usage, Bytes& source, U64 offset, U64 length) {
  const Buffer contents = part_of(source.buffer, offset, length);
  return initialized_buffer(host, contents, contents.is_read_only(), usage);
}

std::tuple<DeviceHandle*, Affinity> select_allocator(
    Host& host, MemoryTypes, Usage, Flags, Repeated<std::tuple<DeviceHandle*, Affinity>>) {
  return {host.device_handle(), ~Affinity{0}};
}

void assert_buffer(DeviceBuffer& buffer, Bytes& name, AllocatorHandle&, U64 minimum_length,
                   MemoryTypes, Usage) {
  if (buffer.buffer.size() >= minimum_length) return;
  Mln::raise(kBadArguments, Mln::message("`{}` has {} bytes, and needs {}", name.text(),
                                         buffer.buffer.size(), minimum_length));
}

Ref<DeviceBuffer> subspan(DeviceBuffer& whole, U64 offset, U64 length) {
  if (offset == 0 && length == whole.buffer.size()) return &whole;
  auto part = make<DeviceBuffer>(part_of(whole.buffer, offset, length));
  part->parent = &whole.root();
  return part;
}

std::span<std::uint8_t> low_bytes(U32& value, U32 length) {
  if (length > sizeof value) raise_failed(Mln::message("a scalar cannot have {} bytes", length));
  return {reinterpret_cast<std::uint8_t*>(&value), length};
}

U32 load(DeviceBuffer& source, U64 offset, U32 length) {
  U32 value = 0;
  source.buffer.read(offset, low_bytes(value, length));
  return value;
}

void store(U32 value, DeviceBuffer& target, U64 offset, U32 length) {
  target.buffer.write(offset, low_bytes(value, length));
}

std::vector<std::int64_t> to_shape(Repeated<std::int64_t> extents) {
  std::vector<std::int64_t> shape(extents.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = extents[axis];
  return shape;
}

/// With no buffer it only describes a tensor, such as the result of a host primitive.
Ref<BufferView> create_view(DeviceBuffer* buffer, U64 offset, U64 length, U32 element_type,
                            U32 encoding, Repeated<std::int64_t> extents) {
  if (encoding != kDenseRowMajor) raise_unsupported("a tensor that is not dense and row-major");
  auto contents =
      buffer != nullptr ? subspan(*buffer, offset, length) : make<DeviceBuffer>(Buffer());
  return make<BufferView>(std::move(contents), element_type, to_shape(extents));
}

void assert_view(BufferView& view, Bytes& name, U32 element_type, U32 /*encoding*/,
                 Repeated<std::int64_t> extents) {
  bool fits =
      are_compatible(view.element_type, element_type) && view.shape.size() == extents.size();
  for (std::size_t axis = 0; fits && axis < extents.size(); ++axis) {
    fits = view.shape[axis] == extents[axis];
  }
  if (fits) return;
  Mln::raise(kBadArguments, Mln::message("`{}` is {}{}, and must be {}{}", name.text(),
                                         element_type_name(view.element_type), view.shape,
                                         element_type_name(element_type), to_shape(extents)));
}

/// The bytecode reads an argument's dynamic extents before it checks the rank.
std::int64_t extent(BufferView& view, U32 axis) {
  if (axis < view.shape.size()) return view.shape[axis];
  Mln::raise(kBadArguments, Mln::message("a tensor of shape {} has no axis {}", view.shape, axis));
}

}  // namespace

Ref<DeviceBuffer> initialized_buffer(Host& host, const Buffer& contents, bool never_changes,
                                     Usage usage) {
  if (never_changes && (usage & kImmutable) != 0) {
    return make<DeviceBuffer>(host.shared().bindable(contents));
  }
  return make<DeviceBuffer>(host.shared().loader().load(contents, host.device()));
}

void add_buffer_primitives(PrimitiveRegistry& registry) {
  registry.add<allocate>("hal.allocator.allocate");
  registry.add<import>("hal.allocator.import");
  registry.add<select_allocator>("hal.allocator.select");

  // These decide when to call `dealloca`. Here memory is free when its last reference goes.
  registry.add("hal.buffer.allocation.preserve", native([](DeviceBuffer&) {}));
  registry.add("hal.buffer.allocation.discard", native([](DeviceBuffer&) { return false; }));
  registry.add("hal.buffer.allocation.is_terminal", native([](DeviceBuffer&) { return false; }));

  registry.add<assert_buffer>("hal.buffer.assert");
  registry.add("hal.buffer.length", native([](DeviceBuffer& b) -> U64 { return b.buffer.size(); }));
  registry.add<load>("hal.buffer.load");
  registry.add<store>("hal.buffer.store");
  registry.add<subspan>("hal.buffer.subspan");

  registry.add<assert_view>("hal.buffer_view.assert");
  registry.add("hal.buffer_view.buffer",
               native([](BufferView& view) { return view.buffer.get(); }));
  registry.add<create_view>("hal.buffer_view.create");
  registry.add<extent>("hal.buffer_view.dim");
  registry.add("hal.buffer_view.element_type",
               native([](BufferView& v) { return v.element_type; }));
  registry.add("hal.buffer_view.encoding_type", native([](BufferView&) { return kDenseRowMajor; }));
  registry.add("hal.buffer_view.rank", native([](BufferView& v) -> U32 { return v.shape.size(); }));
}

}  // namespace M::GraphRT::Hal
