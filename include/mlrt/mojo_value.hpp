#pragma once

#include <memory>
#include <utility>

namespace M {

/// The only owner of an object that Mojo code made. It runs the object's Mojo destructor exactly
/// once, unless it has released the object first. It needs no Mojo runtime of its own.
class MojoValue {
 public:
  /// An `abi("C")` function of Mojo that destroys the object and frees its memory.
  using Destructor = void (*)(void* object);

  /// Owns nothing.
  MojoValue() = default;

  /// Takes `object` over from Mojo, which must no longer use it. A null one gives an empty value.
  /// `library` keeps the destructor's code loaded, and is let go after it has run.
  ///
  /// Throws Diagnostic E3540 if `destructor` is null. The caller then still owns the object.
  [[nodiscard]] static MojoValue adopt(void* object, Destructor destructor,
                                       std::shared_ptr<const void> library = {});

  MojoValue(MojoValue&& other) noexcept { swap(other); }
  /// Destroys the object that this held.
  MojoValue& operator=(MojoValue&& other) noexcept {
    MojoValue(std::move(other)).swap(*this);
    return *this;
  }
  ~MojoValue();

  [[nodiscard]] explicit operator bool() const noexcept { return object_ != nullptr; }

  /// Lends the object to a Mojo function, which must not keep it.
  [[nodiscard]] void* get() const noexcept { return object_; }

  /// Gives the object up, for Mojo to adopt, and becomes empty. It also lets go of `library`.
  [[nodiscard]] void* release() noexcept;

  /// Destroys the object now.
  void reset() noexcept { *this = MojoValue(); }

 private:
  void swap(MojoValue& other) noexcept;

  void* object_ = nullptr;
  Destructor destructor_ = nullptr;
  std::shared_ptr<const void> library_;
};

}  // namespace M
