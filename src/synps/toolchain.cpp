#include "synps/toolchain.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <sstream>
#include <utility>

#include "base/cpu_level.hpp"
#include "base/process.hpp"
#include "synps/manifest/source.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;

constexpr int kOldestClang = 19;
constexpr int kNewestNamedClang = 30;
constexpr std::array<std::string_view, 3> kArchitectures{"x86_64", "aarch64", kWasmArchitecture};
/// What `-fuse-ld` takes. Any other `linker` is a compiler driver.
constexpr std::array<std::string_view, 4> kLinkerNames{"bfd", "gold", "lld", "mold"};

bool is_program(const fs::path& file) {
  return ::access(file.c_str(), X_OK) == 0 && !fs::is_directory(file);
}

std::string answer_of(const Words& command, const fs::path& folder = {}) {
  const Mln::ProcessResult result = Mln::run_process({command, folder});
  // Warnings about the flags come first.
  std::string_view text = result.output;
  if (text.ends_with('\n')) text.remove_suffix(1);
  return result.succeeded() ? std::string(text.substr(text.rfind('\n') + 1)) : "";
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

fs::path require_program(const std::string& name, const Place& place, const std::string& help) {
  const std::optional<fs::path> program = find_program(name);
  if (!program) place.fail(diagnostic(kNoProgram, name), help);
  return *program;
}

fs::path named_program(const Value& value, const ToolchainTable& table) {
  const std::string name = expand(value);
  const std::string help = "install it, or give its path relative to this manifest";
  if (name.find('/') == std::string::npos) return require_program(name, value.place, help);
  fs::path program = path_in(table.folder, name);
  if (!is_program(program)) value.place.fail(diagnostic(kNoProgram, program), help);
  return program;
}

Words flags_of(const ToolchainTable& table) {
  Words flags;
  for (const Value& flag : table.flags) {
    // `${EXTRA:-}` is a flag only if it is set.
    if (std::string text = expand(flag); !text.empty()) flags.push_back(std::move(text));
  }
  return flags;
}

bool is_foreign(const Toolchain& toolchain) {
  return toolchain.architecture != kWasmArchitecture &&
         toolchain.architecture != Mln::host_architecture();
}

std::string cross_help(const Toolchain& toolchain) {
  std::string name = toolchain.architecture;
  std::ranges::replace(name, '_', '-');
  return message("on Debian, install the package `g++-{}-linux-gnu`", name);
}

void use_wasi_sdk(const fs::path& folder, Toolchain& toolchain) {
  toolchain.compiler = folder / "bin/clang++";
  if (!is_program(toolchain.compiler)) {
    Mln::raise(diagnostic(kTargetUnavailable, toolchain.triple,
                          message("there is no `{}`", toolchain.compiler))
                   .with_help("set WASI_SDK_PATH to the folder of a WASI SDK, or unset it"));
  }
  if (const fs::path sysroot = folder / "share/wasi-sysroot"; fs::is_directory(sysroot)) {
    toolchain.flags.insert(toolchain.flags.begin(), "--sysroot=" + sysroot.native());
  }
}

void find_cargo(const Place& place, Toolchain& toolchain) {
  if (toolchain.compiler.empty()) {
    toolchain.compiler = require_program("cargo", place, "install Rust; on Debian, `cargo`");
  }
  if (!is_foreign(toolchain)) return;
  // Rust's name for the machine has the vendor, which the others may leave out.
  const std::string common = toolchain.architecture + "-linux-gnu";
  if (toolchain.triple.empty() || toolchain.triple == common) {
    toolchain.triple = toolchain.architecture + "-unknown-linux-gnu";
  }
  if (toolchain.linker.empty()) {
    toolchain.linker = require_program(common + "-gcc", place, cross_help(toolchain));
  }
}

Toolchain read_table(const ToolchainTable& table) {
  Toolchain toolchain{.table = table.name, .flags = flags_of(table)};
  if (table.triple) toolchain.triple = expand(*table.triple);
  if (table.compiler) toolchain.compiler = named_program(*table.compiler, table);
  if (table.archiver) toolchain.archiver = named_program(*table.archiver, table);
  if (!table.linker) return toolchain;
  if (const std::string name = expand(*table.linker); std::ranges::count(kLinkerNames, name) != 0) {
    toolchain.link_flags.push_back("-fuse-ld=" + name);
  } else {
    toolchain.linker = named_program(*table.linker, table);
  }
  return toolchain;
}

}  // namespace

