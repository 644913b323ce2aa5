// `doctor`.

#include <algorithm>
#include <map>
#include <set>

#include "synps/commands/commands.hpp"
#include "synps/errors.hpp"
#include "synps/prerequisites.hpp"

namespace Synps {
namespace {

using State = Prerequisite::State;

constexpr std::size_t kNameWidth = 44;

std::string finding(const Prerequisite& each) {
  std::string name = each.name;
  if (!each.needed_for.empty()) name += message(" (for {})", each.needed_for);
  if (each.state == State::Found) return message("ok       {}\n", name);
  name.resize(std::max(kNameWidth, name.size() + 1), ' ');
  return message("{}  {}{} {}\n", each.state == State::Missing ? "missing" : "unknown", name,
                 each.installer, each.package);
}

/// One command for each installer.
std::string remedy(const std::map<std::string, std::set<std::string>>& packages_by_installer) {
  std::string commands;
  for (const auto& [installer, packages] : packages_by_installer) {
    commands += (commands.empty() ? "" : " && ") + installer;
    for (const std::string& package : packages) commands += " " + package;
  }
  return message("on Debian, run `{}`", commands);
}

void run_doctor(const Arguments&, const Installation& installation, Console&) {
  std::string missing;
  std::map<std::string, std::set<std::string>> packages;
  for (const Prerequisite& each : check_prerequisites(installation)) {
    print_result(finding(each));
    if (each.state == State::Found || !each.needed_for.empty()) continue;
    packages[each.installer].insert(each.package);
    missing += (missing.empty() ? "" : ", ") + each.name;
  }
  if (!missing.empty()) Mln::raise(diagnostic(kUnprepared, missing).with_help(remedy(packages)));
}

}  // namespace

Command doctor_command() {
  return {
      "doctor", "Check for the tools that builds need, and say how to get them", {}, run_doctor};
}

}  // namespace Synps
