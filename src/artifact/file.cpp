#include <algorithm>
#include <cstddef>
#include <cstring>

#include <mln/package.hpp>

#include "artifact/format.hpp"
#include "artifact/metadata.hpp"
#include "artifact/streaming.hpp"
#include "artifact/validate.hpp"
#include "base/checked.hpp"

namespace Mln::Package {
namespace {

constexpr Error kNotAnArtifact{3601, "this is not a `.mln` artifact"};
constexpr Error kCutShort{3602, "the artifact is cut short: it has {} of {} bytes"};
constexpr Error kDamaged{3603, "the artifact is damaged: {}"};

constexpr std::uint64_t kMaxMetadataBytes = std::uint64_t{256} << 20;
constexpr std::string_view kCopyAgain = "copy or build it again";

void expect(bool intact, std::string_view otherwise) {
  if (!intact) raise(diagnostic(kDamaged, otherwise).with_help(std::string(kCopyAgain)));
}

[[noreturn]] void refuse_cut(std::uint64_t size, const std::string& whole) {
  raise(diagnostic(kCutShort, size, whole).with_help(std::string(kCopyAgain)));
}

Header read_header(std::span<const std::uint8_t> bytes) {
  const std::size_t known = std::min(bytes.size(), kMagic.size());
  if (!std::ranges::equal(bytes.first(known), std::span(kMagic).first(known))) {
    raise(diagnostic(kNotAnArtifact).with_help("`synps build` writes one into `build/`"));
  }
  if (bytes.size() < sizeof(Header)) {
    refuse_cut(bytes.size(), message("more than {}", sizeof(Header)));
  }
  Header header;
  std::memcpy(&header, bytes.data(), sizeof(header));
  if (header.version > kFormatVersion) {
    refuse_newer(message("its format is version {}, and this one reads up to {}", header.version,
                         kFormatVersion));
  }
  if (bytes.size() < header.file_size) refuse_cut(bytes.size(), std::to_string(header.file_size));
  expect(bytes.size() == header.file_size, "bytes follow its end");
  expect(header.version != 0 && header.section_count != 0 && header.section_count <= kMaxSections &&
             in_bounds(sizeof(Header), header.section_count * sizeof(SectionEntry), bytes.size()),
         "its header is invalid");
  return header;
}

/// Checks too that the sections and the zeros between them make up the rest of the file.
std::vector<SectionEntry> read_table(const Header& header, std::span<const std::uint8_t> bytes) {
  std::vector<SectionEntry> table(header.section_count);
  const std::size_t table_size = table.size() * sizeof(SectionEntry);
  std::memcpy(table.data(), bytes.data() + sizeof(Header), table_size);
  expect(table_hash(header, table) == header.hash, "its table of sections does not match its hash");

  std::uint64_t end = sizeof(Header) + table_size;
  for (const SectionEntry& entry : table) {
    expect(entry.offset >= end && entry.offset % kPayloadAlignment == 0 &&
               in_bounds(entry.offset, entry.size, bytes.size()),
           "a section is out of place");
    expect(std::ranges::all_of(bytes.subspan(end, entry.offset - end),
                               [](std::uint8_t byte) { return byte == 0; }),
           "there is data between its sections");
    end = entry.offset + entry.size;
  }
  expect(end == bytes.size(), "there is data after its last section");
  return table;
}

bool is_known(const SectionEntry& entry) {
  return !section_type_name(entry.type).empty() && (entry.flags & ~kOptionalSection) == 0;
}

StoredSection read_section(const SectionEntry& entry, const Payload& file) {
  if (!is_known(entry) && (entry.flags & kOptionalSection) == 0) {
    refuse_newer(message("it has a mandatory section of type {}, which this one does not know",
                         static_cast<std::uint32_t>(entry.type)));
  }
  StoredSection section{.type = is_known(entry) ? entry.type : SectionType{},
                        .payload = file.slice(entry.offset, entry.size)};
  if (section.type == SectionType::Weights) return section;
  Hasher hasher;
  for_each_piece(section.payload, [&](std::size_t, auto piece) { hasher.add(piece); });
  expect(hasher.finish() == entry.hash,
         message("the section at offset {} does not match its hash", entry.offset));
  return section;
}

Contents read_contents(std::vector<StoredSection>& sections) {
  const Payload metadata = sections.front().payload;
  expect(sections.front().type == SectionType::Metadata && metadata.size() <= kMaxMetadataBytes,
         "it does not start with its metadata");
  try {
    Contents contents = read_metadata(
        {reinterpret_cast<const char*>(metadata.bytes().data()), metadata.size()}, sections);
    validate(contents);
    return contents;
  } catch (const Diagnostic& failure) {
    if (failure.number() == kTooNew.code) throw;
    raise(diagnostic(kDamaged, failure.message()).with_help(std::string(kCopyAgain)));
  }
}

}  // namespace

File File::open(const std::string& path) {
  // A GPU reads its weights later, when `path` may lead to another file.
  const Payload whole = Payload::file(path, /*stays_open=*/true);
  try {
    const Header header = read_header(whole.bytes());
    const std::vector<SectionEntry> table = read_table(header, whole.bytes());
    std::vector<StoredSection> sections;
    sections.reserve(table.size());
    for (const SectionEntry& entry : table) sections.push_back(read_section(entry, whole));

    File file;
    file.path_ = path;
    file.size_ = whole.size();
    file.digest_ = header.hash;
    file.contents_ = read_contents(sections);
    for (std::size_t i = 0; i < table.size(); ++i) {
      file.sections_.push_back(
          {.type = std::string(is_known(table[i]) ? section_type_name(table[i].type) : "unknown"),
           .name = sections[i].name,
           .bytes = table[i].size,
           .optional = (table[i].flags & kOptionalSection) != 0});
    }
    whole.evict();
    return file;
  } catch (const Diagnostic& failure) {
    raise(failure.with_location(path));
  }
}

}  // namespace Mln::Package
