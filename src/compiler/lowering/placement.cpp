#include "compiler/lowering/placement.hpp"

#include <algorithm>

#include <mln/error.hpp>

#include "base/device_uri.hpp"

namespace Mln::Compiler {
namespace {

constexpr Error kTwoDevices{312, "the Compiler cannot spread graph `{}` over `{}` and `{}`"};
constexpr Error kNotAnAlternative{312, "graph `{}` is on `{}`, which its `{}` does not list"};

void add_once(std::vector<std::string>& uris, const std::string& uri) {
  if (std::ranges::count(uris, uri) == 0) uris.push_back(uri);
}

/// Where the manifest gives that list of alternatives.
std::string location_of(std::string_view list, const Policies& policies) {
  for (const PolicyRule& rule : policies.rules()) {
    const auto flag = rule.flags.find(std::string(kAlternativesFlag));
    if (flag != rule.flags.end() && flag->second == list) return rule.location;
  }
  return {};
}

}  // namespace

Placement::Placement(const std::string& graph, const std::set<std::string>& paths,
                     std::span<const Trace> traces, const Policies& policies)
    : policies_(&policies), host_(device_uri("local", 0)) {
  find_external_device(graph, paths);
  const std::vector<std::string> assigned = assigned_devices(graph, traces);
  if (assigned.size() > 1) parts_ = assigned;
  const auto flags = policies.flags(paths);
  if (const auto list = flags.find(std::string(kAlternativesFlag)); list != flags.end()) {
    list_alternatives(graph, assigned, list->second);
  } else {
    alternatives_ = {assigned.front()};
  }
}

void Placement::find_external_device(const std::string& graph, const std::set<std::string>& paths) {
  for (const std::string& path : paths) {
    const PathPolicy& policy = policies_->at(path);
    if (!is_external_device(policy.device)) continue;
    const std::string uri = device_uri(policy.device, policy.ordinal);
    if (is_external_device(host_) && uri != host_) {
      raise(diagnostic(kTwoDevices, graph, host_, uri)
                .with_location(path)
                .with_help("a graph can use only one external device: make it two graphs"));
    }
    host_ = uri;
  }
}

std::vector<std::string> Placement::assigned_devices(const std::string& graph,
                                                     std::span<const Trace> traces) const {
  std::vector<std::string> devices;
  for (const Trace& trace : traces) {
    for (const Sdk::Operation* operation : trace.operations) {
      if (!is_source(*operation)) add_once(devices, device_of(operation->path()));
    }
  }
  if (devices.empty()) return {device_of(graph)};
  if (std::erase(devices, host_) != 0) devices.push_back(host_);
  return devices;
}

void Placement::list_alternatives(const std::string& graph,
                                  const std::vector<std::string>& assigned, std::string_view list) {
  const std::vector<std::string> names = split_alternatives(list);
  for (const std::string& uri : assigned) {
    if (backend_of(uri) == "local" || std::ranges::count(names, backend_of(uri)) != 0) continue;
    raise(diagnostic(kNotAnAlternative, graph, backend_of(uri), kAlternativesFlag)
              .with_location(location_of(list, *policies_))
              .with_help("add it to the list, or remove the flag"));
  }
  // Whoever names a GPU wants it used, wherever the list has it.
  if (is_gpu(assigned.front())) alternatives_ = {assigned.front()};
  for (const std::string& name : names) {
    const bool is_assigned = name != "local" && std::ranges::count(assigned, name, backend_of) != 0;
    add_once(alternatives_, is_assigned ? assigned.front() : device_uri(name, 0));
  }
}

std::string Placement::device_of(std::string_view path) const {
  const PathPolicy& policy = policies_->at(path);
  return is_gpu(policy.device) ? device_uri(policy.device, policy.ordinal) : host_;
}

bool Placement::may_use_driver() const {
  return is_external_device(host_) || std::ranges::any_of(alternatives_, is_external_device);
}

std::string Placement::kernel_name(const std::string& name, std::string_view path) const {
  const bool stays_on_cpu =
      is_external_device(host_) && !is_external_device(policies_->at(path).device);
  return stays_on_cpu ? std::string(kLocalKernelPrefix) + name : name;
}

}  // namespace Mln::Compiler
