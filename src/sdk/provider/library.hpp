#pragma once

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

}  // namespace Mln::Sdk::Native::Detail
