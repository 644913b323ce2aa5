#pragma once

#include <array>
#include <cstdint>

namespace Emulation {

/// Pointers and integers alike take a 64-bit register or stack slot, and spare ones do no harm.
using Parameters = std::array<std::uint64_t, 32>;

}  // namespace Emulation

extern "C" void emulated_launch(void* kernel, const std::array<std::uint32_t, 3>& workgroups,
                                const Emulation::Parameters& parameters);
