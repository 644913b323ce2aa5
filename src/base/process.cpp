#include "base/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include <mln/error.hpp>

#include "base/file_descriptor.hpp"
#include "base/system_error.hpp"

namespace Mln {
namespace {

constexpr Error kCannotStart{605, "cannot start `{}`: {}"};

struct Pipe {
  explicit Pipe(const std::string& program) {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) raise(kCannotStart, program, system_error_text());
    reader = FileDescriptor(ends[0]);
    writer = FileDescriptor(ends[1]);
  }
  FileDescriptor reader;
  FileDescriptor writer;
};

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(const std::vector<std::string>& settings) {
  std::vector<std::string> all = settings;
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const auto replaces = [&](std::string_view setting) {
      return std::string_view(*inherited).starts_with(setting.substr(0, setting.find('=') + 1));
    };
    if (std::ranges::none_of(settings, replaces)) all.emplace_back(*inherited);
  }
  return all;
}

/// A running process. If nobody waits for it, it is killed.
class Child {
 public:
  Child(const Command& command, int output, int errors) {
    const std::vector<std::string> variables = environment_with(command.environment);
    const std::vector<char*> argv = pointers_to(command.arguments);
    const std::vector<char*> envp = pointers_to(variables);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, command.input.c_str(), O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (!command.output.empty()) {
      posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, command.output.c_str(),
                                       O_WRONLY | O_CREAT | O_TRUNC, 0666);
    }
    posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    if (!command.directory.empty()) {
      posix_spawn_file_actions_addchdir_np(&actions, command.directory.c_str());
    }
    const int failure = posix_spawnp(&id_, argv[0], &actions, nullptr, argv.data(), envp.data());
    posix_spawn_file_actions_destroy(&actions);
    if (failure != 0) raise(kCannotStart, command.arguments[0], system_error_text(failure));
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (id_ == 0) return;
    ::kill(id_, SIGKILL);
    wait();
  }

  int wait() {
    int status = 0;
    while (::waitpid(id_, &status, 0) < 0 && errno == EINTR) {
    }
    id_ = 0;
    return status;
  }

 private:
  pid_t id_ = 0;
};

/// Appends what `source` has ready to `text`, and retires it at its end.
void drain(pollfd& source, std::string& text) {
  if (source.revents == 0) return;
  std::array<char, 16384> chunk{};
  const ssize_t count = ::read(source.fd, chunk.data(), chunk.size());
  if (count > 0) {
    text.append(chunk.data(), static_cast<std::size_t>(count));
  } else if (count == 0 || errno != EINTR) {
    source.fd = -1;
  }
}

}  // namespace

std::string ProcessResult::ending() const {
  if (signal == 0) return message("exited with status {}", status);
  return message("was killed by signal {} ({})", signal, ::strsignal(signal));
}

std::string ProcessResult::trimmed_output() const {
  return output.substr(0, output.find_last_not_of('\n') + 1);
}

ProcessResult run_process(const Command& command) {
  Pipe lines(command.arguments.at(0));
  Pipe rest(command.arguments[0]);
  Child child(command, (command.on_line ? lines : rest).writer.get(), rest.writer.get());
  lines.writer = FileDescriptor();
  rest.writer = FileDescriptor();

  ProcessResult result;
  std::string pending;
  std::array<pollfd, 2> sources{{{lines.reader.get(), POLLIN, 0}, {rest.reader.get(), POLLIN, 0}}};
  while (sources[0].fd >= 0 || sources[1].fd >= 0) {
    if (::poll(sources.data(), sources.size(), -1) < 0) continue;
    drain(sources[0], pending);
    drain(sources[1], result.output);
    for (std::size_t end = 0; (end = pending.find('\n')) != std::string::npos;) {
      command.on_line(std::string_view(pending).substr(0, end));
      pending.erase(0, end + 1);
    }
  }
  if (!pending.empty()) command.on_line(pending);

  const int status = child.wait();
  if (WIFSIGNALED(status)) {
    result.signal = WTERMSIG(status);
  } else {
    result.status = WEXITSTATUS(status);
  }
  return result;
}

std::string shell_word(const std::string& text) {
  if (text.find_first_of(" \t\n\"'`$&|;<>()[]{}*?!#~\\") == std::string::npos) return text;
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? "'\\''" : std::string(1, letter);
  return word + "'";
}

}  // namespace Mln
