#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <latch>
#include <set>
#include <stdexcept>
#include <thread>

#include <mln/runtime/profile.hpp>

#include "runtime/app_fixture.hpp"
#include "runtime/graph/program.hpp"
#include "runtime/profile/graph_probe.hpp"

namespace Testing {
namespace {

using Kind = Mln::Profile::Kind;
using ::testing::ElementsAre;
using ::testing::Field;

using Profiles = App;

TEST_F(Profiles, HaveOnlyTheCallsBetweenStartAndStop) {
  ask("wasm.count");
  Mln::start_profile(session);
  ask("native.scale", std::string(12, '\0'));
  const Mln::Profile profile = Mln::stop_profile(session);

  const auto of = [](Kind kind) { return Field(&Mln::Profile::Span::kind, kind); };
  ASSERT_THAT(profile.spans, ElementsAre(of(Kind::Call), of(Kind::Provider), of(Kind::Graph),
                                         of(Kind::Recording), of(Kind::Callback)));
  std::int64_t total = 0;
  for (const auto& cost : profile.costs) total += cost.self_ns;
  EXPECT_EQ(total, profile.spans.front().duration_ns);

  ask("wasm.count");
  Mln::start_profile(session);
  EXPECT_TRUE(Mln::stop_profile(session).spans.empty());
}

TEST_F(Profiles, CountTheSpansThatTheyDrop) {
  Mln::start_profile(session, {.max_spans = 3});
  ask("wasm.tails", "abcd");
  const Mln::Profile profile = Mln::stop_profile(session);
  EXPECT_EQ(profile.spans.size(), 3U);
  EXPECT_EQ(profile.dropped_spans, 3U);
  EXPECT_EQ(std::ranges::find(profile.costs, Kind::Callback, &Mln::Profile::Cost::kind)->count, 4U);
}

TEST_F(Profiles, StartAndStopOnceAndBetweenCalls) {
  const auto stop = [&] { static_cast<void>(Mln::stop_profile(session)); };
  EXPECT_THAT(stop, Raises("E3252"));
  Mln::start_profile(session);
  EXPECT_THAT([&] { Mln::start_profile(session); }, Raises("E3252"));
  EXPECT_THAT([&] { session.invoke(Mln::Buffer("x"), [&](Bytes) { stop(); }); }, Raises("E3055"));
  EXPECT_EQ(Mln::stop_profile(session).spans.size(), 3U);
}

class Captures : public ::testing::Test {
 protected:
  Captures() {
    std::ofstream(folder / "myelin.toml")
        << "runtime.profile.output = '" << folder / "out/a.ireeprof" << "'\n";
  }

  static void call(Session& session, int times) {
    while (times-- > 0) session.invoke("scale.forward", Mln::Buffer(12));
  }

  std::set<std::uintmax_t> sizes() {
    std::set<std::uintmax_t> all;
    for (const auto& file : std::filesystem::directory_iterator(folder / "out")) {
      EXPECT_TRUE(all.insert(file.file_size()).second);
    }
    return all;
  }

  TemporaryFolder folder;
};

TEST_F(Captures, OfConcurrentSessionsAreSeparateFiles) {
  constexpr int kSessions = 4;
  Mln::Runtime runtime(folder / "myelin.toml");
  std::latch ready(kSessions);
  // ThreadSanitizer does not see Wasmtime unmap a memory, and would take its reuse for a race.
  std::latch all_have_run(kSessions);
  std::vector<std::jthread> threads;
  threads.reserve(kSessions);
  for (int calls = 1; calls <= kSessions; ++calls) {
    threads.emplace_back([&, calls] {
      Session session = runtime.session();
      ready.arrive_and_wait();
      session.load(APP_PATH);
      call(session, calls);
      all_have_run.arrive_and_wait();
    });
  }
  threads.clear();

  // Each file is longer than the one before by the events of one call.
  const std::set<std::uintmax_t> found = sizes();
  ASSERT_EQ(found.size(), kSessions);
  const std::uintmax_t first = *found.begin();
  const std::uintmax_t step = *std::next(found.begin()) - first;
  EXPECT_THAT(found, ElementsAre(first, first + step, first + 2 * step, first + 3 * step));
  EXPECT_TRUE(std::filesystem::exists(folder / "out/a.ireeprof"));
}

TEST_F(Captures, OfAForkedChildAreItsOwn) {
  Session session = Mln::Runtime(folder / "myelin.toml").session();
  session.load(APP_PATH, "local-sync");
  const std::uintmax_t before = *sizes().begin();
  const pid_t child = ::fork();
  if (child == 0) {
    call(session, 1);
    ::_exit(0);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_THAT(sizes(), ElementsAre(before, ::testing::Gt(before)));
}

/// Runs nothing, and offers a profiler only what it is told to.
class LimitedDevice final : public M::Device {
 public:
  explicit LimitedDevice(M::ProfileSupport support) : support_(support) {}

  M::ProfileSupport profile_support() const override { return support_; }
  const M::DeviceInfo& info() const override { unused(); }
  std::optional<std::int64_t> query(std::string_view, std::string_view) const override { unused(); }
  M::Buffer allocate(std::size_t, M::MemoryKind) override { unused(); }
  bool can_bind(const M::Buffer&) const override { unused(); }
  std::unique_ptr<M::Executable> load_executable(std::string_view, Bytes,
                                                 std::span<const std::uint32_t>,
                                                 std::span<const M::KernelPrimitive>) override {
    unused();
  }
  std::unique_ptr<M::CommandBuffer> create_command_buffer() override { unused(); }
  std::unique_ptr<M::Timeline> create_timeline() override { unused(); }
  std::unique_ptr<M::Queue> create_queue() override { unused(); }

 private:
  [[noreturn]] static void unused() { throw std::logic_error("the device was used"); }

  M::ProfileSupport support_;
};

TEST_F(Captures, AndProfilesRefuseWhatTheDeviceCannotSupply) {
  const auto file = Mln::Package::File::open(APP_PATH);
  const Mln::Package::Graph& graph = file.contents().graphs.front();
  const auto attach = [&](M::ProfileSupport support, const Mln::Recorder& recorder) {
    return [&, support] {
      const auto device = std::make_shared<LimitedDevice>(support);
      Mln::GraphProbe(graph.entrypoint)
          .add_part("limited://0", Mln::load_program(graph, graph.modules.front(), device, {}),
                    &recorder);
    };
  };
  constexpr M::ProfileSupport kUntimed{.executable_metadata = true};
  const Mln::Recorder plain(Mln::ProfileSettings{folder / "a"});
  const Mln::Recorder timed(Mln::ProfileSettings{folder / "a", true});
  Mln::Recorder traced(std::nullopt);
  traced.start_profile({.dispatches = true});

  EXPECT_THAT(attach({}, plain), Raises("E3250", "`limited://0` cannot supply executable"));
  EXPECT_THAT(attach(kUntimed, timed), Raises("E3250", "dispatch times"));
  EXPECT_THAT(attach(kUntimed, traced), Raises("E3250", "dispatch times"));
  EXPECT_FALSE(std::filesystem::exists(folder / "a"));

  attach(kUntimed, plain)();
  EXPECT_TRUE(std::filesystem::exists(folder / "a"));
}

}  // namespace
}  // namespace Testing
