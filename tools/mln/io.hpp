#pragma once

// The command's files and streams, any of which may be a pipe, and its words for people.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <mln/package.hpp>

#include "base/file_descriptor.hpp"

namespace Mln::Tool {

[[nodiscard]] std::string read_standard_input();
[[nodiscard]] std::string read_file(const std::string& path);

/// Writes to standard output at once, unbuffered.
void print(std::string_view bytes);

/// Writes a line such as `      Signed app.mln` to standard error.
void print_status(std::string_view verb, std::string_view subject);

/// Opened before the work whose outcome it gets, so that a bad path is found first.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);
  void write(std::string_view bytes) const;

 private:
  std::string name_;
  FileDescriptor file_;
};

/// Such as `(f32[?, 2], i32[])`.
[[nodiscard]] std::string types_text(const std::vector<Package::TensorType>& types);

/// `text` as one line. Names are a file's word, and must not steer the terminal.
[[nodiscard]] std::string printable_line(std::string text);

}  // namespace Mln::Tool
