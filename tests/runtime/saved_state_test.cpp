// Saving and restoring a Session's states.

#include <sys/stat.h>

#include <filesystem>

#include "artifact/hash.hpp"
#include "runtime/app_fixture.hpp"

namespace Testing {
namespace {

using Mln::Buffer;
using Mln::Package::Contents;
using ::testing::ElementsAre;

void rename_entrypoints(Contents& contents) {
  for (auto& entrypoint : contents.entrypoints) entrypoint.name += "2";
  contents.default_entrypoint.clear();
}

TEST_F(App, AnotherRuntimeGoesOnFromAFile) {
  ask("wasm.count");
  session.state("table", Buffer(24, {3, 2})).data().write_byte(23, 7);
  session.state("nothing", 0);
  session.save_state(folder / "state");

  Session other = Mln::Runtime().session();
  other.load(APP_PATH);
  other.restore_state(folder / "state");
  EXPECT_EQ(Testing::ask(other, "wasm.count"), "2");
  EXPECT_THAT(other.state("table", 24).data().shape(), ElementsAre(3, 2));
  EXPECT_EQ(other.state("table", 24).data().byte_at(23), 7);
  EXPECT_THAT([&] { other.state("nothing", 1); }, Raises("E3092"));
}

TEST_F(App, RestoringUndoesAllThatCameAfter) {
  auto kept = session.state("kept", 1 << 20);
  kept.data().write_byte(5000, 1);
  const Buffer saved = session.save_state();
  EXPECT_LT(saved.size(), 8192);

  kept.data().write_byte(5000, 2);
  kept.data().write_byte(900'000, 2);
  ask("wasm.count");
  ask("wasm.count_in_memory");
  session.restore_state(saved);
  EXPECT_EQ(value_of(session.save_state()), value_of(saved));
  EXPECT_EQ(kept.data().byte_at(5000), 1);
  EXPECT_EQ(kept.data().byte_at(900'000), 0);
  EXPECT_EQ(ask("wasm.count"), "1");
  EXPECT_EQ(ask("wasm.count_in_memory"), "1");
}

TEST_F(App, RestoringReplacesAStateOfAnotherSize) {
  session.state("text", Buffer("four"));
  Session other = runtime.session();
  other.load(APP_PATH);
  other.state("text", Buffer("eleven long"));
  other.restore_state(session.save_state());
  EXPECT_EQ(value_of(other.state("text", 4).data()), "four");
}

TEST_F(App, StatesReturnToTheirArtifactsInAnyOrderOfLoading) {
  const std::string second = repack(rename_entrypoints);
  session.load(second);
  ask("wasm.count");
  ask("wasm.count");
  ask("wasm.count2");

  Session other = runtime.session();
  other.load(second);
  EXPECT_THAT([&] { other.restore_state(session.save_state()); }, Raises("E3095", "`load`"));
  other.load(APP_PATH);
  other.restore_state(session.save_state());
  EXPECT_EQ(Testing::ask(other, "wasm.count"), "3");
  EXPECT_EQ(Testing::ask(other, "wasm.count2"), "2");
}

TEST_F(App, AStateIsRefusedByAnotherBuild) {
  session.save_state(folder / "state");
  Session other = runtime.session();
  other.load(repack([](Contents& all) { all.assets[0].contents = {}; }));
  EXPECT_THAT([&] { other.restore_state(folder / "state"); }, Raises("E3095", folder / "state"));
}

TEST_F(App, EveryCutOrChangedByteIsRefusedAndNothingIsLost) {
  ask("wasm.count");
  const std::string saved = value_of(session.save_state());
  ask("wasm.count");
  for (std::size_t i = 0; i < saved.size(); ++i) {
    std::string changed = saved;
    changed[i] = static_cast<char>(changed[i] ^ 0x40);
    const bool in_version = i >= 8 && i < 12;
    EXPECT_THAT([&] { session.restore_state(Buffer(changed)); },
                Raises(in_version ? "E3094" : "E3093"));
    EXPECT_THAT([&] { session.restore_state(Buffer(saved.substr(0, i))); }, Raises("E3093"));
  }
  EXPECT_THAT([&] { session.restore_state(APP_PATH); }, Raises("E3093", "not a saved state"));
  EXPECT_THAT([&] { session.restore_state(folder / "absent"); }, Raises("E606"));
  EXPECT_EQ(ask("wasm.count"), "3");
}

TEST_F(App, AnImpossibleShapeUnderARightHashIsDamage) {
  session.state("table", Buffer(1, {0x7171'7171'7171'7171}));
  std::string saved = value_of(session.save_state());
  saved[saved.find("qqqqqqqq") + 7] = '\xff';
  saved.resize(saved.size() - sizeof(Mln::Package::Hash));
  Mln::Package::Hasher hasher;
  hasher.add({reinterpret_cast<const std::uint8_t*>(saved.data()), saved.size()});
  for (const std::uint8_t byte : hasher.finish()) saved += static_cast<char>(byte);
  EXPECT_THAT([&] { session.restore_state(Buffer(saved)); }, Raises("E3093"));
}

TEST_F(App, SavingKeepsAFilesPermissionsAndReplacesNoPipe) {
  using std::filesystem::perms;
  session.save_state(folder / "state");
  for (const perms mode : {perms{0600}, perms{0666}}) {
    std::filesystem::permissions(folder / "state", mode);
    session.save_state(folder / "state");
    EXPECT_EQ(std::filesystem::status(folder / "state").permissions(), mode);
  }
  ASSERT_EQ(::mkfifo((folder / "pipe").c_str(), 0600), 0);
  EXPECT_THAT([&] { session.save_state(folder / "pipe"); }, Raises("E607", "not a regular file"));
  EXPECT_TRUE(std::filesystem::is_fifo(folder / "pipe"));
}

TEST_F(App, OnlyTheHostSavesAndOnlyBetweenCalls) {
  EXPECT_THAT([&] { ask("wasm.misbehave", "save"); }, Raises("E3057"));
  session.invoke(Buffer(), [&](Bytes) {
    EXPECT_THAT([&] { session.save_state(folder / "state"); }, Raises("E3055"));
  });
  EXPECT_THAT([&] { session.save_state(folder / "absent/state"); }, Raises("E607"));
  EXPECT_FALSE(std::filesystem::exists(folder / "state"));
}

}  // namespace
}  // namespace Testing
