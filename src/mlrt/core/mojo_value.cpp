#include <mlrt/mojo_value.hpp>

#include <mln/error.hpp>

namespace M {
namespace {

constexpr Mln::Error kNoDestructor{3540, "cannot adopt a Mojo object without its destructor"};

}  // namespace

MojoValue MojoValue::adopt(void* object, Destructor destructor,
                           std::shared_ptr<const void> library) {
  if (destructor == nullptr) {
    Mln::raise(Mln::diagnostic(kNoDestructor)
                   .with_help("`@export` an `abi(\"C\")` function that destroys and frees it"));
  }
  MojoValue value;
  value.object_ = object;
  value.destructor_ = destructor;
  value.library_ = std::move(library);
  return value;
}

MojoValue::~MojoValue() {
  if (object_ != nullptr) destructor_(object_);
}

void* MojoValue::release() noexcept {
  library_.reset();
  return std::exchange(object_, nullptr);
}

void MojoValue::swap(MojoValue& other) noexcept {
  std::swap(object_, other.object_);
  std::swap(destructor_, other.destructor_);
  library_.swap(other.library_);
}

}  // namespace M
