#include "artifact/layout.hpp"

#include <unistd.h>

#include <algorithm>

#include "artifact/streaming.hpp"
#include "artifact/validate.hpp"
#include "base/checked.hpp"
#include "base/system_error.hpp"

namespace Mln::Package {
namespace {

constexpr Error kReadFailed{606, "cannot read the artifact: {}"};
constexpr Error kNotAnArtifact{3601, "this is not a `.mln` artifact"};
constexpr Error kCutShort{3602, "the artifact is cut short: it has {} of {} bytes"};
constexpr Error kDamaged{3603, "the artifact is damaged: {}"};

constexpr std::string_view kCopyAgain = "copy or build it again";

[[noreturn]] void refuse_cut(std::uint64_t size, const std::string& whole) {
  raise(diagnostic(kCutShort, size, whole).with_help(std::string(kCopyAgain)));
}

std::uint64_t end_of_table(std::uint64_t section_count) {
  return sizeof(Header) + section_count * sizeof(SectionEntry);
}

Header read_header(const Payload& file) {
  Header header;  // What a short file lacks of the magic stays right.
  read_at(file, 0,
          mutable_raw_bytes<Header>({&header, 1}).first(std::min(file.size(), sizeof header)));
  if (header.magic != kMagic) {
    raise(diagnostic(kNotAnArtifact).with_help("`synps build` writes one into `build/`"));
  }
  if (file.size() < sizeof(Header)) {
    refuse_cut(file.size(), message("more than {}", sizeof(Header)));
  }
  if (header.version > kFormatVersion) {
    refuse_newer(message("its format is version {}, and this one reads up to {}", header.version,
                         kFormatVersion));
  }
  if (file.size() < header.file_size) refuse_cut(file.size(), std::to_string(header.file_size));
  expect_intact(file.size() == header.file_size, "bytes follow its end");
  if (header.section_count > kMaxSections) {
    refuse_damaged(message("its {} sections are more than the limit of {}", header.section_count,
                           kMaxSections));
  }
  expect_intact(header.version != 0 && header.section_count != 0 &&
                    end_of_table(header.section_count) <= file.size(),
                "its header is invalid");
  return header;
}

}  // namespace

Layout packed(Layout layout) {
  auto& [header, table] = layout;
  if (table.size() > kMaxSections) {
    raise(kInconsistent,
          message("{} sections are more than the limit of {}", table.size(), kMaxSections));
  }
  header.section_count = static_cast<std::uint32_t>(table.size());
  header.file_size = end_of_table(table.size());
  for (SectionEntry& entry : table) {
    entry.offset = round_up(header.file_size, kPayloadAlignment);
    header.file_size = entry.offset + entry.size;
  }
  header.hash = table_hash(header, table);
  return layout;
}

Layout read_layout(const Payload& file) {
  const Header header = read_header(file);
  std::vector<SectionEntry> table(header.section_count);
  read_at(file, sizeof(Header), mutable_raw_bytes<SectionEntry>(table));
  expect_intact(table_hash(header, table) == header.hash,
                "its table of sections does not match its hash");

  std::uint64_t end = end_of_table(table.size());
  for (const SectionEntry& entry : table) {
    expect_intact(entry.offset >= end && entry.offset % kPayloadAlignment == 0 &&
                      in_bounds(entry.offset, entry.size, file.size()),
                  "a section is out of place");
    end = entry.offset + entry.size;
  }
  expect_intact(end == file.size(), "there is data after its last section");
  return {header, std::move(table)};
}

void read_at(const Payload& file, std::uint64_t offset, std::span<std::uint8_t> destination) {
  while (!destination.empty()) {
    const ssize_t count = ::pread(file.descriptor(), destination.data(), destination.size(),
                                  static_cast<off_t>(offset));
    if (count == 0) refuse_cut(offset, std::to_string(file.size()));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) raise(kReadFailed, system_error_text());
    offset += static_cast<std::uint64_t>(count);
    destination = destination.subspan(static_cast<std::size_t>(count));
  }
}

void write_layout(AtomicFile& file, const Layout& layout) {
  file.write(0, raw_bytes<Header>({&layout.header, 1}));
  file.write(sizeof(Header), raw_bytes<SectionEntry>(layout.table));
}

Hash write_section(AtomicFile& file, std::uint64_t offset, const Payload& payload) {
  Hasher hasher;
  for_each_piece(payload, [&](std::size_t into, std::span<const std::uint8_t> piece) {
    hasher.add(piece);
    file.write(offset + into, piece);
  });
  return hasher.finish();
}

void refuse_damaged(std::string_view reason) {
  raise(diagnostic(kDamaged, reason).with_help(std::string(kCopyAgain)));
}

void expect_intact(bool is_intact, std::string_view otherwise) {
  if (!is_intact) refuse_damaged(otherwise);
}

void expect_hash(const SectionEntry& entry, const Hash& hash) {
  if (hash == entry.hash) return;
  refuse_damaged(message("the section at offset {} does not match its hash", entry.offset));
}

}  // namespace Mln::Package
