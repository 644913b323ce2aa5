// fault_host <c|c++> <kind> <once|lasting|fatal> <first> <stride>
//
// Runs the steps again and again, each time with a later call failing, until none is left to fail.
// For each run it prints the call's number, and then the step that failed or `-`.
//
//   once     one call fails, and the host tries the step again
//   lasting  all calls fail from there on until a step has, and the host tries it again
//   fatal    all calls fail from there on, and the host closes the Runtime at the first failure

#include <malloc.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <map>
#include <new>
#include <optional>
#include <string>

#include "faults/host/faults.hpp"
#include "faults/host/holdings.hpp"
#include "faults/host/steps.hpp"

namespace Faults {
namespace {

enum class Mode { Once, Lasting, Fatal };

struct Sweep {
  std::unique_ptr<Client> (*make_client)();
  Kind kind;
  Mode mode;
};

constexpr unsigned kSecondsUntilHung = 120;

std::optional<Refusal> attempt(const Step& step, Client& client) {
  try {
    step.run(client);
    return std::nullopt;
  } catch (const Refusal& refusal) {
    return refusal;
  } catch (const std::bad_alloc& failure) {
    return Refusal(true, "C++", failure.what());
  }
}

bool names_the_cause(const Refusal& refusal, Kind kind) {
  switch (kind) {
    case Kind::Memory:
      // A kernel, which is what an external driver's function is, can report only a text.
      return refusal.is_out_of_memory || refusal.mentions("failed: out of memory");
    case Kind::System:
      return refusal.mentions("Input/output error");
    case Kind::Descriptors:
      return refusal.mentions("Too many open files");
    case Kind::AddressSpace:
      return true;  // The loader and Wasmtime have many words for it.
    default:
      return false;
  }
}

/// Returns the step that failed, `-` if none did, or null if no call was left to fail.
const char* run(const Sweep& sweep, const std::vector<Step>& all, std::int64_t index) {
  std::unique_ptr<Client> client = sweep.make_client();
  const char* failed = "-";
  arm(sweep.kind, index, sweep.mode != Mode::Once);
  for (const Step& step : all) {
    offer_limits();
    const std::optional<Refusal> refusal = attempt(step, *client);
    if (!refusal) continue;
    failed = step.name;
    if (!has_struck() || !names_the_cause(*refusal, sweep.kind)) {
      fail_test(step.name, refusal->text.data());
    }
    if (sweep.mode == Mode::Fatal) break;
    disarm();
    if (const auto again = attempt(step, *client)) fail_test("no recovery", again->text.data());
  }
  const bool was_reached = has_struck();
  arm(sweep.kind, 0, /*lasts=*/true);
  client.reset();
  disarm();
  return was_reached ? failed : nullptr;
}

/// Wasmtime aborts if `malloc` fails, so that must have all that it needs before the limit is set.
void grow_the_heap() {
  constexpr int kRoom = 256 << 20;
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TOP_PAD, kRoom);
  mallopt(M_TRIM_THRESHOLD, 2 * kRoom);
}

void run_all(const Sweep& sweep, std::int64_t first, std::int64_t stride) {
  if (sweep.kind == Kind::AddressSpace) grow_the_heap();
  std::filesystem::create_directory("saved");
  const std::vector<Step> all = steps();
  // Libraries keep some of what they make on first use.
  run({sweep.make_client, Kind::None, Mode::Once}, all, INT64_MAX);
  const Holdings before = Holdings::now();
  for (std::int64_t index = first;; index += stride) {
    std::printf("%s ", std::to_string(index).c_str());
    alarm(kSecondsUntilHung);
    const char* failed = run(sweep, all, index);
    std::puts(failed != nullptr ? failed : "end");
    std::filesystem::remove_all("captures");
    if (const Holdings after = Holdings::now(); after != before) {
      fail_test("a leak", before.text() + " became " + after.text());
    }
    if (failed == nullptr) return;
  }
}

}  // namespace
}  // namespace Faults

int main(int argc, char** argv) {
  using namespace Faults;
  if (argc != 6) return 2;
  const std::map<std::string, Kind> kinds{{"memory", Kind::Memory},
                                          {"system", Kind::System},
                                          {"interruption", Kind::Interruption},
                                          {"descriptors", Kind::Descriptors},
                                          {"address-space", Kind::AddressSpace}};
  const std::map<std::string, Mode> modes{
      {"once", Mode::Once}, {"lasting", Mode::Lasting}, {"fatal", Mode::Fatal}};
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  run_all(
      {std::string(argv[1]) == "c" ? c_client : cpp_client, kinds.at(argv[2]), modes.at(argv[3])},
      std::stoll(argv[4]), std::stoll(argv[5]));
}
