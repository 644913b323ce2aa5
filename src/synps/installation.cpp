#include "synps/installation.hpp"

#include <cstdlib>

namespace Synps {
namespace {

namespace fs = std::filesystem;

fs::path overridden(const char* variable, const fs::path& standard) {
  const char* setting = std::getenv(variable);
  return setting != nullptr && *setting != '\0' ? fs::weakly_canonical(fs::absolute(setting))
                                                : standard;
}

/// pip installs into a Python environment, and a build folder has a link to one.
fs::path python_environment(const fs::path& prefix) {
  const fs::path linked = prefix / "libexec/synps/venv";
  return fs::exists(linked) ? linked : prefix;
}

/// The program itself: the environment's `bin/iree-compile` is a script that starts Python first.
fs::path find_iree_compile(const fs::path& environment) {
  const fs::path inside = "site-packages/iree/compiler/_mlir_libs/iree-compile";
  std::error_code absent;
  for (const fs::path& folder : fs::directory_iterator(environment / "lib", absent)) {
    if (folder.filename().native().starts_with("python3") && fs::exists(folder / inside, absent)) {
      return folder / inside;
    }
  }
  return environment / "lib/python3" / inside;
}

}  // namespace

Installation Installation::locate() {
  const fs::path self = fs::read_symlink("/proc/self/exe");
  const fs::path prefix = self.parent_path().parent_path();
  const fs::path environment = python_environment(prefix);
  return {
      .synps = self,
      .mln = prefix / "bin/mln",
      .libraries = prefix / "lib",
      .sdk = overridden("MLN_ROOT", prefix / "share/synps/sdk"),
      .standard_packages = prefix / "share/synps/packages",
      .templates = prefix / "share/synps/templates",
      .compiler_library = overridden("MLN_COMPILER_API", prefix / "lib/libmln_compiler.so"),
      .iree_compile = find_iree_compile(environment),
      .python = environment / "bin/python3",
      .fetch_script = prefix / "share/synps/fetch.py",
      .onnx_script = prefix / "share/synps/import_onnx.py",
      .list_exports = prefix / "share/synps/list_exports.c",
  };
}

fs::path Installation::iree_library() const {
  return fs::weakly_canonical(iree_compile).parent_path() / "libIREECompiler.so";
}

}  // namespace Synps
