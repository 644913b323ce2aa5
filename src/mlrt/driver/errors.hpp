#pragma once

#include <mln/error.hpp>

namespace M::DriverErrors {

inline constexpr Mln::Error kNameTaken{3400, "there is already a driver named `{}`"};
inline constexpr Mln::Error kUnknownDriver{3401, "no driver for device `{}`"};
inline constexpr Mln::Error kCannotOpen{3402, "cannot open device `{}://{}`: {}"};
inline constexpr Mln::Error kNotBuilt{3403, "this runtime was built without the `{}` driver"};
inline constexpr Mln::Error kAbsent{3404, "there is no device `{}://{}` on this machine: {}"};
inline constexpr Mln::Error kBadOrdinal{3405, "cannot select device `{}://{}`: {}"};
inline constexpr Mln::Error kUnfit{3406, "the device `{}` ({}) lacks {}"};
inline constexpr Mln::Error kCannotLoad{3410, "cannot load the graph's device code: {}"};
inline constexpr Mln::Error kUnknownKernel{3411, "the graph calls unknown kernel primitive `{}`"};
inline constexpr Mln::Error kKernelFailed{3420, "kernel primitive `{}` failed: {}"};
inline constexpr Mln::Error kDispatchFailed{3421, "a dispatch failed with status {}"};
inline constexpr Mln::Error kStackTooSmall{
    3422, "the calling thread has {} KiB of stack left, and the call needs {} KiB"};
inline constexpr Mln::Error kDeviceLost{3423, "the device `{}` is lost: {}"};
inline constexpr Mln::Error kOutOfDeviceMemory{3424, "the device `{}` is out of memory: {}"};
inline constexpr Mln::Error kVendorFailed{3425, "the device `{}` failed: {}"};
inline constexpr Mln::Error kBadCommand{3430, "invalid device command: {}"};
inline constexpr Mln::Error kPastDeviceLimit{3431, "{} is past the limit of the device `{}`, {}"};

}  // namespace M::DriverErrors
