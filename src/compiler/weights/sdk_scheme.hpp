#pragma once

#include <mln/sdk/codec.hpp>

#include "compiler/weights/storage.hpp"

namespace Mln::Compiler {

/// `scheme`, which is one that fits weights, as a codec gets it.
[[nodiscard]] inline Sdk::Codec::Scheme sdk_scheme(const Scheme& scheme) {
  using Sdk::Codec;
  Codec::Scheme converted{.format = scheme.format};
  if (scheme.scope == "constant") converted.scope = Codec::Scope::Constant;
  if (scheme.lifetime == "immutable") converted.lifetime = Codec::Lifetime::Immutable;
  if (scheme.update == "whole") converted.update = Codec::Update::Whole;
  if (scheme.update == "region") converted.update = Codec::Update::Region;
  if (scheme.is_volatile) converted.residency = Weight::Residency::Volatile;
  return converted;
}

}  // namespace Mln::Compiler
