#pragma once

// The command lines of C and C++ toolchains. They run in the project's folder, and their outputs do
// not depend on where that is.

#include "synps/steps/context.hpp"

namespace Synps {

inline void append(Words& command, const Words& more) {
  command.insert(command.end(), more.begin(), more.end());
}

/// What a link reads beside its objects.
struct Linkage {
  Paths archives;
  Paths directories;
  std::vector<std::string> libraries;  ///< As after `-l`.
};

[[nodiscard]] Words compile_arguments(const Context& context, const Target& target,
                                      const std::filesystem::path& source,
                                      const std::filesystem::path& object,
                                      const std::filesystem::path& depfile);

/// `depfile` is empty for a linker that cannot write one.
[[nodiscard]] Words link_arguments(const Context& context, const Target& target,
                                   const Paths& objects, const Linkage& linkage,
                                   const std::filesystem::path& output,
                                   const std::filesystem::path& depfile);

[[nodiscard]] Words archive_arguments(const Context& context, const Target& target,
                                      const Paths& objects, const std::filesystem::path& output);

/// The files that `linkage` names or could come to name, whether or not they exist.
[[nodiscard]] Paths candidates_of(const Linkage& linkage);

}  // namespace Synps
