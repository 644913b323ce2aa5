#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <mln/sdk/operation.hpp>
#include <mln/sdk/weight.hpp>

namespace Mln::Weight {

/// Whether a weight's mapped pages stay in the process's memory between calls.
enum class Residency { Retained, Volatile };

}  // namespace Mln::Weight

namespace Mln::Sdk {
namespace Parameter {

/// One of the parameters that store a weight. Its name is the weight's, followed by `suffix`.
struct Component {
  std::string suffix;
  std::vector<std::uint8_t> bytes;
};

}  // namespace Parameter

/// A way to store weights. `PUBLISH` it, and name it in a scheme of the root project.
///
/// The build calls `encode` with a whole tensor, from several threads at once; `RowCodec` asks for
/// slabs instead. Of each group of overloads, override the shortest that will do: the longer ones
/// default to it.
class Codec {
 public:
  enum class Scope { Any, Constant, Input, Output, Internal };
  enum class Lifetime { Any, Immutable, Invocation, Session };
  enum class Update { None, Whole, Region };

  /// The scheme that chose this codec, as the manifest has it.
  struct Scheme {
    Scope scope = Scope::Any;
    Lifetime lifetime = Lifetime::Any;
    Update update = Update::None;
    Mln::Weight::Residency residency = Mln::Weight::Residency::Retained;
    std::string format{};
  };

  /// Holds any codec, or none. Copies share it.
  class Format {
   public:
    Format() = default;
    template <std::derived_from<Codec> C>
    Format(C codec) : codec_(std::make_shared<C>(std::move(codec))) {}

    [[nodiscard]] Codec* get() const { return codec_.get(); }
    explicit operator bool() const { return codec_ != nullptr; }

   private:
    std::shared_ptr<Codec> codec_;
  };

  virtual ~Codec() = default;

  /// The name of the stored bytes' layout: `name`, unless overridden. A codec in `myelin.formats`
  /// reads the tensors to which a checkpoint gives this dtype.
  [[nodiscard]] virtual std::string storage_name() const;

  /// Builds `weight`'s values, with its shape and as `dtype`, from what `encode` stored.
  ///
  /// `Const(Weight{weight.name + suffix, shape}, false, element)` is the component `suffix`: its
  /// bytes as they are, little-endian, read as any shape and dtype of that size.
  virtual Tensor decode(Operations& operations, const Weight& weight, DType dtype) = 0;
  virtual Tensor decode(Operations& operations, const Weight& weight, const Scheme& scheme,
                        DType dtype);

  /// True unless overridden. A weight that its codec does not support stays f32.
  [[nodiscard]] virtual bool supports(const Weight& weight) const;
  [[nodiscard]] virtual bool supports(const Weight& weight, const Scheme& scheme) const;

  /// Stores `values`, which are in row-major order. The first two make the one component whose
  /// suffix is empty. Raises E1020 unless overridden.
  [[nodiscard]] virtual std::vector<std::uint8_t> encode(std::span<const float> values) const;
  [[nodiscard]] virtual std::vector<std::uint8_t> encode(std::span<const float> values,
                                                         const Scheme& scheme) const;
  [[nodiscard]] virtual std::vector<Parameter::Component> encode(std::span<const float> values,
                                                                 const Weight& weight,
                                                                 const Scheme& scheme) const;

  /// Reads a checkpoint's tensor. Raises E1020 unless overridden.
  [[nodiscard]] virtual std::vector<float> decode(std::span<const std::uint8_t> bytes) const;
  [[nodiscard]] virtual std::vector<float> decode(std::span<const std::uint8_t> bytes,
                                                  const Scheme& scheme) const;

  std::string name;
};

}  // namespace Mln::Sdk
