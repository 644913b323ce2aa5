#include <mln/sdk/scope.hpp>

namespace Mln::Sdk {
namespace {

// An operator has no argument that could say which module it is written in.
thread_local const Scope* innermost = nullptr;

}  // namespace

Scope::Scope(Operations& operations, std::optional<Source> caller)
    : operations_(&operations), outer_(innermost) {
  if (caller) caller_ = line_for(*caller);
  innermost = this;
}

Scope::~Scope() {
  innermost = outer_;
}

Operations* Scope::operations() {
  return innermost == nullptr ? nullptr : innermost->operations_;
}

Source Scope::line_for(Source own) {
  return innermost == nullptr ? own : innermost->caller_.value_or(own);
}

}  // namespace Mln::Sdk
