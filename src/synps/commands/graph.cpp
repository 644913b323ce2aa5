// `graph`.

#include <unordered_set>

#include "synps/commands/commands.hpp"
#include "synps/project.hpp"

namespace Synps {
namespace {

constexpr Option kDot{"dot", "", "Print for Graphviz"};

std::string title_of(const Package& package) {
  return package.manifest.name + " " + package.manifest.version;
}

/// A package's own dependencies appear only below its first line.
void add_branches(const Package& package, const std::string& indent,
                  std::unordered_set<const Package*>& shown, std::string& text) {
  std::size_t remaining = package.dependencies.size();
  for (const auto& [alias, below] : package.dependencies) {
    const bool is_last = --remaining == 0;
    const bool is_first = shown.insert(below).second;
    text += message("{}{} {}{} ({}){}{}\n", indent, is_last ? "└──" : "├──",
                    alias == below->manifest.name ? "" : alias + ": ", title_of(*below),
                    below->origin.title(), below->is_left_out ? " (left out)" : "",
                    is_first || below->dependencies.empty() ? "" : " (*)");
    if (is_first) add_branches(*below, indent + (is_last ? "    " : "│   "), shown, text);
  }
}

std::string tree_of(const std::deque<Package>& packages) {
  std::string text = title_of(packages.front()) + "\n";
  std::unordered_set<const Package*> shown;
  add_branches(packages.front(), "", shown, text);
  std::string bindings;
  for (const Package& package : packages) {
    for (const auto& [capability, provider] : package.providers) {
      bindings += message("{} requires {}: {}\n", package.manifest.name, capability,
                          provider->manifest.name);
    }
  }
  return bindings.empty() ? text : text + "\n" + bindings;
}

/// Names, versions, aliases and capabilities have no character that needs escaping.
std::string dot_of(const std::deque<Package>& packages) {
  std::string text = "digraph packages {\n";
  for (const Package& package : packages) {
    const std::string& name = package.manifest.name;
    text += message("  \"{}\" [label=\"{}\"{}];\n", name, title_of(package),
                    package.is_left_out ? ", style=dotted" : "");
    for (const auto& [alias, below] : package.dependencies) {
      text += message("  \"{}\" -> \"{}\" [label=\"{}\"];\n", name, below->manifest.name, alias);
    }
    for (const auto& [capability, provider] : package.providers) {
      text += message("  \"{}\" -> \"{}\" [label=\"{}\", style=dashed];\n", name,
                      provider->manifest.name, capability);
    }
  }
  return text + "}\n";
}

void run_graph(const Arguments& arguments, const Installation& installation, Console& console) {
  const Resolution resolution = resolve(find_manifest(arguments.text(kProjectOption)), installation,
                                        {.offline = arguments.has(kOfflineOption)}, console);
  print_result(arguments.has(kDot) ? dot_of(resolution.packages) : tree_of(resolution.packages));
}

}  // namespace

Command graph_command() {
  return {"graph",
          "Show the dependencies and the capabilities' bindings",
          {kProjectOption, kDot, kOfflineOption},
          run_graph};
}

}  // namespace Synps
