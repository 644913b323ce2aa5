#pragma once

// Turns a plain typed function into an instruction handler. The VM's operations and the host
// primitives are both written this way, and their C++ types give the signature that the decoder
// holds the bytecode to:
//
//   32-bit integers, bool   i        T&                      r, which must be a T
//   64-bit integers         I        T*, Ref<T>              r, which may be null
//   float                   f        Repeated<T>             C...D
//   std::tuple<T...>        T...     Immediate<T, letter>    letter
//
// `Machine&`, `Host&` and `CallSite` come from the VM, and have no letter.

#include <concepts>
#include <cstring>
#include <string>
#include <tuple>
#include <type_traits>

#include "mlrt/graphrt/vm/machine.hpp"

namespace M::GraphRT {

struct Native {
  Handler handler = nullptr;
  std::string argument_types;
  std::string result_types;
  /// For `Instruction::target`.
  std::uint32_t target = 0;
};

/// An operand that is stored in the instruction.
template <typename T, char Letter>
struct Immediate {
  T value;
};
using Literal32 = Immediate<std::uint32_t, 'n'>;
using Literal64 = Immediate<std::uint64_t, 'N'>;
using ConstantIndex = Immediate<std::uint32_t, 'c'>;
using GlobalRefIndex = Immediate<std::uint32_t, 'R'>;
template <typename T>
using GlobalOffset = Immediate<std::uint32_t, sizeof(T) == 8 ? 'G' : 'g'>;
/// Not needed: an object's type is checked where it is used.
using TypeIndex = Immediate<std::uint32_t, 't'>;

/// Tells apart the places from which a primitive is called.
enum class CallSite : std::uintptr_t {};

using Cursor = const std::uint16_t*;

/// How a `T` is read from and written to the operands at a cursor.
template <typename T>
struct Operand;

template <typename T>
  requires std::is_arithmetic_v<T>
struct Operand<T> {
  using Stored = std::conditional_t<std::same_as<T, bool>, std::uint32_t, T>;
  static_assert(sizeof(Stored) == 4 || std::integral<T> == (sizeof(Stored) == 8));
  static constexpr std::size_t kEntries = 1;
  static void describe(std::string& types) {
    types += std::same_as<T, float> ? 'f' : sizeof(T) == 8 ? 'I' : 'i';
  }
  static T read(const Frame& frame, Cursor& at) { return frame.get<Stored>(*at++); }
  static void write(const Frame& frame, Cursor& at, T value) { frame.set<Stored>(*at++, value); }
};

struct RefOperand {
  static constexpr std::size_t kEntries = 1;
  static void describe(std::string& types) { types += 'r'; }
};

template <std::derived_from<Object> T>
struct Operand<T&> : RefOperand {
  static T& read(const Frame& frame, Cursor& at) { return cast<T>(frame.refs[*at++].get()); }
};

template <std::derived_from<Object> T>
struct Operand<T*> : RefOperand {
  static T* read(const Frame& frame, Cursor& at) {
    Object* object = frame.refs[*at++].get();
    if constexpr (std::same_as<T, Object>) {
      return object;
    } else {
      return object != nullptr ? &cast<T>(object) : nullptr;
    }
  }
  static void write(const Frame& frame, Cursor& at, T* object) { frame.refs[*at++] = object; }
};

template <typename T>
struct Operand<Ref<T>> : RefOperand {
  static void write(const Frame& frame, Cursor& at, const Ref<T>& object) {
    frame.refs[*at++] = object.get();
  }
};

template <typename T, char Letter>
struct Operand<Immediate<T, Letter>> {
  static void describe(std::string& types) { types += Letter; }
  static Immediate<T, Letter> read(const Frame&, Cursor& at) {
    T value;
    std::memcpy(&value, at, sizeof value);
    at += sizeof value / sizeof *at;
    return {value};
  }
};

template <typename... T>
struct Operand<std::tuple<T...>> {
  static constexpr std::size_t kEntries = sizeof...(T);
  static void describe(std::string& types) { (Operand<T>::describe(types), ...); }
  static std::tuple<T...> read(const Frame& frame, Cursor& at) {
    return std::tuple<T...>{Operand<T>::read(frame, at)...};
  }
  static void write(const Frame& frame, Cursor& at, const std::tuple<T...>& values) {
    std::apply([&](const T&... value) { (Operand<T>::write(frame, at, value), ...); }, values);
  }
};

/// Any number of `T`, read from the registers on demand.
template <typename T>
class Repeated {
 public:
  Repeated(const Frame& frame, Cursor first, std::size_t size)
      : frame_(frame), first_(first), size_(size) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] T operator[](std::size_t index) const {
    Cursor at = first_ + index * Operand<T>::kEntries;
    return Operand<T>::read(frame_, at);
  }

 private:
  const Frame& frame_;
  Cursor first_;
  std::size_t size_;
};

template <typename T>
struct Operand<Repeated<T>> {
  static void describe(std::string& types) {
    types += 'C';
    Operand<T>::describe(types);
    types += 'D';
  }
  static Repeated<T> read(const Frame& frame, Cursor& at) {
    const std::size_t size = *at++;
    return {frame, std::exchange(at, at + size * Operand<T>::kEntries), size};
  }
};

struct ImplicitOperand {
  static void describe(std::string&) {}
};

template <>
struct Operand<void> : ImplicitOperand {};

template <>
struct Operand<Machine&> : ImplicitOperand {
  static Machine& read(const Frame& frame, Cursor&) { return frame.machine; }
};

template <>
struct Operand<Host&> : ImplicitOperand {
  static Host& read(const Frame& frame, Cursor&) { return frame.machine.host(); }
};

template <>
struct Operand<CallSite> : ImplicitOperand {
  static CallSite read(const Frame&, Cursor& at) {
    return CallSite{reinterpret_cast<std::uintptr_t>(at)};
  }
};

namespace Detail {

template <typename Callable, typename Pointer>
struct Binding;

template <typename Callable, typename Result, typename... Args>
struct Binding<Callable, Result (*)(Args...)> {
  /// A constructor, because only braces evaluate their arguments in order.
  struct Call {
    [[gnu::always_inline]] Call(const Frame& frame, Cursor& at, Args... arguments) {
      if constexpr (std::is_void_v<Result>) {
        Callable{}(arguments...);
      } else {
        Operand<Result>::write(frame, at, Callable{}(arguments...));
      }
    }
  };

  static const Instruction* run(Frame& frame, const Instruction* instruction) {
    Cursor at = frame.operands + instruction->operands;
    const Call call{frame, at, Operand<Args>::read(frame, at)...};
    return instruction + 1;
  }
};

template <typename... T>
[[gnu::noinline]] std::string describe() {
  std::string types;
  (Operand<T>::describe(types), ...);
  return types;
}

template <typename Result, typename... Args>
[[gnu::noinline]] Native make_native(Handler handler, Result (*)(Args...)) {
  return {handler, describe<Args...>(), describe<Result>()};
}

}  // namespace Detail

/// Binds a lambda that captures nothing.
template <typename Lambda>
[[nodiscard]] Native native(Lambda lambda) {
  using Pointer = decltype(+lambda);
  return Detail::make_native(Detail::Binding<Lambda, Pointer>::run, Pointer{});
}

/// Binds a function.
template <auto Function>
[[nodiscard]] Native native() {
  using Pointer = decltype(Function);
  using Callable = std::integral_constant<Pointer, Function>;
  return Detail::make_native(Detail::Binding<Callable, Pointer>::run, Pointer{});
}

}  // namespace M::GraphRT
