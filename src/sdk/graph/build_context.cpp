#include "sdk/graph/build_context.hpp"

#include <mln/error.hpp>
#include <syn/build.hpp>

namespace Syn::Build {
namespace {

constexpr Mln::Error kNoBuild{1010, "`Syn::Build::{}` works only while a graph is being built"};

thread_local Context* current_context = nullptr;

Context& context_for(std::string_view function) {
  if (current_context == nullptr) Mln::raise(kNoBuild, function);
  return *current_context;
}

}  // namespace

Context::Context() : outer_(current_context) {
  current_context = this;
}

Context::~Context() {
  current_context = outer_;
}

Context* Context::current() {
  return current_context;
}

std::optional<std::string> file(std::string_view graph, std::string_view name) {
  return context_for("file").file(graph, name);
}

std::optional<std::string> metadata(std::string_view graph) {
  return context_for("metadata").metadata(graph);
}

std::vector<std::string> weight_keys(std::string_view graph) {
  return context_for("weight_keys").weight_keys(graph);
}

std::vector<float> weight_values(std::string_view graph, std::string_view key,
                                 const std::vector<std::int64_t>& shape) {
  return context_for("weight_values").weight_values(graph, key, shape);
}

void asset(std::string_view name, std::string_view bytes) {
  context_for("asset").asset(name, bytes);
}

std::string codec(std::string_view path) {
  return context_for("codec").codec(path);
}

bool has_kernels(std::string_view path) {
  return context_for("has_kernels").has_kernels(path);
}

}  // namespace Syn::Build
