#include <algorithm>

#include "mlrt/graphrt/errors.hpp"
#include "mlrt/graphrt/user/imports.hpp"
#include "mlrt/graphrt/vm/primitive_registry.hpp"

namespace M::GraphRT {
namespace {

constexpr Mln::Error kOtherArity{
    3332, "the graph has {} inputs and {} outputs for host primitive `{}`, which takes {} and {}"};
constexpr Mln::Error kBadPrimitiveName{3333, "a host primitive cannot be named `{}`: {}"};

void check_names(std::span<const HostPrimitive> primitives) {
  for (const HostPrimitive& primitive : primitives) {
    const std::string& name = primitive.name;
    if (!is_user_name(name)) {
      Mln::raise(kBadPrimitiveName, name,
                 "it must be `module.function`, outside `hal` and `io_parameters`");
    }
    if (std::ranges::count(primitives, name, &HostPrimitive::name) > 1) {
      Mln::raise(kBadPrimitiveName, name, "another one is");
    }
  }
}

[[noreturn]] void raise_missing(std::string_view name, std::span<const HostPrimitive> primitives) {
  std::string known;
  for (const HostPrimitive& primitive : primitives) {
    known +=
        Mln::message("{}`{}`", known.empty() ? "the host primitives are: " : ", ", primitive.name);
  }
  Mln::raise(Mln::diagnostic(kUnknownImport, name)
                 .with_help(known.empty() ? "no host primitive is supplied" : known));
}

}  // namespace

void check_arity(const HostPrimitive& primitive, Arity given) {
  if (!primitive.arity || *primitive.arity == given) return;
  Mln::raise(kOtherArity, given.inputs, given.outputs, primitive.name, primitive.arity->inputs,
             primitive.arity->outputs);
}

std::vector<HostPrimitive> bind_user_imports(const Module& module,
                                             std::span<const HostPrimitive> primitives) {
  check_names(primitives);
  std::vector<HostPrimitive> bound;
  for (const UserImport& import : module.user_imports) {
    const auto primitive = std::ranges::find(primitives, import.name, &HostPrimitive::name);
    if (primitive == primitives.end()) raise_missing(import.name, primitives);
    // A signature does not tell a fence from a tensor, so either reading will do until the call.
    Arity given{import.argument_types.size() - import.results, import.results};
    const bool may_have_fences =
        given.inputs >= 2 && import.argument_types.ends_with(std::string(import.results + 2, 'r'));
    if (may_have_fences && primitive->arity != given) given.inputs -= 2;
    check_arity(*primitive, given);
    bound.push_back(*primitive);
  }
  return bound;
}

}  // namespace M::GraphRT
