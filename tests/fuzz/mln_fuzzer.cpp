// An input is a whole `.mln` file, or the metadata of one, or a key file. The hashes are put right
// before it is opened.

#include <cstring>
#include <string>
#include <vector>

#include <mln/package.hpp>
#include <mln/signing.hpp>

#include "artifact/layout.hpp"
#include "artifact/metadata.hpp"
#include "artifact/validate.hpp"
#include "base/checked.hpp"
#include "base/memory_file.hpp"
#include "fuzz/harness.hpp"
#include "fuzz/samples.hpp"

namespace Fuzz {
namespace {

using namespace Mln::Package;

void put(std::string& file, const Layout& layout) {
  const std::string head = std::string(text_of(raw_bytes<Header>({&layout.header, 1}))) +
                           std::string(text_of(raw_bytes<SectionEntry>(layout.table)));
  file.replace(0, head.size(), head);
}

std::string sealed(std::string file) {
  Layout layout;
  if (file.size() < sizeof(Header)) return file;
  std::memcpy(&layout.header, file.data(), sizeof(Header));
  if (layout.header.section_count >= file.size() / sizeof(SectionEntry)) return file;
  for (std::size_t i = 0; i < layout.header.section_count; ++i) {
    SectionEntry& entry = layout.table.emplace_back();
    std::memcpy(&entry, &file[sizeof(Header) + i * sizeof entry], sizeof entry);
    if (!Mln::in_bounds(entry.offset, entry.size, file.size())) continue;
    entry.hash = hash_of(bytes_of(file).subspan(entry.offset, entry.size));
  }
  layout.header.hash = table_hash(layout.header, layout.table);
  put(file, layout);
  return file;
}

/// With the other sections of `sample_contents`, as zeros.
std::string file_around(std::string_view metadata) {
  static const std::vector<StoredSection> sections = [] {
    std::vector<StoredSection> all{{.type = SectionType::Metadata}};
    static_cast<void>(write_metadata(sample_contents(), all));
    return all;
  }();
  Layout layout;
  for (const StoredSection& section : sections) {
    layout.table.push_back({.type = section.type, .size = section.payload.size()});
  }
  layout.table[0].size = metadata.size();
  layout = packed(std::move(layout));
  std::string file(layout.header.file_size, '\0');
  put(file, layout);
  return file.replace(layout.table[0].offset, metadata.size(), metadata);
}

void check_contents(const Contents& contents, std::string_view file) {
  std::vector<StoredSection> sections{{.type = SectionType::Metadata}};
  const std::string metadata = write_metadata(contents, sections);
  for (const auto& [type, name, payload] : sections) {
    require(text_of(payload.bytes()) == file.substr(payload.offset(), payload.size()),
            "a payload is a part of the file");
  }
  for (const Graph& graph : contents.graphs) {
    for (const Parameter& parameter : graph.parameters) {
      touch(graph.weights.slice(parameter.offset, parameter.bytes).bytes());
    }
  }
  const Contents again = read_metadata(metadata, sections);
  validate(again);
  sections.resize(1);
  require(write_metadata(again, sections) == metadata, "written metadata reads back the same");
}

void check_file(const std::string& bytes) {
  const Mln::MemoryFile stored(bytes_of(bytes));
  const auto file = accepted([&] { return File::open(stored.path()); }, {3601, 3602, 3603, 3604});
  if (!file) return;
  check_contents(file->contents(), bytes);
  if (const auto& signer = file->signer()) {
    require(File::open_trusted(stored.path(), {&*signer, 1}).digest() == file->digest(),
            "its signer's key opens the same artifact");
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input = text_of({data, size});
  if (input.starts_with('-')) {
    const Mln::MemoryFile stored({data, size});
    accepted([&] { return read_public_key(stored.path()); }, {3624});
  } else {
    check_file(sealed(input.starts_with('{') ? file_around(input) : std::string(input)));
  }
  return 0;
}

}  // namespace Fuzz
