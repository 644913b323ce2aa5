#include "synps/dag/depfile.hpp"

namespace Synps {

std::vector<std::string> parse_depfile(std::string_view text) {
  std::vector<std::string> files(1);
  for (std::size_t i = text.find(':') + 1; i < text.size(); ++i) {
    const std::string_view pair = text.substr(i, 2);
    // A linker follows the rule with an empty one for each file.
    if (text[i] == '\n' && text[i - 1] != '\\') break;
    if (pair == "\\ " || pair == "\\#" || pair == "$$") {
      files.back() += text[++i];
    } else if (text[i] != ' ' && text[i] != '\n' && pair != "\\\n") {
      files.back() += text[i];
    } else if (!files.back().empty()) {
      files.emplace_back();
    }
  }
  if (files.back().empty()) files.pop_back();
  return files;
}

}  // namespace Synps
