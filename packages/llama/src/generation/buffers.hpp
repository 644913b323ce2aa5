#pragma once

#include <cstddef>
#include <span>

#include <mln/buffer.hpp>

namespace Llama {

template <typename T>
[[nodiscard]] T read_object(const Mln::Buffer& buffer, std::size_t offset = 0) {
  T object{};
  buffer.read(offset, std::as_writable_bytes(std::span(&object, 1)));
  return object;
}

template <typename T>
void write_object(Mln::Buffer& buffer, const T& object) {
  buffer.write(std::as_bytes(std::span(&object, 1)));
}

}  // namespace Llama
