#pragma once

// What the VM's reference registers hold. An object belongs to one execution context, so counting
// its references needs no atomics.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <mlrt/buffer.hpp>

namespace M::GraphRT {

/// A subclass has a `kType`: its name for diagnostics, and by its address its identity.
class Object {
 public:
  explicit Object(const std::string_view& type) : type_(&type) {}
  virtual ~Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;

  [[nodiscard]] const std::string_view& type() const { return *type_; }

 private:
  template <typename T>
  friend class Ref;

  const std::string_view* type_;
  std::size_t references_ = 0;
};

template <typename T>
class Ref {
 public:
  Ref() = default;
  Ref(T* object) : object_(object) {
    if (object_ != nullptr) ++object_->references_;
  }
  Ref(const Ref& other) : Ref(other.object_) {}
  Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_ != nullptr && --object_->references_ == 0) delete object_;
  }

  [[nodiscard]] T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }

 private:
  T* object_ = nullptr;
};

template <typename T, typename... Args>
[[nodiscard]] Ref<T> make(Args&&... arguments) {
  return new T(std::forward<Args>(arguments)...);
}

[[noreturn]] void raise_wrong_type(const Object* object, std::string_view expected);

/// Throws unless `object` is a `T`.
template <typename T>
[[nodiscard]] T& cast(Object* object) {
  if (object == nullptr || &object->type() != &T::kType) raise_wrong_type(object, T::kType);
  return static_cast<T&>(*object);
}

/// Host bytes: a constant of the module, or scratch that the bytecode fills.
struct Bytes final : Object {
  static constexpr std::string_view kType = "vm.buffer";
  explicit Bytes(Buffer contents) : Object(kType), buffer(std::move(contents)) {}

  [[nodiscard]] std::string_view text() const {
    return {reinterpret_cast<const char*>(buffer.bytes().data()), buffer.size()};
  }

  Buffer buffer;

  /// The bytecode looks up a device function by name before every dispatch. A constant name
  /// remembers the answer, and in what it was looked up.
  const void* looked_up_in = nullptr;
  std::uint32_t lookup_result = 0;
};

struct List final : Object {
  static constexpr std::string_view kType = "vm.list";
  List() : Object(kType) {}

  struct Element {
    std::int64_t integer = 0;
    float number = 0;
    Ref<Object> object;
  };
  std::vector<Element> elements;
};

}  // namespace M::GraphRT
