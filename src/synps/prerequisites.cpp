#include "synps/prerequisites.hpp"

#include <optional>
#include <utility>

#include "base/cpu_level.hpp"
#include "base/process.hpp"
#include "synps/errors.hpp"
#include "synps/toolchain.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;
using State = Prerequisite::State;

State found_if(bool is_there) {
  return is_there ? State::Found : State::Missing;
}

/// Nothing if it cannot be started, or fails.
std::optional<std::string> output_of(const Words& command) {
  try {
    const Mln::ProcessResult result = Mln::run_process({command});
    return result.succeeded() ? std::optional(result.trimmed_output()) : std::nullopt;
  } catch (const Diagnostic&) {
    return std::nullopt;
  }
}

/// The compiler for one architecture, which knows where it would look for everything else.
class Clang {
 public:
  explicit Clang(std::string_view architecture) {
    try {
      toolchain_ =
          ToolchainFinder("/").find({Language::Cpp, nullptr}, {}, std::string(architecture));
    } catch (const Diagnostic& failure) {
      // No package mends a wrong WASI_SDK_PATH.
      if (architecture == kWasmArchitecture && failure.number() == kTargetUnavailable.code) throw;
    }
  }

  [[nodiscard]] State state() const { return found_if(toolchain_.has_value()); }

  [[nodiscard]] State library(const std::string& name) const {
    return toolchain_ ? found_if(toolchain_->find_library(name, "/").has_value()) : State::Unknown;
  }

  /// The file that clang names when given `option`.
  [[nodiscard]] State file(const std::string& option) const {
    if (!toolchain_) return State::Unknown;
    Words command = toolchain_->flags;
    command.insert(command.begin(), {toolchain_->compiler, option});
    const fs::path answer = output_of(command).value_or("");
    return found_if(answer.is_absolute() && fs::exists(answer));
  }

 private:
  std::optional<Toolchain> toolchain_;
};

State program(const std::string& name) {
  return found_if(find_program(name).has_value());
}

State iree(const Installation& installation) {
  const std::string about = output_of({installation.iree_compile, "--version"}).value_or("");
  return found_if(about.find("version " IREE_VERSION) != std::string::npos);
}

State python_module(const Installation& installation, const std::string& name) {
  return found_if(output_of({installation.python, "-I", "-B", "-c", "import " + name}).has_value());
}

}  // namespace

std::vector<Prerequisite> check_prerequisites(const Installation& installation) {
  const std::string apt = "sudo apt-get install";
  const std::string pip = Mln::shell_word(installation.python) + " -m pip install";
  const Clang host(Mln::host_architecture());
  const Clang wasm(kWasmArchitecture);
  const std::string text = "text models";
  const std::string images = "image models";
  std::vector<Prerequisite> all{
      {"clang 19 or later", "", apt, "clang-19", host.state()},
      {"ld.lld", "", apt, "lld-19", host.file("-print-prog-name=ld.lld")},
      {"libstdc++", "", apt, "g++", host.library("libstdc++.so")},
      {"wasm-ld", "", apt, "lld-19", wasm.file("-print-prog-name=wasm-ld")},
      {"Wasm libc", "", apt, "wasi-libc", wasm.library("libc.a")},
      {"Wasm libc++", "", apt, "libc++-19-dev-wasm32", wasm.library("libc++.a")},
      {"Wasm libc++abi", "", apt, "libc++abi-19-dev-wasm32", wasm.library("libc++abi.a")},
      {"Wasm compiler-rt", "", apt, "libclang-rt-19-dev-wasm32",
       wasm.file("-print-libgcc-file-name")},
      {"IREE " IREE_VERSION, "", pip, "iree-base-compiler==" IREE_VERSION, iree(installation)},
      {"huggingface_hub", "hf:// models", pip, "huggingface_hub",
       python_module(installation, "huggingface_hub")},
      {"onnx", "ONNX models", pip, "onnx", python_module(installation, "onnx")},
      {"PCRE2", text, apt, "libpcre2-dev", host.library("libpcre2-8.so")},
      {"utf8proc", text, apt, "libutf8proc-dev", host.library("libutf8proc.so")},
      {"libjpeg", images, apt, "libjpeg62-turbo-dev", host.library("libjpeg.so")},
      {"libpng", images, apt, "libpng-dev", host.library("libpng16.so")},
      {"ar", "static libraries", apt, "binutils", program("ar")},
      {"git", "Git dependencies", apt, "git", program("git")},
      {"cargo", "Rust facets", apt, "cargo", program("cargo")},
  };
  if (Mln::host_architecture() != "aarch64") {
    const std::string cross = "builds for aarch64";
    const State libraries =
        host.state() == State::Found ? Clang("aarch64").state() : State::Unknown;
    all.push_back({"aarch64 libraries", cross, apt, "g++-aarch64-linux-gnu", libraries});
    all.push_back({"qemu-aarch64", cross, apt, "qemu-user", program("qemu-aarch64")});
  }
  return all;
}

}  // namespace Synps
