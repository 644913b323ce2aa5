#include "io.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "base/system_error.hpp"

namespace Mln::Tool {
namespace {

constexpr Error kUnreadable{606, "cannot read {}: {}"};
constexpr Error kUnwritable{607, "cannot write to {}: {}"};

std::string read_all(int descriptor, std::string_view name) {
  std::string bytes;
  std::array<char, 65536> piece{};
  for (;;) {
    const ssize_t count = ::read(descriptor, piece.data(), piece.size());
    if (count == 0) return bytes;
    if (count < 0 && errno != EINTR) raise(kUnreadable, name, system_error_text());
    if (count > 0) bytes.append(piece.data(), static_cast<std::size_t>(count));
  }
}

void write_all(int descriptor, std::string_view name, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) raise(kUnwritable, name, system_error_text());
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

}  // namespace

std::string read_standard_input() {
  return read_all(STDIN_FILENO, "standard input");
}

std::string read_file(const std::string& path) {
  const std::string name = message("`{}`", path);
  const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) raise(kUnreadable, name, system_error_text());
  return read_all(file.get(), name);
}

void print(std::string_view bytes) {
  write_all(STDOUT_FILENO, "standard output", bytes);
}

void print_status(std::string_view verb, std::string_view subject) {
  std::fprintf(stderr, "%12s %s", std::string(verb).c_str(),
               printable_line(std::string(subject)).c_str());
}

OutputFile::OutputFile(const std::string& path)
    : name_(message("`{}`", path)),
      file_(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
  if (!file_) raise(kUnwritable, name_, system_error_text());
}

void OutputFile::write(std::string_view bytes) const {
  write_all(file_.get(), name_, bytes);
}

std::string types_text(const std::vector<Package::TensorType>& types) {
  std::string text;
  for (const auto& type : types) {
    text += message("{}{}{}", text.empty() ? "" : ", ", type.dtype, type.shape);
  }
  return "(" + text + ")";
}

std::string printable_line(std::string text) {
  text.erase(text.find_last_not_of(' ') + 1);
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  return text + "\n";
}

}  // namespace Mln::Tool
