#pragma once

// The parameters of a host primitive that is a typed C++ function:
//
//   void scale(M::Input<float> x, float factor, M::Output<float> y);
//
// `Input<T>` and plain numbers take the graph's operands in order, and `Output<T>` its results. All
// are views, valid until the primitive ends, so asynchronous work captures them by value.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>

#include <mlrt/host_call.h>
#include <mln/dtype.hpp>
#include <mln/error.hpp>

namespace M {

/// The elements of a tensor. `T` is `float`, `bool` or an integer of fixed width, and must be just
/// the tensor's dtype; or `std::byte`, for the bytes of any dtype.
template <typename T>
class Elements : public std::span<T> {
 public:
  explicit Elements(const mlrt_operand& operand)
      : std::span<T>(static_cast<T*>(operand.data), operand.bytes / sizeof(T)),
        operand_(&operand) {}

  [[nodiscard]] std::span<const std::int64_t> shape() const {
    return {operand_->shape, operand_->rank};
  }
  [[nodiscard]] Mln::DType dtype() const { return *Mln::parse_dtype(operand_->dtype); }

 private:
  const mlrt_operand* operand_;
};

template <typename T>
using Input = Elements<const T>;
/// Starts with unspecified contents.
template <typename T>
using Output = Elements<T>;

/// The whole call, as a parameter in any position. A function with no other operand takes any
/// number of them.
class HostCall {
 public:
  explicit HostCall(const mlrt_host_call& call) : call_(&call) {}

  [[nodiscard]] std::span<const mlrt_operand> inputs() const {
    return {call_->inputs, call_->input_count};
  }
  [[nodiscard]] std::span<const mlrt_operand> outputs() const {
    return {call_->outputs, call_->output_count};
  }
  /// Whether the graph's call has failed or was cancelled. The primitive may then end at once.
  [[nodiscard]] bool is_cancelled() const { return call_->is_cancelled(call_) != 0; }

 private:
  const mlrt_host_call* call_;
};

struct Arity {
  std::size_t inputs = 0;
  std::size_t outputs = 0;

  bool operator==(const Arity&) const = default;
};

namespace Detail {

inline constexpr Mln::Error kWrongOperand{3331, "{} {} is {}{}, and the primitive takes {} {}"};

template <typename T>
constexpr std::string_view element_name() {
  constexpr std::string_view kName = std::is_same_v<T, float>           ? "f32"
                                     : std::is_same_v<T, bool>          ? "bool"
                                     : std::is_same_v<T, std::int8_t>   ? "i8"
                                     : std::is_same_v<T, std::int16_t>  ? "i16"
                                     : std::is_same_v<T, std::int32_t>  ? "i32"
                                     : std::is_same_v<T, std::int64_t>  ? "i64"
                                     : std::is_same_v<T, std::uint8_t>  ? "u8"
                                     : std::is_same_v<T, std::uint32_t> ? "u32"
                                     : std::is_same_v<T, std::uint64_t> ? "u64"
                                                                        : "";
  static_assert(!kName.empty() || std::is_same_v<T, std::byte>, "no tensor has such elements");
  return kName;
}

template <typename T>
inline constexpr bool kIsOutput = false;
template <typename T>
inline constexpr bool kIsOutput<Elements<T>> = !std::is_const_v<T>;

template <typename T>
inline constexpr bool kIsInput = std::is_arithmetic_v<T>;
template <typename T>
inline constexpr bool kIsInput<Elements<T>> = std::is_const_v<T>;

/// Hands out the operands of a call in order, each checked against its parameter's type.
class OperandReader {
 public:
  explicit OperandReader(const mlrt_host_call& call) : call_(call) {}

  /// A parameter that is no operand is the one of its type in `extras`.
  template <typename T, typename Extras>
  T next(const Extras& extras) {
    if constexpr (std::is_arithmetic_v<T>) {
      return *static_cast<const T*>(checked<T>("input", call_.inputs, read_.inputs++, true).data);
    } else if constexpr (kIsInput<T>) {
      return T(checked<typename T::value_type>("input", call_.inputs, read_.inputs++));
    } else if constexpr (kIsOutput<T>) {
      return T(checked<typename T::value_type>("output", call_.outputs, read_.outputs++));
    } else {
      return std::get<T>(extras);
    }
  }

 private:
  template <typename T>
  static const mlrt_operand& checked(std::string_view role, const mlrt_operand* operands,
                                     std::size_t index, bool is_scalar = false) {
    const mlrt_operand& operand = operands[index];
    constexpr std::string_view kWanted = element_name<T>();
    if ((!kWanted.empty() && kWanted != operand.dtype) || (is_scalar && operand.rank != 0)) {
      Mln::raise(kWrongOperand, role, index, operand.dtype, std::span(operand.shape, operand.rank),
                 is_scalar ? "a scalar of" : "a tensor of", kWanted);
    }
    return operand;
  }

  const mlrt_host_call& call_;
  Arity read_;
};

template <typename StdFunction>
struct TypedCall;

template <typename Returned, typename... Parameters>
struct TypedCall<std::function<Returned(Parameters...)>> {
  using Result = Returned;

  template <typename T>
  static constexpr bool kTakes = (std::is_same_v<std::remove_cvref_t<Parameters>, T> || ...);

  static constexpr std::optional<Arity> arity() {
    constexpr Arity kCounted{(std::size_t{0} + ... + kIsInput<std::remove_cvref_t<Parameters>>),
                             (std::size_t{0} + ... + kIsOutput<std::remove_cvref_t<Parameters>>)};
    if (kCounted == Arity{} && kTakes<HostCall>) return std::nullopt;
    return kCounted;
  }

  /// `call` has `arity()`.
  template <typename Function, typename... Extras>
  static Result invoke(const Function& function, const mlrt_host_call& call,
                       const Extras&... extras) {
    [[maybe_unused]] OperandReader reader(call);
    [[maybe_unused]] const std::tuple others{HostCall(call), extras...};
    // Only braces evaluate their arguments in order.
    return std::apply(function, std::tuple<std::remove_cvref_t<Parameters>...>{
                                    reader.next<std::remove_cvref_t<Parameters>>(others)...});
  }
};

template <typename Function>
using TypedCallOf = TypedCall<decltype(std::function(std::declval<Function>()))>;

}  // namespace Detail
}  // namespace M
