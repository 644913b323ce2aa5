#include <gtest/gtest.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "base/atomic_file.hpp"
#include "base/checked.hpp"
#include "base/cpu_level.hpp"
#include "base/json.hpp"
#include "base/mapped_file.hpp"
#include "base/process.hpp"
#include "support/diagnostics.hpp"
#include "support/temporary_folder.hpp"

namespace Mln {
namespace {

using Testing::Raises;
using Shape = std::vector<std::int64_t>;

TEST(Message, FillsInEachKindOfArgument) {
  EXPECT_EQ(message("{} {} {} {} {} {{}}", "a{}", -3, 0.5, Shape{-1, 3}, DType::BFloat16),
            "a{} -3 0.5 [?, 3] bf16 {}");
}

TEST(Diagnostic, ReportsCausePlaceAndFix) {
  const auto failure = diagnostic(Error{3141, "no `{}`"}, "x").with_location("a").with_help("b");
  EXPECT_EQ(failure.code(), "E3141");
  EXPECT_STREQ(failure.what(), "error[E3141]: no `x`\n --> a\nhelp: b");
}

TEST(Diagnostic, HandlersSeeWarningsInnermostFirst) {
  const auto answer = [](const Diagnostic&, void* action) {
    return *static_cast<DiagnosticAction*>(action);
  };
  const auto give_warning = [] { warn(Error{7, "careful"}); };
  EXPECT_NO_THROW(give_warning());
  auto outer_action = DiagnosticAction::PromoteToError;
  auto inner_action = DiagnosticAction::Ignore;
  const ScopedDiagnosticHandler outer(answer, &outer_action);
  const ScopedDiagnosticHandler inner(answer, &inner_action);
  EXPECT_NO_THROW(give_warning());
  inner_action = DiagnosticAction::Continue;
  EXPECT_THAT(give_warning, Raises("E7", "careful"));
}

TEST(Checked, RefusesSizesThatOverflow) {
  EXPECT_EQ(byte_size(Shape{3, 5}, DType::Int4), 8U);
  EXPECT_FALSE(byte_size(Shape{1LL << 40, 1LL << 40}, DType::Int8));
  EXPECT_FALSE(byte_size(Shape{-1}, DType::Int8));
  EXPECT_FALSE(in_bounds(8, UINT64_MAX, 16));
  EXPECT_TRUE(in_bounds(16, 0, 16));
}

TEST(AtomicFile, KeepsTheOldFileUntilCommitted) {
  const Testing::TemporaryFolder folder;
  write_file(folder / "a", "old");
  const MappedFile old(folder / "a");
  AtomicFile(folder / "a").write(1, old.bytes());
  EXPECT_EQ(MappedFile(folder / "a").text(), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);

  write_file(folder / "a", "");
  EXPECT_EQ(MappedFile(folder / "a").text(), "");
  EXPECT_EQ(old.text(), "old");
}

TEST(MappedFile, NamesWhatItCannotRead) {
  const Testing::TemporaryFolder folder;
  EXPECT_THAT([&] { MappedFile{folder / "absent"}; }, Raises("E606", "absent"));
  EXPECT_THAT([&] { MappedFile{folder.path()}; }, Raises("E606", "not a regular file"));
}

TEST(Process, PassesArgumentsAsTheyAre) {
  std::vector<std::string> lines;
  const auto result = run_process({.arguments = {"printf", "%s\n%s", "a b; $HOME", "*"},
                                   .on_line = [&](auto line) { lines.emplace_back(line); }});
  EXPECT_TRUE(result.succeeded());
  EXPECT_THAT(lines, testing::ElementsAre("a b; $HOME", "*"));
}

TEST(Process, ReportsHowItEnded) {
  EXPECT_EQ(run_process({{"false"}}).ending(), "exited with status 1");
  EXPECT_EQ(run_process({{"sh", "-c", "kill -KILL $$"}}).signal, SIGKILL);
  EXPECT_THAT([] { (void)run_process({{"no-such-program"}}); }, Raises("E605", "no-such-program"));
}

TEST(Json, RefusesBadTextAndDeepNesting) {
  const auto nested = [](int depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  EXPECT_TRUE(parse_json(nested(128), "a.json").is_array());
  EXPECT_THAT([&] { (void)parse_json(nested(129), "a.json"); }, Raises("E608", "128"));
  EXPECT_THAT([] { (void)parse_json("{\n,", "a.json"); }, Raises("E608", "line 2"));
}

TEST(CpuLevel, TheBaselineAlwaysRunsAndAForeignLevelNever) {
  EXPECT_FALSE(missing_cpu_feature(cpu_levels().front()));
  EXPECT_FALSE(missing_cpu_feature(best_cpu_level()));
  EXPECT_EQ(missing_cpu_feature("z80"), "z80");
}

}  // namespace
}  // namespace Mln
