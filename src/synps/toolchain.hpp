#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "synps/manifest/toolchain_table.hpp"

namespace Synps {

using Words = std::vector<std::string>;

inline constexpr std::string_view kWasmArchitecture = "wasm32";

/// The programs that build a facet. They run in the project's folder.
struct Toolchain {
  std::string table;  ///< Its name, or empty if the toolchain was discovered.
  Language language = Language::Cpp;
  std::string architecture;  ///< `x86_64`, `aarch64` or `wasm32`.
  std::string triple;        ///< Empty for the compiler's own.
  std::filesystem::path compiler;
  /// A compiler driver too. For Rust it may be empty, which leaves the choice to Cargo.
  std::filesystem::path linker;
  std::filesystem::path archiver;  ///< Empty for `ar`.
  Words flags;                     ///< For compiling and for linking.
  Words link_flags;
  bool is_clang = false;
  /// False if the SDK's library for the domain was built for another machine or C++ library.
  bool suits_prebuilt_sdk = true;

  /// The library `name`, if the linker would find it by itself.
  [[nodiscard]] std::optional<std::filesystem::path> find_library(
      const std::string& name, const std::filesystem::path& working_folder) const;
  [[nodiscard]] std::filesystem::path sysroot(const std::filesystem::path& working_folder) const;
};

/// The first part of a triple, with `arm64` and `amd64` under their other names.
[[nodiscard]] std::string architecture_of(std::string_view triple);

/// Whether the Runtime exists for `architecture`.
[[nodiscard]] bool is_deployable(std::string_view architecture);

/// Looks on PATH.
[[nodiscard]] std::optional<std::filesystem::path> find_program(const std::string& name);

/// Turns tables into toolchains, and discovers what they leave out. It asks each question once.
class ToolchainFinder {
 public:
  explicit ToolchainFinder(std::filesystem::path working_folder);

  /// The architecture that `table` builds for, or empty if it leaves that open.
  [[nodiscard]] std::string declared_architecture(const ToolchainTable& table);

  /// Throws Diagnostic E124 or E125 if a part is missing, and E132 if the table builds for
  /// another machine than one of `architecture`.
  [[nodiscard]] const Toolchain& find(const ToolchainChoice& choice, const Facet& facet,
                                      const std::string& architecture);

 private:
  /// The macros that the table's compiler defines, with the table's flags.
  const std::string& macros_of(const ToolchainTable& table);
  void find_c_compiler(const ToolchainTable* table, const Place& place, Toolchain& toolchain);

  std::filesystem::path working_folder_;
  std::map<const ToolchainTable*, std::string> macros_;
  std::map<std::tuple<const ToolchainTable*, Language, std::string>, Toolchain> found_;
};

}  // namespace Synps
