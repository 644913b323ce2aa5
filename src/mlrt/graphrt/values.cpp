#include "mlrt/graphrt/values.hpp"

#include <bit>

#include "base/checked.hpp"
#include "mlrt/graphrt/errors.hpp"
#include "mlrt/graphrt/hal/element_type.hpp"

namespace M::GraphRT {
namespace {

// Both in the order of `Argument`'s alternatives.
constexpr std::string_view kTypeLetters = "iIfr";
constexpr std::string_view kTypeNames[] = {"an i32", "an i64", "an f32", "a tensor"};

/// `declaration` reads `sync func @f(%input0: i32, %input1: tensor<4xf32> {iree.abi.output = 0 :
/// index}) -> (%output0: ...)`.
bool is_output(std::string_view declaration, std::size_t index) {
  for (std::size_t skipped = 0; skipped <= index; ++skipped) {
    declaration.remove_prefix(std::min(declaration.find('%'), declaration.size() - 1) + 1);
  }
  return declaration.substr(0, declaration.find('%')).find("iree.abi.output") != declaration.npos;
}

Value to_value(Device& device, const Tensor& tensor, std::size_t index,
               std::string_view declaration) {
  Buffer buffer = tensor.buffer();
  // Some operations, such as `sort`, overwrite their input: read-only memory would fault.
  if (buffer.is_read_only() || !device.can_bind(buffer)) {
    if (is_output(declaration, index)) {
      const char* cause =
          buffer.is_read_only() ? "is read-only" : "is misaligned or on another device";
      Mln::raise(
          Mln::diagnostic(kBadArguments,
                          Mln::message("argument {} is updated in place, but {}", index, cause))
              .with_help("allocate it with `Device::allocate`"));
    }
    buffer = copy_to_device(device, buffer);
  }
  const auto view = make<Hal::BufferView>(make<Hal::DeviceBuffer>(std::move(buffer)),
                                          Hal::element_type_of(tensor.dtype()), tensor.shape());
  return {0, view.get()};
}

Tensor to_tensor(Host& host, const Hal::BufferView& view) {
  return tensor_in(host.hand_over(*view.buffer), view);
}

}  // namespace

Layout layout_of(const Hal::BufferView& view) {
  const auto dtype = Hal::dtype_of(view.element_type);
  if (!dtype) raise_unsupported("a tensor of type " + Hal::element_type_name(view.element_type));
  const auto size = Mln::byte_size(view.shape, *dtype);
  if (!size) raise_failed(Mln::message("a tensor has shape {}", view.shape));
  return {*dtype, *size};
}

Tensor tensor_in(const Buffer& buffer, const Hal::BufferView& view) {
  const auto [dtype, bytes] = layout_of(view);
  return {buffer.slice(0, bytes), dtype, view.shape};
}

Tensor scalar_tensor(std::uint64_t bits, char type) {
  using Mln::DType;
  const DType dtype = type == 'f' ? DType::Float32 : type == 'I' ? DType::Int64 : DType::Int32;
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(&bits);
  return {Buffer::copy_of({bytes, Mln::bit_width(dtype) / 8}), dtype, {}};
}

std::vector<Value> to_values(Device& device, std::span<const Argument> arguments,
                             std::string_view types, std::string_view declaration) {
  if (arguments.size() != types.size()) {
    Mln::raise(kBadArguments,
               Mln::message("it takes {}, and got {}", types.size(), arguments.size()));
  }
  std::vector<Value> values(arguments.size());
  for (std::size_t index = 0; index < values.size(); ++index) {
    const Argument& argument = arguments[index];
    if (kTypeLetters[argument.index()] != types[index]) {
      Mln::raise(kBadArguments, Mln::message("argument {} is {}, and must be {}", index,
                                             kTypeNames[argument.index()],
                                             kTypeNames[kTypeLetters.find(types[index])]));
    }
    if (const auto* tensor = std::get_if<Tensor>(&argument)) {
      values[index] = to_value(device, *tensor, index, declaration);
    } else if (const auto* number = std::get_if<float>(&argument)) {
      values[index].bits = std::bit_cast<std::uint32_t>(*number);
    } else if (const auto* integer = std::get_if<std::int32_t>(&argument)) {
      values[index].bits = *integer;
    } else {
      values[index].bits = std::get<std::int64_t>(argument);
    }
  }
  return values;
}

std::vector<Tensor> to_tensors(Host& host, std::span<const Value> results, std::string_view types) {
  std::vector<Tensor> tensors;
  tensors.reserve(results.size());
  for (const Value& result : results) {
    const char type = types[tensors.size()];
    tensors.push_back(type == 'r' ? to_tensor(host, cast<Hal::BufferView>(result.object.get()))
                                  : scalar_tensor(result.bits, type));
  }
  return tensors;
}

}  // namespace M::GraphRT