std::optional<fs::path> Toolchain::find_library(const std::string& name,
                                                const fs::path& working_folder) const {
  Words command{linker.empty() ? "cc" : linker};
  if (language != Language::Rust) command.insert(command.end(), flags.begin(), flags.end());
  command.push_back("-print-file-name=" + name);
  // It prints the name unchanged if it finds nothing.
  const std::string found = answer_of(command, working_folder);
  if (found.empty() || found == name) return std::nullopt;
  return path_in(working_folder, found);
}

fs::path Toolchain::sysroot(const fs::path& working_folder) const {
  constexpr std::string_view kOption = "--sysroot";
  std::string folder;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    if (flags[i] == kOption && i + 1 < flags.size()) folder = flags[i + 1];
    if (flags[i].starts_with(message("{}=", kOption))) folder = flags[i].substr(kOption.size() + 1);
  }
  if (folder.empty() && !is_clang && language != Language::Rust) {
    folder = answer_of({compiler, "-print-sysroot"});
  }
  return folder.empty() ? "/" : working_folder / folder;
}

std::string architecture_of(std::string_view triple) {
  const std::string_view name = triple.substr(0, triple.find('-'));
  if (name == "arm64") return "aarch64";
  return name == "amd64" ? "x86_64" : std::string(name);
}

bool is_deployable(std::string_view architecture) {
  return architecture != kWasmArchitecture && std::ranges::count(kArchitectures, architecture) != 0;
}

std::optional<fs::path> find_program(const std::string& name) {
  const char* search_path = std::getenv("PATH");
  std::istringstream folders(search_path != nullptr ? search_path : "");
  for (std::string folder; std::getline(folders, folder, ':');) {
    const fs::path program = fs::path(folder) / name;
    if (is_program(program)) return fs::absolute(program);
  }
  return std::nullopt;
}

ToolchainFinder::ToolchainFinder(fs::path working_folder)
    : working_folder_(std::move(working_folder)) {}

const std::string& ToolchainFinder::macros_of(const ToolchainTable& table) {
  if (const auto known = macros_.find(&table); known != macros_.end()) return known->second;
  Words command = flags_of(table);
  command.insert(command.begin(),
                 table.compiler ? named_program(*table.compiler, table) : find_clang());
  command.insert(command.end(), {"-dM", "-E", "-xc++", "/dev/null"});
  const Mln::ProcessResult result = Mln::run_process({command, working_folder_});
  if (!result.succeeded()) {
    table.place.fail(diagnostic(kCommandFailed, message("use toolchain `{}`", table.name),
                                command[0], result.ending()),
                     result.trimmed_output());
  }
  return macros_[&table] = result.output;
}

std::string ToolchainFinder::declared_architecture(const ToolchainTable& table) {
  if (table.triple) {
    const std::string triple = expand(*table.triple);
    std::string architecture = architecture_of(triple);
    const bool is_linux = is_deployable(architecture) && triple.find("-linux") != std::string::npos;
    if (is_linux || architecture == kWasmArchitecture) return architecture;
    table.triple->place.fail(
        diagnostic(kTargetUnavailable, triple, "the Runtime does not exist for it"),
        "write `x86_64-linux-gnu` or `aarch64-linux-gnu`");
  }
  for (const std::string& selector : table.selectors) {
    if (is_deployable(selector)) return selector;
  }
  const Words flags = flags_of(table);
  const bool flags_choose = std::ranges::any_of(flags, [](const std::string& flag) {
    return flag.starts_with("--target") || flag == "-target";
  });
  if (table.language == Language::Rust || (!table.compiler && !flags_choose)) return {};
  // One clang builds for any machine, so its default says nothing unless it is a foreign one.
  const std::string& macros = macros_of(table);
  const bool is_open = !flags_choose && macros.find(" __clang__ ") != std::string::npos;
  for (const std::string_view architecture : kArchitectures) {
    if (macros.find(message(" __{}__ ", architecture)) == std::string::npos) continue;
    return is_open && architecture == Mln::host_architecture() ? "" : std::string(architecture);
  }
  table.place.fail(diagnostic(kTargetUnavailable, table.name, "the Runtime does not exist for it"),
                   "use a compiler for x86_64 or aarch64");
}

