#include <algorithm>
#include <bit>

#include <mln/sdk/native.hpp>

#include "probe.hpp"

namespace Native = Mln::Sdk::Native;

namespace {

template <typename Element>
std::vector<Element> elements(Native::Context* context, std::uint32_t id) {
  std::vector<Element> values(context->buffer.length(context->user_data, id) / sizeof(Element));
  context->buffer.read(context->user_data, id, 0, values.data(), values.size() * sizeof(Element));
  return values;
}

std::uint32_t buffer_of(Native::Context* context, const auto& values) {
  const auto bytes = std::as_bytes(std::span(values));
  const std::uint32_t id = context->buffer.allocate(context->user_data, bytes.size());
  context->buffer.write(context->user_data, id, 0, bytes.data(), bytes.size());
  return id;
}

}  // namespace

PUBLISH_RAW(probe, describe) {
  if (call->argc != 6 || call->resultc != 1) return;
  const std::uint64_t* args = call->args;
  call->results[0] =
      buffer_of(context, Mln::message("{} {} {} {} {} {}", static_cast<std::int32_t>(args[0]),
                                      args[1], static_cast<std::int64_t>(args[2]), args[3],
                                      std::bit_cast<float>(static_cast<std::uint32_t>(args[4])),
                                      std::bit_cast<double>(args[5])));
}

PUBLISH_RAW(probe, low_half) {
  call->results[0] = call->args[0];
}

PUBLISH_RAW(probe, shifted) {
  call->results[0] = call->args[0] << 32;
}

PUBLISH_RAW(probe, narrowed) {
  const auto value = static_cast<float>(std::bit_cast<double>(call->args[0]));
  call->results[0] = std::bit_cast<std::uint32_t>(value);
}

PUBLISH_RAW(probe, area) {
  double sum = 0;
  for (const auto [x, y] : elements<Point>(context, call->args[0])) sum += x * y;
  call->results[0] = std::bit_cast<std::uint64_t>(sum);
}

PUBLISH_RAW(probe, squares) {
  auto values = elements<std::int32_t>(context, call->args[0]);
  for (std::int32_t& value : values) value *= value;
  call->results[0] = buffer_of(context, values);
}

PUBLISH_RAW(probe, age) {
  const auto person = Native::deserialize<NameAndAge>(elements<std::byte>(context, call->args[0]));
  call->results[0] = person.second + call->args[1];
}

PUBLISH_RAW(probe, renamed) {
  auto text = elements<char>(context, call->args[0]);
  for (const char letter : elements<char>(context, call->args[1])) text.push_back(letter);
  call->results[0] = buffer_of(context, text);
}

/// One of its arguments is an asset, which it must not change.
PUBLISH_RAW(probe, reversed) {
  std::uint8_t* data = context->buffer.data(context->user_data, call->args[0]);
  const std::size_t size = context->buffer.length(context->user_data, call->args[0]);
  std::reverse(data, data + size);
  call->results[0] = buffer_of(context, std::span(data, size));
  std::reverse(data, data + size);
}

PUBLISH_RAW(probe, mark) {
  if (call->resultc != 0) return;
  *context->buffer.data(context->user_data, call->args[0]) = context->asset("digits")[3];
}

PUBLISH_RAW(probe, twice) {
  const auto input = elements<std::byte>(context, call->args[0]);
  const Mln::Buffer output = context->session().invoke("doubler.forward", Mln::Buffer(input));
  call->results[0] = buffer_of(context, Native::bytes_of(output));
}

PUBLISH_RAW(probe, fail) {
  const std::uint32_t id = context->buffer.allocate(context->user_data, 1);
  context->buffer.release(context->user_data, id);
  context->buffer.release(context->user_data, id);
}
