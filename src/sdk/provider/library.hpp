#pragma once

#include <cstdint>
#include <functional>
#include <new>
#include <string>

#include <mln/sdk/native/abi.h>
#include <mln/runtime/runtime.hpp>

namespace Mln::Sdk::Native::Detail {

/// What the Runtime has given this copy of the provider. It loads one for each Runtime and
/// artifact, so globals are not shared between those.
struct Attachment {
  const mln_native_host* host = nullptr;
  void* artifact = nullptr;
};

/// Raises before the Runtime has attached, which is while static constructors run.
[[nodiscard]] const Attachment& attachment();

struct Function {
  const char* module;
  const char* name;
  std::string signature;
  std::string kinds;
  std::function<std::uint64_t(const mln_native_value* arguments)> call;
};

void add_function(Function function);

/// Makes the load fail, once the static constructors have run.
void note_lack_of_memory() noexcept;

/// For our part of a static constructor, out of which nothing can be thrown.
template <typename Body>
bool while_loading(const Body& body) noexcept {
  try {
    body();
  } catch (const std::bad_alloc&) {
    note_lack_of_memory();
  }
  return true;
}

}  // namespace Mln::Sdk::Native::Detail
