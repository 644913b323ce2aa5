#include <cstdlib>
#include <filesystem>

#include "configuration/fixture.hpp"
#include "runtime/configuration.hpp"

namespace Testing {
namespace {

using Mln::Configuration;
using ::testing::ElementsAre;
using ::testing::Field;

class File : public Configured {
 protected:
  ~File() override {
    ::unsetenv("MLN_PROFILE_OUTPUT");
    ::unsetenv("MLN_PROFILE_DEVICE_TIMING");
    std::filesystem::current_path(start_);
  }

  Configuration read(const std::string& text) { return Mln::read_configuration(file(text)); }

  std::string capture(const std::string& text) {
    const auto profile = read(text).profile;
    return profile ? profile->output + (profile->device_timing ? " timed" : "") : "none";
  }

 private:
  std::filesystem::path start_ = std::filesystem::current_path();
};

TEST_F(File, HasDefaults) {
  const Configuration configuration = read("");
  EXPECT_EQ(configuration.scheduler, Mln::SchedulerKind::Static);
  EXPECT_EQ(configuration.variants, 16U);
  EXPECT_FALSE(configuration.memory || configuration.profile);
  EXPECT_TRUE(configuration.backends.empty());
}

TEST_F(File, SetsEveryKeyHoweverAnEditorSavedIt) {
  const Configuration configuration = read(
      "\xEF\xBB\xBF# Größe\r\n[runtime]\r\n\tscheduler = 'adaptive'  \r\nvariants = 3\r\n"
      "memory = '8GiB'\r\nwasm_memory = '1.5 MiB'\r\n\r\n[backend.z]\r\ndevice = 'cuda'\r\n"
      "ordinal = 1\r\n[backend.local]\r\nthreads = 5\r\n[backend.npu]\r\nits_own = true");
  EXPECT_EQ(configuration.scheduler, Mln::SchedulerKind::Adaptive);
  EXPECT_EQ(configuration.variants, 3U);
  EXPECT_EQ(configuration.memory, 8'589'934'592U);
  EXPECT_EQ(configuration.wasm_memory, 1'572'864U);
  EXPECT_EQ(configuration.threads, 5U);
  const auto uri = [](const char* text) { return Field(&Mln::BackendSettings::uri, text); };
  EXPECT_THAT(configuration.backends,
              ElementsAre(uri("cuda://1"), uri("local-task://"), uri("npu://0")));
  EXPECT_EQ(read("runtime.memory = '7B'").memory, 7U);
  EXPECT_EQ(read("runtime.memory = '7KiB'").memory, 7168U);
}

TEST_F(File, SaysWhatToCapture) {
  EXPECT_EQ(capture("runtime.profiling = true"), "mln-{capture}.ireeprof");
  EXPECT_EQ(capture("runtime.profile.output = 'a'"), "a");
  EXPECT_EQ(capture("[runtime]\nprofiling = true\nprofile = {output = 'a', device_timing = true}"),
            "a timed");
  EXPECT_EQ(capture("[runtime]\nprofiling = false\nprofile.output = 'a'"), "none");
  EXPECT_EQ(capture("runtime.profile.device_timing = true"), "none");
}

TEST_F(File, GivesWayToTheEnvironment) {
  ::setenv("MLN_PROFILE_DEVICE_TIMING", "1", 1);
  EXPECT_EQ(capture(""), "none");
  EXPECT_EQ(capture("runtime.profile.output = 'a'"), "a timed");
  ::setenv("MLN_PROFILE_OUTPUT", "b", 1);
  EXPECT_EQ(capture("runtime.profiling = false"), "b timed");
  ::setenv("MLN_PROFILE_DEVICE_TIMING", "0", 1);
  EXPECT_EQ(capture("runtime.profile = {output = 'a', device_timing = true}"), "b");
  ::setenv("MLN_PROFILE_DEVICE_TIMING", "yes", 1);
  EXPECT_THAT([&] { read(""); }, Raises("E3232", "`MLN_PROFILE_DEVICE_TIMING` cannot be `yes`"));
}

TEST_F(File, IsThatOfTheWorkingDirectoryUnlessOneIsNamed) {
  std::filesystem::current_path(folder.path());
  EXPECT_NO_THROW(Mln::Runtime{});
  EXPECT_THAT([] { Mln::Runtime{"myelin.toml"}; }, Raises("E606", "myelin.toml"));
  file("wrong = 1");
  EXPECT_THAT([] { Mln::Runtime{}; }, Raises("E3231", "--> myelin.toml:1:1"));
  std::ofstream("other.toml") << "[runtime]";
  EXPECT_NO_THROW(Mln::Runtime{std::filesystem::path("other.toml")});
}

TEST_F(File, ShowsWhereAnUnknownKeyIsAndTheNearestOne) {
  const auto open = [&] { Mln::Runtime{file("[runtime]\nvariants = 2\n  schedular = 'static'")}; };
  EXPECT_THAT(open, Raises("E3231", "unknown key `runtime.schedular`"));
  EXPECT_THAT(open, Raises("E3231", "myelin.toml:3:3\n"));
  EXPECT_THAT(open, Raises("E3231", "did you mean `scheduler`?"));
}

TEST_F(File, RefusesWhatItCannotMean) {
  std::string dotted = "a";
  for (int i = 0; i < 100'000; ++i) dotted += ".a";
  std::string zeros;
  std::string tables;
  for (int i = 0; i < 1000; ++i) {
    zeros += "0,";
    tables += "k" + std::to_string(i) + "={},";
  }
  std::string backends;
  for (int i = 0; i < 257; ++i) backends += "[backend.b" + std::to_string(i) + "]\n";
  const struct {
    std::string text;
    const char* code;
    const char* words;
  } refusals[] = {
      {"[runtim]", "E3231", "`runtime`?"},
      {"[backends.local]", "E3231", "`backend`?"},
      {"runtime.profile.outptu = 'a'", "E3231", "`output`?"},
      {"backend.local.thread = 1", "E3231", "`threads`?"},
      {"runtime = 1", "E3232", "must be a table"},
      {"backend.local = true", "E3232", "must be a table"},
      {"runtime.scheduler = 'Latency'", "E3232", "`latency`?"},
      {"runtime.variants = 0", "E3232", "at least 1"},
      {"runtime.variants = '2'", "E3232", "must be an integer"},
      {"runtime.profiling = 1", "E3232", "must be a boolean"},
      {"runtime.profile.output = ''", "E3232", "empty"},
      {R"(runtime.profile.output = "a\u0000b")", "E3232", "NUL"},
      {"runtime.memory = 1024", "E3232", "with a unit"},
      {"runtime.memory = '8GB'", "E3232", "`GiB`"},
      {"runtime.memory = '1,5GiB'", "E3232", "with a unit"},
      {"runtime.memory = '0B'", "E3232", "positive"},
      {"runtime.memory = '-1MiB'", "E3232", "positive"},
      {"runtime.memory = 'nanB'", "E3232", "positive"},
      {"runtime.memory = '99999999999999GiB'", "E3232", "size"},
      {"runtime.wasm_memory = '5GiB'", "E3232", "at most 4GiB"},
      {"backend.local.threads = 0", "E3232", "at least 1"},
      {"backend.local.threads = 1025", "E3232", "at most 1024"},
      {"backend.cuda.threads = 2", "E3232", "only to `local`"},
      {"backend.vulkan.ordinal = 1", "E3232", "must be 0"},
      {"backend.cuda.ordinal = -1", "E3232", "negative"},
      {"[backend.'my gpu']", "E3232", "add the key `device`"},
      {"[backend.local]\n[backend.cpu]\ndevice = 'local'", "E3232", "as is `backend.local`"},
      {backends, "E3232", "256 backends"},
      {"[runtime", "E3230", "not valid TOML"},
      {"[=]", "E3230", "not valid TOML"},
      {"[[\n]]", "E3230", "not valid TOML"},
      {"[runtime]\n[runtime]", "E3230", "myelin.toml:2:"},
      {std::string("\xFF\xFE[\0r\0", 6), "E3230", "save the file as UTF-8"},
      {"a = " + std::string(65, '['), "E3230", "more than 64 deep"},
      {dotted + " = 1", "E3230", "more than 64 deep"},
      {std::string(1 << 19, 'a') + "=[" + zeros + "]", "E3230", "use shorter keys"},
      {std::string(1 << 19, 'a') + "={" + tables + "z=0}", "E3230", "use shorter keys"},
      {std::string((4 << 20) + 1, '\n'), "E3230", "the limit is 4194304"},
  };
  for (const auto& refusal : refusals) {
    EXPECT_THAT([&] { read(refusal.text); }, Raises(refusal.code, refusal.words))
        << refusal.text.substr(0, 80);
  }
}

TEST_F(File, LimitsWasmMemory) {
  const auto copy_into_wasm = [&](const std::string& text) {
    Mln::Runtime runtime(file(text));
    auto session = runtime.session();
    session.load(WASM_APP_PATH);
    std::size_t size = 0;
    session.invoke("wasm.child", Mln::Buffer(std::size_t{8} << 20),
                   [&](std::span<const std::uint8_t> bytes) { size = bytes.size(); });
    return size;
  };
  EXPECT_GE(copy_into_wasm(""), 8U << 20);
  EXPECT_THAT([&] { copy_into_wasm("runtime.wasm_memory = '8MiB'"); }, Raises("E3206"));
}

}  // namespace
}  // namespace Testing
