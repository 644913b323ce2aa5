#include <filesystem>
#include <random>

#include "artifact/fixture.hpp"

namespace Mln::Package {
namespace {

using ::testing::ElementsAre;
using ::testing::Pair;
using Testing::Raises;

TEST_F(Artifact, ReadsBackWhatWasWritten) {
  everything().write(path);
  const Contents contents = open().contents();
  EXPECT_EQ(contents.version, "1.0.0");
  EXPECT_EQ(contents.requirements.platform, host_platform());
  EXPECT_EQ(contents.default_entrypoint, "app");
  EXPECT_EQ(contents.entrypoints.at(0).kind, Entrypoint::Kind::Native);
  EXPECT_EQ(text_of(contents.wasm.at(0).precompiled), "machine code");
  EXPECT_EQ(text_of(contents.providers.at(0).bundled.at(0).contents), "zlib");
  EXPECT_EQ(contents.assets.at(0).name, "é \"quoted\"");
  EXPECT_EQ(text_of(contents.assets.at(1).contents), "");

  const Graph& graph = contents.graphs.at(0);
  const Signature& signature = graph.signatures.at(0);
  EXPECT_THAT(signature.inputs.at(0).shape, ElementsAre(-1, 2));
  EXPECT_EQ(signature.results.at(0).dtype, DType::Float16);
  EXPECT_TRUE(signature.inputs.at(1).by_value);
  EXPECT_THAT(signature.aliases, ElementsAre(Pair(0, 0)));
  const Parameter& parameter = graph.parameters.at(0);
  EXPECT_EQ(text_of(graph.weights.slice(parameter.offset, parameter.bytes)), "bbbb");
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(graph.weights.bytes().data()) % 4096, 0);
}

// If this fails, the format has changed: files of the released one must still be read.
TEST_F(Artifact, HasTheReleasedLayout) {
  Builder builder("a");
  builder.add_asset("b", Payload::copy("abc"));
  builder.write(path);
  const Parts all = parts();
  EXPECT_EQ(bytes().substr(0, 16), std::string("\x89MLN\r\n\x1a\n\1\0\0\0\2\0\0\0", 16));
  EXPECT_EQ(bytes().substr(8192), "abc");
  EXPECT_EQ(all.payloads[0],
            R"({"assets":[{"contents":1,"name":"b"}],"default_entrypoint":"","drivers":[],)"
            R"("entrypoints":[],"graphs":[],"hooks":[],"name":"a","providers":[],"requirements":)"
            R"({"driver_abi":0,"native_abi":1,"platform":"","runtime_abi":1},"version":"",)"
            R"("wasm":[]})");
  // The start of Python's hashlib.blake2b(b"abc", digest_size=32).
  EXPECT_THAT(std::span(all.table[1].hash).first(4), ElementsAre(0xbd, 0xdd, 0x81, 0x3c));
}

TEST_F(Artifact, IsTheSameFromFilesAsFromMemory) {
  std::string large(5 << 20, 'x');
  large.back() = 'y';
  write_file(folder / "large", large);
  std::vector<std::string> written;
  for (const Payload& payload : {Payload::file(folder / "large"), Payload::copy(large)}) {
    Builder builder = everything();
    builder.add_asset("large", payload);
    builder.write(path);
    written.push_back(bytes());
  }
  EXPECT_TRUE(written[0] == written[1]);
  EXPECT_TRUE(text_of(open().contents().assets.back().contents) == large);
}

TEST_F(Artifact, RefusesEveryTruncation) {
  Builder builder("a");
  builder.add_asset("b", Payload::copy("abc"));
  builder.write(path);
  for (std::size_t size = bytes().size(); size-- > 0;) {
    std::filesystem::resize_file(path, size);
    ASSERT_THAT(open, Raises("E3602", path)) << size;
  }
}

TEST_F(Artifact, RefusesAChangeToAnyByteButTheWeights) {
  everything().write(path);
  const std::string original = bytes();
  const Parts all = parts();
  ASSERT_EQ(all.table.back().type, SectionType::Weights);
  for (std::size_t offset = 0; offset < all.table.back().offset; ++offset) {
    const bool is_padding = offset >= 4096 && original[offset] == 0;
    if (is_padding && offset % 256 != 255) continue;
    put_byte(offset, original[offset] ^ 1);
    ASSERT_THAT(open, ::testing::Throws<Diagnostic>()) << offset;
    put_byte(offset, original[offset]);
  }
  put_byte(original.size() - 1, '!');
  EXPECT_EQ(open().size(), original.size());
  put_byte(original.size(), 0);
  EXPECT_THAT(open, Raises("E3603", "follow its end"));
}

TEST_F(Artifact, RefusesOtherFiles) {
  EXPECT_THAT(open, Raises("E606", path));
  write_file(path, "version https://git-lfs.github.com/spec/v1\n");
  EXPECT_THAT(open, Raises("E3601", path));
  EXPECT_THAT([&] { return File::open(folder.path()); }, Raises("E606"));
}

TEST_F(Artifact, SaysToUpgradeForWhatIsNewer) {
  forge([](Parts& all) { all.header.version = 2; });
  EXPECT_THAT(open, Raises("E3604", "upgrade"));
  forge_metadata(R"("runtime_abi":1)", R"("runtime_abi":2)");
  EXPECT_THAT(open, Raises("E3604", "version 2 of the runtime ABI"));
}

TEST_F(Artifact, SkipsOnlyTheUnknownThingsThatAreOptional) {
  const auto add_section = [&](std::uint32_t flags) {
    forge([&](Parts& all) {
      all.table.push_back({.type = SectionType{99}, .flags = flags});
      all.payloads.emplace_back("from the future");
    });
  };
  add_section(0);
  EXPECT_THAT(open, Raises("E3604", "type 99"));
  add_section(kOptionalSection);
  EXPECT_EQ(open().sections().back().type, "unknown");
  forge_metadata("{", R"({"future":[1],)");
  EXPECT_EQ(open().contents().name, "app");
}

TEST_F(Artifact, OpensAFileFromBeforeExternalDrivers) {
  forge_metadata(R"("drivers":[],)", "");
  EXPECT_TRUE(File::open(path).contents().drivers.empty());
}

TEST_F(Artifact, RefusesMetadataThatLeadsNowhere) {
  for (const auto& [old_text, new_text] : std::vector<std::pair<std::string, std::string>>{
           {R"("code":1)", R"("code":99)"},
           {R"("code":1)", R"("code":7)"},  // the weights, which are not hashed
           {R"("code":1)", R"("code":-1)"},
           {R"("offset":64)", R"("offset":18446744073709551552)"},
           {R"("input":0)", R"("input":5)"},
           {R"("f16")", R"("f17")"},
           {R"("module":"text")", R"("module":"gone")"},
           {R"("wasm":[)", R"("wasm":[3,)"},
           {"{", std::string(100'000, '[')}}) {
    forge_metadata(old_text, new_text);
    EXPECT_THAT(open, Raises("E3603")) << new_text.substr(0, 40);
  }
}

TEST_F(Artifact, LimitsAGraphsNameWhichEachOfItsSectionsRepeats) {
  Graph graph = small_graph();
  graph.name = std::string(1025, 'n');
  Builder builder("app");
  builder.add_graph(graph);
  EXPECT_THAT([&] { builder.write(path); }, Raises("E3610", "limit of 1024"));

  forge_metadata(R"("name":"net")", R"("name":")" + graph.name + '"');
  EXPECT_THAT(open, Raises("E3603", "limit of 1024"));
  forge_metadata(R"("name":"net")", R"("name":")" + graph.name.substr(1) + '"');
  EXPECT_EQ(open().contents().graphs[0].name.size(), 1024);
}

TEST_F(Artifact, OpensOrRefusesScrambledMetadata) {
  std::mt19937 random(7);
  int refused = 0;
  for (int round = 0; round < 200; ++round) {
    forge([&](Parts& all) {
      std::string& text = all.payloads[0];
      text[random() % text.size()] = text[random() % text.size()];
    });
    try {
      open();
    } catch (const Diagnostic&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

TEST_F(Artifact, KeepsTheOldFileWhenThePartsDisagree) {
  everything().write(path);
  const std::string before = bytes();
  const auto write_with = [&](const std::function<void(Builder&)>& change) {
    return [&, change] {
      Builder builder = everything();
      change(builder);
      builder.write(path);
    };
  };
  EXPECT_THAT(write_with([](Builder& b) { b.add_asset("empty", {}); }),
              Raises("E3610", "two assets are named `empty`"));
  EXPECT_THAT(write_with([](Builder& b) { b.add_asset("\xff", {}); }), Raises("E3610", "UTF-8"));
  EXPECT_THAT(write_with([](Builder& b) { b.set_default_entrypoint("x"); }),
              Raises("E3610", "`x`"));
  EXPECT_TRUE(bytes() == before);
}

}  // namespace
}  // namespace Mln::Package
