#pragma once

#include <algorithm>
#include <cstring>
#include <fstream>
#include <functional>

#include <mln/package.hpp>

#include "artifact/format.hpp"
#include "base/atomic_file.hpp"
#include "base/checked.hpp"
#include "base/mapped_file.hpp"
#include "support/diagnostics.hpp"
#include "support/temporary_folder.hpp"

namespace Mln::Package {

inline std::string text_of(const Payload& payload) {
  return {payload.bytes().begin(), payload.bytes().end()};
}

inline Graph small_graph() {
  const TensorType rows{DType::Float16, {-1, 2}};
  return {.name = "net",
          .entrypoint = "net.forward",
          .signatures = {{"main", {rows, {DType::Int32, {}, true}}, {rows}, {{0, 0}}}},
          .modules = {{"local-task://", "x86-64", Payload::copy("bytecode")}},
          .weights = Payload::copy(std::string(64, 'a') + "bbbb"),
          .parameters = {{"net.w", "q8", "packed", 64, 4}}};
}

inline Builder everything() {
  Builder builder("app", "1.0.0");
  builder.add_graph(small_graph());
  builder.add_wasm({"flow", Payload::copy("wasm"), Payload::copy("machine code")});
  builder.add_provider({"text", Payload::copy("elf"), {{"libz.so.1", Payload::copy("zlib")}}});
  builder.add_asset("é \"quoted\"", Payload::copy("asset"));
  builder.add_asset("empty", {});
  builder.add_entrypoint({"app", Entrypoint::Kind::Native, "text", "forward"});
  builder.set_default_entrypoint("app");
  return builder;
}

class Artifact : public ::testing::Test {
 protected:
  struct Parts {
    Header header;
    std::vector<SectionEntry> table;
    std::vector<std::string> payloads;
  };

  [[nodiscard]] std::string bytes() const { return std::string(MappedFile(path).text()); }

  void put_byte(std::size_t offset, int value) const {
    std::fstream(path, std::ios::in | std::ios::out)
        .seekp(static_cast<std::streamoff>(offset))
        .put(static_cast<char>(value));
  }

  [[nodiscard]] Parts parts() const {
    const std::string file = bytes();
    Parts all;
    std::memcpy(&all.header, file.data(), sizeof(Header));
    all.table.resize(all.header.section_count);
    std::memcpy(all.table.data(), &file[sizeof(Header)], all.table.size() * sizeof(SectionEntry));
    for (const auto& entry : all.table)
      all.payloads.push_back(file.substr(entry.offset, entry.size));
    return all;
  }

  /// Writes what another version might: `everything()` after `change`, with the right hashes.
  void forge(const std::function<void(Parts&)>& change) const {
    everything().write(path);
    rewrite(change);
  }

  /// Likewise, from the file as it is. A section starts no earlier than `change` leaves it.
  void rewrite(const std::function<void(Parts&)>& change) const {
    Parts all = parts();
    change(all);
    std::string file(sizeof(Header) + all.table.size() * sizeof(SectionEntry), '\0');
    for (std::size_t i = 0; i < all.table.size(); ++i) {
      file.resize(std::max(round_up(file.size(), kPayloadAlignment), all.table[i].offset));
      Hasher hasher;
      hasher.add(raw_bytes<char>(all.payloads[i]));
      all.table[i].offset = file.size();
      all.table[i].size = all.payloads[i].size();
      all.table[i].hash = hasher.finish();
      file += all.payloads[i];
    }
    all.header.section_count = all.table.size();
    all.header.file_size = file.size();
    all.header.hash = table_hash(all.header, all.table);
    std::memcpy(file.data(), &all.header, sizeof(Header));
    std::memcpy(&file[sizeof(Header)], all.table.data(), all.table.size() * sizeof(SectionEntry));
    write_file(path, file);
  }

  void forge_metadata(const std::string& old_text, const std::string& new_text) const {
    forge([&](Parts& all) {
      all.payloads[0].replace(all.payloads[0].find(old_text), old_text.size(), new_text);
    });
  }

  Testing::TemporaryFolder folder;
  std::string path = folder / "app.mln";
  std::function<File()> open = [this] { return File::open(path); };
};

}  // namespace Mln::Package