void ToolchainFinder::find_c_compiler(const ToolchainTable* table, const Place& place,
                                      Toolchain& toolchain) {
  const bool is_wasm = toolchain.architecture == kWasmArchitecture;
  const bool is_named = !toolchain.compiler.empty();
  toolchain.is_clang = !is_named || macros_of(*table).find(" __clang__ ") != std::string::npos;
  if (!toolchain.is_clang &&
      macros_of(*table).find(message(" __{}__ ", toolchain.architecture)) == std::string::npos) {
    table->compiler->place.fail(
        diagnostic(kTargetUnavailable, toolchain.architecture,
                   message("`{}` builds for another machine", toolchain.compiler.filename())),
        "name a cross compiler, or remove `compiler` to use clang");
  }
  if (toolchain.triple.empty() && is_wasm) toolchain.triple = "wasm32-wasi";
  if (toolchain.triple.empty() && is_foreign(toolchain)) {
    toolchain.triple = toolchain.architecture + "-linux-gnu";
  }

  const char* wasi_sdk = std::getenv("WASI_SDK_PATH");
  const bool is_wasi_sdk = is_wasm && !is_named && wasi_sdk != nullptr && *wasi_sdk != '\0';
  if (is_wasi_sdk) {
    use_wasi_sdk(fs::absolute(wasi_sdk), toolchain);
  } else if (!is_named) {
    toolchain.compiler = find_clang();
    if (!is_wasm && toolchain.linker.empty() && toolchain.link_flags.empty()) {
      toolchain.link_flags.emplace_back("-fuse-ld=lld");
    }
  }
  if (toolchain.linker.empty()) toolchain.linker = toolchain.compiler;

  const bool has_other_library = std::ranges::any_of(toolchain.flags, [](const std::string& flag) {
    return flag.starts_with("--sysroot") || flag.starts_with("-stdlib");
  });
  toolchain.suits_prebuilt_sdk =
      !has_other_library && !is_foreign(toolchain) && !is_wasi_sdk && !(is_wasm && is_named);
  if (toolchain.is_clang) {
    // Compiling has no use for the linker's flags, nor linking for the compiler's.
    if (!toolchain.flags.empty()) {
      toolchain.flags.insert(toolchain.flags.begin(), "-Qunused-arguments");
    }
    if (!toolchain.triple.empty()) {
      toolchain.flags.insert(toolchain.flags.begin(), "--target=" + toolchain.triple);
    }
  }
  if (is_foreign(toolchain) && !toolchain.find_library("crti.o", working_folder_)) {
    place.fail(diagnostic(kTargetUnavailable, toolchain.triple, "its C library is not installed"),
               cross_help(toolchain));
  }
}

const Toolchain& ToolchainFinder::find(const ToolchainChoice& choice, const Facet& facet,
                                       const std::string& architecture) {
  const ToolchainTable* table = choice.table;
  const std::tuple key(table, choice.language, architecture);
  if (const auto known = found_.find(key); known != found_.end()) return known->second;

  const std::string declared = table != nullptr ? declared_architecture(*table) : "";
  if (!declared.empty() && declared != architecture) {
    table->place.fail(diagnostic(kWrongMachine, table->name, declared,
                                 message("facet `{}`", facet.name), architecture),
                      facet.is_deployed()
                          ? "an artifact is for one machine; another takes another manifest"
                          : message("put what is for the deployment machine below "
                                    "`[toolchain.{}.native]`",
                                    language_name(choice.language)));
  }
  Toolchain toolchain = table != nullptr ? read_table(*table) : Toolchain{};
  toolchain.language = choice.language;
  toolchain.architecture = architecture;
  const Place& place = table != nullptr ? table->place : facet.toolchain.place;
  if (choice.language == Language::Rust) {
    find_cargo(place, toolchain);
  } else {
    find_c_compiler(table, place, toolchain);
  }
  return found_[key] = std::move(toolchain);
}

}  // namespace Synps
