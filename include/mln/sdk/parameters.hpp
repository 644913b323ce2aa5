#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <mln/sdk/source.hpp>
#include <mln/sdk/tensor.hpp>
#include <mln/sdk/weight.hpp>

namespace Mln::Sdk {

class Module;

/// A module's weights by name. Each has the graph path `<module path>.<name>`.
class Parameters {
 public:
  explicit Parameters(const Module& owner) : owner_(&owner) {}

  /// Raises E1002 if `name` is taken.
  void insert(std::string name, Weight weight);
  [[nodiscard]] bool contains(std::string_view name) const;
  /// The weight as a value of the graph, stored by its policy's codec. Raises E1003 if absent.
  [[nodiscard]] Tensor at(std::string_view name, Source where = {}) const;

  [[nodiscard]] auto begin() const { return entries_.begin(); }
  [[nodiscard]] auto end() const { return entries_.end(); }

 private:
  const Module* owner_;
  std::vector<std::pair<std::string, Weight>> entries_;
};

}  // namespace Mln::Sdk
