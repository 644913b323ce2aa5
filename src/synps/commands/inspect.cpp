// `inspect`.

#include "synps/inspect.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "synps/commands/commands.hpp"
#include "synps/project.hpp"

namespace Synps {
namespace {

using Json = nlohmann::json;
using Row = std::vector<std::string>;

constexpr Option kJson{"json", "", "Print everything, as JSON"};

std::string text_of(const Json& value) {
  if (value.is_null()) return "-";
  if (!value.is_array()) return value.is_string() ? value.get<std::string>() : value.dump();
  std::string text;
  for (const Json& item : value) text += (text.empty() ? "" : " ") + text_of(item);
  return text;
}

/// A heading and aligned columns, or nothing if there are no rows.
std::string section(const std::string& heading, const std::vector<Row>& rows) {
  if (rows.empty()) return {};
  std::vector<std::size_t> widths(rows[0].size());
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text = "\n" + heading + "\n";
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += "  " + row[i] + std::string(widths[i] - row[i].size(), ' ');
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

/// One row for each item: its `keys`, or with none the item itself.
std::vector<Row> rows_of(const Json& items, std::initializer_list<const char*> keys = {}) {
  std::vector<Row> rows;
  for (const Json& item : items) {
    Row& row = rows.emplace_back();
    if (keys.size() == 0) row.push_back(text_of(item));
    for (const char* key : keys) row.push_back(text_of(item.at(key)));
  }
  return rows;
}

std::vector<Row> facet_rows(const Json& plan) {
  std::vector<Row> rows;
  for (const Json& facet : plan.at("facets")) {
    const Json& toolchain = plan.at("toolchains").at(facet.at("toolchain").get<std::size_t>());
    const std::size_t sources = facet.at("sources").size();
    rows.push_back({text_of(facet.at("package")) + "." + text_of(facet.at("name")),
                    text_of(facet.at("domain")),
                    text_of(toolchain.at(toolchain.at("name").is_null() ? "language" : "name")),
                    text_of(facet.at("artifact")),
                    message(sources == 1 ? "{} source" : "{} sources", sources),
                    facet.at("uses").empty() ? "" : "uses " + text_of(facet.at("uses"))});
  }
  return rows;
}

std::string report_of(const Json& plan) {
  std::string text =
      message("{} {} for {} ({})\n", text_of(plan.at("package")), text_of(plan.at("version")),
              text_of(plan.at("platform")), text_of(plan.at("cpu_levels")));
  text += section("Entrypoints", rows_of(plan.at("entrypoints"), {"name", "facet"}));
  text += section("Toolchains", rows_of(plan.at("toolchains"),
                                        {"name", "language", "architecture", "compiler", "flags"}));
  text += section("Facets", facet_rows(plan));
  text += section("Policies", rows_of(plan.at("policies")));
  for (const Json& graph : plan.at("graphs")) {
    text += section(message("Graph {}: path, dtype, codec, backend", text_of(graph.at("name"))),
                    rows_of(graph.at("paths"), {"path", "dtype", "codec", "backend"}));
  }
  text += section("Formats", rows_of(plan.at("formats")));
  text += section("Hooks", rows_of(plan.at("hooks"), {"function", "stage", "paths"}));
  text += section("Links", rows_of(plan.at("links"), {"source", "target"}));
  if (!plan.at("tuning").is_null()) text += section("Tuning", rows_of(plan.at("tuning")));
  if (!plan.at("scheduling").is_null()) {
    text += section("Scheduling", rows_of(plan.at("scheduling")));
  }
  text += section("Weights", rows_of(plan.at("weights"), {"graph", "source"}));
  return text + section("Assets", rows_of(plan.at("assets"), {"name", "path"}));
}

void run_inspect(const Arguments& arguments, const Installation& installation, Console& console) {
  const BuildOptions options = read_build_options(arguments);
  const Json plan =
      inspect(find_manifest(arguments.text(kProjectOption)), options, installation, console);
  print_result(arguments.has(kJson)
                   ? plan.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"
                   : report_of(plan));
}

}  // namespace

Command inspect_command() {
  std::vector<Option> options = build_options();
  options.push_back(kJson);
  return {"inspect", "Show the plan of a build", options, run_inspect};
}

}  // namespace Synps
