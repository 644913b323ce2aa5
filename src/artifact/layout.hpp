#pragma once

// The header and the table of a `.mln` file, which say where everything else is.

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include <mln/package.hpp>

#include "artifact/format.hpp"
#include "base/atomic_file.hpp"

namespace Mln::Package {

struct Layout {
  Header header;
  std::vector<SectionEntry> table;
};

/// Puts each section at the first place that it can have, and completes the header.
///
/// Throws Diagnostic E3610 if there are too many.
[[nodiscard]] Layout packed(Layout layout);

/// Checks the header's hash, and that the sections lie in order inside `file`, which stays open.
[[nodiscard]] Layout read_layout(const Payload& file);

/// Fills `destination` through the descriptor. Unlike the mapping, that is safe on a file that is
/// being overwritten.
void read_at(const Payload& file, std::uint64_t offset, std::span<std::uint8_t> destination);

void write_layout(AtomicFile& file, const Layout& layout);
/// Returns the hash of what it wrote.
[[nodiscard]] Hash write_section(AtomicFile& file, std::uint64_t offset, const Payload& payload);

// These throw Diagnostic E3603.
[[noreturn]] void refuse_damaged(std::string_view reason);
void expect_intact(bool is_intact, std::string_view otherwise);
void expect_hash(const SectionEntry& entry, const Hash& hash);

}  // namespace Mln::Package
