#include "artifact/file_reader.hpp"

#include <algorithm>
#include <utility>

#include "artifact/metadata.hpp"
#include "artifact/streaming.hpp"
#include "artifact/validate.hpp"

namespace Mln::Package {
namespace {

constexpr std::uint64_t kMaxMetadataBytes = std::uint64_t{256} << 20;

void check_padding(const Layout& layout, std::span<const std::uint8_t> bytes) {
  std::uint64_t end = sizeof(Header) + layout.table.size() * sizeof(SectionEntry);
  for (const SectionEntry& entry : layout.table) {
    expect_intact(std::ranges::all_of(bytes.subspan(end, entry.offset - end),
                                      [](std::uint8_t byte) { return byte == 0; }),
                  "there is data between its sections");
    end = entry.offset + entry.size;
  }
}

bool is_known(const SectionEntry& entry) {
  return !section_type_name(entry.type).empty() && (entry.flags & ~kOptionalSection) == 0;
}

StoredSection read_section(const SectionEntry& entry, const Payload& file,
                           FileReader::Weights weights) {
  if (!is_known(entry) && (entry.flags & kOptionalSection) == 0) {
    refuse_newer(message("it has a mandatory section of type {}, which this one does not know",
                         static_cast<std::uint32_t>(entry.type)));
  }
  StoredSection section{.type = is_known(entry) ? entry.type : SectionType{},
                        .payload = file.slice(entry.offset, entry.size)};
  if (section.type == SectionType::Weights && weights == FileReader::Weights::Unchecked) {
    return section;
  }
  Hasher hasher;
  for_each_piece(section.payload, [&](std::size_t, auto piece) { hasher.add(piece); });
  expect_hash(entry, hasher.finish());
  return section;
}

Contents read_contents(std::vector<StoredSection>& sections) {
  const Payload metadata = sections.front().payload;
  expect_intact(sections.front().type == SectionType::Metadata,
                "it does not start with its metadata");
  try {
    Contents contents = read_metadata(
        {reinterpret_cast<const char*>(metadata.bytes().data()), metadata.size()}, sections);
    validate(contents);
    return contents;
  } catch (const Diagnostic& failure) {
    if (failure.number() == kTooNew.code) throw;
    refuse_damaged(failure.message());
  }
}

}  // namespace

FileReader::FileReader(Payload whole)
    : whole_(std::move(whole)),
      layout_(read_layout(whole_)),
      identity_(read_identity(whole_, layout_)) {}

File FileReader::read(const std::string& path, Weights weights) const {
  const std::vector<SectionEntry>& table = layout_.table;
  expect_intact(table.front().size <= kMaxMetadataBytes,
                "its metadata is above the limit of 256 MiB");
  check_padding(layout_, whole_.bytes());
  std::vector<StoredSection> sections;
  sections.reserve(table.size());
  for (const SectionEntry& entry : table) sections.push_back(read_section(entry, whole_, weights));

  File file;
  file.path_ = path;
  file.size_ = whole_.size();
  file.digest_ = identity_.digest;
  file.signer_ = identity_.signer;
  file.contents_ = read_contents(sections);
  for (std::size_t i = 0; i < table.size(); ++i) {
    file.sections_.push_back(
        {.type = std::string(is_known(table[i]) ? section_type_name(table[i].type) : "unknown"),
         .name = sections[i].name,
         .bytes = table[i].size,
         .optional = (table[i].flags & kOptionalSection) != 0});
  }
  whole_.evict();
  return file;
}

}  // namespace Mln::Package
