#pragma once

// A Session's states are an `M::StateContext`, in which each artifact is an owner.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <mln/buffer.hpp>
#include <mlrt/state_context.hpp>

namespace Mln {

using ArtifactDigest = std::array<std::uint8_t, 32>;

[[nodiscard]] inline std::string_view owner_of(const ArtifactDigest& digest) {
  return {reinterpret_cast<const char*>(digest.data()), digest.size()};
}

/// A handle to the state that `owner` knows as `name`, made of zeros if there is none. Unless
/// `value` is empty, the state is set to it.
///
/// Throws Diagnostic E3092 if it has another size, and E3144 if the host could mean several.
[[nodiscard]] Buffer open_state(M::StateContext& states, std::string_view name,
                                std::string_view owner, std::size_t size, const Buffer& value);

}  // namespace Mln
