#include "synps/toolchain.hpp"

#include <unistd.h>

#include <cstdlib>
#include <optional>
#include <sstream>

#include "base/process.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;

constexpr int kOldestClang = 19;
constexpr int kNewestNamedClang = 30;

void append(Arguments& command, const Arguments& more) {
  command.insert(command.end(), more.begin(), more.end());
}

std::optional<fs::path> find_program(const std::string& name) {
  const char* search_path = std::getenv("PATH");
  std::istringstream folders(search_path != nullptr ? search_path : "");
  for (std::string folder; std::getline(folders, folder, ':');) {
    const fs::path program = fs::path(folder) / name;
    if (::access(program.c_str(), X_OK) == 0) return fs::absolute(program);
  }
  return std::nullopt;
}

std::string answer_of(const Arguments& command) {
  const Mln::ProcessResult result = Mln::run_process({command});
  return result.output.substr(0, result.output.find('\n'));
}

/// The oldest that will do: the SDK's libraries were built and tested with it.
fs::path find_clang() {
  for (int version = kOldestClang; version <= kNewestNamedClang; ++version) {
    if (auto program = find_program(message("clang++-{}", version))) return *program;
  }
  const std::optional<fs::path> program = find_program("clang++");
  if (program && std::atoi(answer_of({*program, "-dumpversion"}).c_str()) >= kOldestClang) {
    return *program;
  }
  Mln::raise(diagnostic(kNoCompiler, kOldestClang)
                 .with_help("on Debian, install the packages `clang-19` and `lld-19`"));
}

// The CMakeLists.txt of src/sdk/guest and of src/sdk/provider give the reasons for these flags.

Arguments compile_flags(Domain domain) {
  if (domain == Domain::Graph) return {"-fPIC"};
  if (domain == Domain::Native) {
    return {"-fPIC", "-fvisibility=hidden", "-fvisibility-inlines-hidden"};
  }
  return {"--target=wasm32-wasi", "-fno-exceptions", "-msimd128", "-mbulk-memory",
          "-mnontrapping-fptoint"};
}

Arguments link_flags(Domain domain) {
  if (domain == Domain::Graph) return {"-shared", "-fuse-ld=lld", "-Wl,-z,defs"};
  if (domain == Domain::Native) return {"-shared", "-fuse-ld=lld", "-Wl,-z,defs", "-Wl,-Bsymbolic"};
  return {"--target=wasm32-wasi", "-fno-exceptions",           "-mexec-model=reactor",
          "-Wl,--stack-first",    "-Wl,-z,stack-size=1048576", "-Wl,--strip-debug"};
}

Arguments optimization_flags(Domain domain, bool release) {
  // A graph plugin runs once, for far less time than optimizing it would take.
  if (domain == Domain::Graph) return {"-O0"};
  if (release) return {"-O2", "-DNDEBUG"};
  return domain == Domain::Native ? Arguments{"-O1", "-gline-tables-only"} : Arguments{"-O1"};
}

}  // namespace

Toolchain::Toolchain(const Installation& installation, const Project& project, bool release)
    : installation_(installation), project_(project), release_(release), compiler_(find_clang()) {}

Arguments Toolchain::compile(const Target& target, const fs::path& source, const fs::path& object,
                             const fs::path& depfile) const {
  Arguments command{compiler_};
  append(command, target.sources.at(source) == Language::C ? Arguments{"-xc", "-std=c17"}
                                                           : Arguments{"-std=c++23"});
  append(command, compile_flags(target.facet->domain));
  append(command, optimization_flags(target.facet->domain, release_));

  command.emplace_back("-ffile-compilation-dir=.");
  const auto hide_location = [&](const fs::path& folder, const std::string& name) {
    const std::string spelled = project_.spell(folder);
    // The option ends the folder at its first `=`.
    if (spelled.find('=') != std::string::npos) return;
    command.push_back(message("-ffile-prefix-map={}/={}/", spelled, name));
  };
  hide_location(installation_.sdk, "sdk");
  for (const Package& package : project_.packages()) {
    if (&package != &project_.root()) hide_location(package.manifest.folder, package.manifest.name);
  }

  for (const fs::path& folder : target.settings.includes) {
    append(command, {"-I", project_.spell(folder)});
  }
  append(command, {"-isystem", project_.spell(installation_.sdk / "include")});
  for (const std::string& definition : target.settings.defines) {
    command.push_back("-D" + definition);
  }
  append(command, {"-MD", "-MT", "object", "-MF", project_.spell(depfile), "-c",
                   project_.spell(source), "-o", project_.spell(object)});
  return command;
}

fs::path Toolchain::sdk_library(Domain domain) const {
  fs::path library = installation_.libraries / "libmln_sdk.so";
  if (domain == Domain::Orchestration)
    library = installation_.sdk / "lib/wasm32-wasi/libmln_sdk_guest.a";
  if (domain == Domain::Native) library = installation_.sdk / "lib/libmln_sdk_provider.a";
  if (!fs::exists(library)) {
    Mln::raise(diagnostic(kToolchainUnavailable, library)
                   .with_help("build or install all of PLeX, and check MLN_ROOT if it is set"));
  }
  return library;
}

Arguments Toolchain::link(const Target& target, const std::vector<fs::path>& objects,
                          const fs::path& output) const {
  const Domain domain = target.facet->domain;
  Arguments command{compiler_};
  append(command, link_flags(domain));
  if (release_ && domain == Domain::Native) command.emplace_back("-Wl,--strip-debug");
  for (const fs::path& object : objects) command.push_back(project_.spell(object));
  command.push_back(project_.spell(sdk_library(domain)));
  for (const fs::path& folder : target.settings.library_directories) {
    append(command, {"-L", project_.spell(folder)});
  }
  for (const std::string& library : target.settings.libraries) command.push_back("-l" + library);
  append(command, {"-o", project_.spell(output)});
  return command;
}

fs::path Toolchain::find_bundled(const Target& target, const Placed<fs::path>& name) const {
  if (name.value.is_absolute()) return name.value;
  for (const fs::path& folder : target.settings.library_directories) {
    if (fs::exists(folder / name.value)) return folder / name.value;
  }
  // Clang prints the name unchanged if it finds nothing.
  fs::path found = answer_of({compiler_, "-print-file-name=" + name.value.string()});
  if (!found.is_absolute()) {
    name.place.fail(diagnostic(kAbsentPath, name.value),
                    "install the library, or give its path, or add to `library_directories`");
  }
  return found;
}

}  // namespace Synps
