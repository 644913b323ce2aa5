#pragma once

// The steps that run a toolchain's programs.

#include "synps/steps/tool_arguments.hpp"

namespace Synps {

/// One run of a C or C++ compiler.
struct Compilation {
  std::filesystem::path source;
  std::filesystem::path object;
  Words command;
  /// A precompiled header. It is not in `command`, because only this very compiler can read it.
  std::filesystem::path prelude{};
};

/// Its object has a folder of its own below `folder`.
[[nodiscard]] Compilation plan_compilation(const Context& context, const Target& target,
                                           const std::filesystem::path& source,
                                           const std::filesystem::path& folder);

/// Precompiles <syn/prelude.hpp> for the C++ sources of `target`, if that is worth it.
[[nodiscard]] std::optional<Compilation> plan_prelude(const Context& context, const Target& target,
                                                      const std::filesystem::path& folder);

// Each does its work unless that is up to date. `title` is the subject of its status line.

void compile(Context& context, const Target& target, const std::string& title,
             const Compilation& compilation);
void archive(Context& context, const Target& target, const std::string& title, const Paths& objects,
             const std::filesystem::path& output);
void link(Context& context, const Target& target, const Paths& objects, const Linkage& linkage,
          const std::filesystem::path& output);

/// Runs `command` in the project's folder, and shows what it prints. `task` completes "cannot".
void run_tool(Context& context, const Words& command, const std::string& task);

}  // namespace Synps
