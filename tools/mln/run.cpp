#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <iostream>

#include <mln/runtime/runtime.hpp>

#include "base/file_descriptor.hpp"
#include "base/system_error.hpp"
#include "commands.hpp"

namespace Mln::Tool {
namespace {

constexpr Error kUnreadable{606, "cannot read {}: {}"};
constexpr Error kUnwritable{607, "cannot write to standard output: {}"};

/// While it lives, Ctrl-C cancels the Session's call, and a second one ends the process.
class CancelOnInterrupt {
 public:
  explicit CancelOnInterrupt(Runtime::Session& session) {
    session_ = &session;
    struct sigaction action{};
    action.sa_handler = [](int) {
      if (Runtime::Session* running = session_) running->cancel();
    };
    action.sa_flags = SA_RESETHAND | SA_RESTART;
    ::sigaction(SIGINT, &action, &previous_);
  }
  CancelOnInterrupt(const CancelOnInterrupt&) = delete;
  CancelOnInterrupt& operator=(const CancelOnInterrupt&) = delete;
  ~CancelOnInterrupt() {
    ::sigaction(SIGINT, &previous_, nullptr);
    session_ = nullptr;
  }

 private:
  static inline std::atomic<Runtime::Session*> session_;  // A signal handler takes no context.
  struct sigaction previous_{};
};

/// Standard output. On a terminal it ends its last line, on standard error, so that a prompt or a
/// diagnostic starts on its own.
class Output {
 public:
  Output() = default;
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output() {
    if (line_open_ && ::isatty(STDOUT_FILENO) != 0) std::fputc('\n', stderr);
  }

  void write(std::span<const std::uint8_t> bytes) {
    print({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    if (!bytes.empty()) line_open_ = bytes.back() != '\n';
  }

 private:
  bool line_open_ = false;
};

/// Not mapped, because it may be a pipe.
std::string read_all(int descriptor, const std::string& name) {
  std::string bytes;
  std::array<char, 65536> piece{};
  for (;;) {
    const ssize_t count = ::read(descriptor, piece.data(), piece.size());
    if (count == 0) return bytes;
    if (count < 0 && errno != EINTR) raise(kUnreadable, name, system_error_text());
    if (count > 0) bytes.append(piece.data(), static_cast<std::size_t>(count));
  }
}

Buffer read_input(const RunOptions& options) {
  if (options.input) return Buffer(*options.input);
  if (!options.file) return Buffer(read_all(STDIN_FILENO, "standard input"));
  const std::string name = message("`{}`", *options.file);
  const FileDescriptor file(::open(options.file->c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) raise(kUnreadable, name, system_error_text());
  return Buffer(read_all(file.get(), name));
}

void call(Runtime::Session& session, const RunOptions& options, const Buffer& input) {
  Output output;
  const auto stream = [&](std::span<const std::uint8_t> bytes) { output.write(bytes); };
  const CancelOnInterrupt cancel(session);
  if (options.entry) {
    session.invoke(*options.entry, input, stream);
  } else {
    session.invoke(input, stream);
  }
}

void converse(Runtime::Session& session, const RunOptions& options) {
  for (std::string line; std::fputs("> ", stderr), std::getline(std::cin, line);) {
    try {
      call(session, options, Buffer(line));
    } catch (const Diagnostic& failure) {
      // Without its entrypoint, no later line would fare better.
      if (failure.code() == "E3140" || failure.code() == "E3141") throw;
      std::fprintf(stderr, "%s\n", failure.what());
    }
  }
  std::fputc('\n', stderr);
}

}  // namespace

void print(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(STDOUT_FILENO, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) raise(kUnwritable, system_error_text());
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

void run(const RunOptions& options) {
  Runtime runtime({.threads = options.threads});
  Runtime::Session session = runtime.session();
  session.load(options.artifact, options.backend);
  if (!options.input && !options.file && ::isatty(STDIN_FILENO) != 0) {
    converse(session, options);
  } else {
    call(session, options, read_input(options));
  }
}

}  // namespace Mln::Tool
