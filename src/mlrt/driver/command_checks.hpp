#pragma once

// What every driver refuses, in the same words.

#include <bit>

#include <mlrt/device.hpp>

#include "base/checked.hpp"
#include "mlrt/driver/errors.hpp"

namespace M {

[[noreturn]] inline void refuse_command(std::string_view cause) {
  Mln::raise(DriverErrors::kBadCommand, cause);
}

[[noreturn]] inline void raise_unknown_kernel(std::string_view name) {
  Mln::raise(Mln::diagnostic(DriverErrors::kUnknownKernel, name)
                 .with_help("use a runtime as new as the compiler that built the graph"));
}

/// The length of `range`, as a part of `size` bytes.
[[nodiscard]] inline std::uint64_t length_within(const BufferRange& range, std::uint64_t size) {
  const auto length = range.length == BufferRange::kRest ? size - range.offset : range.length;
  if (!Mln::in_bounds(range.offset, length, size)) {
    refuse_command(Mln::message("{} bytes at offset {} are outside a buffer of {} bytes", length,
                                range.offset, size));
  }
  return length;
}

[[nodiscard]] inline const BufferRange& slot_entry(std::span<const BufferRange> table,
                                                   std::uint32_t slot) {
  if (slot >= table.size() || table[slot].buffer == nullptr) {
    refuse_command(Mln::message("no buffer was given for slot {}", slot));
  }
  return table[slot];
}

inline void check_function(const Dispatch& dispatch, std::size_t function_count) {
  if (dispatch.function >= function_count) refuse_command("there is no such device function");
}

template <typename Name>
void check_operands(const Dispatch& dispatch, const Name& name, std::size_t constants,
                    std::size_t bindings) {
  if (dispatch.constants.size() == constants && dispatch.bindings.size() == bindings) return;
  refuse_command(Mln::message("`{}` takes {} constants and {} buffers", name, constants, bindings));
}

inline void check_finished(bool is_finished) {
  if (!is_finished) refuse_command("a command buffer was submitted before it was finished");
}

/// The low `size` bytes of `pattern`, repeated to fill all eight.
[[nodiscard]] inline std::uint64_t repeat_pattern(std::uint64_t pattern, std::size_t size) {
  if (!std::has_single_bit(size) || size > sizeof pattern) {
    refuse_command(Mln::message("a fill pattern cannot have {} bytes", size));
  }
  for (std::size_t bits = 8 * size; bits < 64; bits *= 2) {
    pattern = (pattern & ((std::uint64_t{1} << bits) - 1)) | (pattern << bits);
  }
  return pattern;
}

/// The part of `target` that an update from `source` writes.
[[nodiscard]] inline BufferRange updated_range(std::span<const std::uint8_t> source,
                                               const BufferRange& target) {
  if (target.length != source.size() && target.length != BufferRange::kRest) {
    refuse_command("an update's source and target differ in length");
  }
  return {target.buffer, target.offset, source.size(), target.slot};
}

}  // namespace M
