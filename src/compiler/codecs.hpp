#pragma once

#include <deque>
#include <memory>
#include <string>

#include <mln/sdk/functional/source.hpp>

#include "compiler/plugin.hpp"
#include "compiler/policies.hpp"

namespace Mln::Compiler {

struct PublishedCodec {
  ExportName name;
  std::shared_ptr<Sdk::Codec> codec;
  /// Whether it is of the package `quantizations` that came with the product.
  bool is_standard;

  /// The form in which kernels read this codec's matrices; null if there is none.
  [[nodiscard]] const PanelCodec* panels() const {
    return is_standard ? find_panel_codec(name.symbol) : nullptr;
  }
  [[nodiscard]] bool is_f32() const { return is_standard && name.symbol == "f32"; }
};

/// The codecs of a project, and which of them stores each weight.
class Codecs {
 public:
  /// `policies` must outlive this object.
  explicit Codecs(const Policies& policies) : policies_(&policies) {}

  void add(PublishedCodec codec) { codecs_.push_back(std::move(codec)); }

  /// By `package:export`, or by a bare name, for which the standard codecs come last. The empty
  /// format is `f32`. Throws E2010 if there is none, and E2017 if there are several.
  [[nodiscard]] const PublishedCodec& find(const std::string& format,
                                           const std::string& location) const;

  /// That of its policy, or `f32` for a weight that the codec does not support or is not given.
  [[nodiscard]] const PublishedCodec& storing(const Sdk::Functional::Const& source) const;

 private:
  const Policies* policies_;
  std::deque<PublishedCodec> codecs_;
};

/// The weight of `source`, named by its checkpoint key.
[[nodiscard]] Sdk::Weight named_weight(const Sdk::Functional::Const& source);

}  // namespace Mln::Compiler
