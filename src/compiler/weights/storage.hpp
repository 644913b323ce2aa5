#pragma once

// How each weight is stored in the artifact.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace Mln::Compiler {

/// A codec that the kernels read directly, as panels of a matrix.
struct PanelCodec {
  std::string_view name;
  std::int64_t (*panel_bytes)(std::int64_t inputs);
  void (*pack)(std::span<const float> rows, std::int64_t inputs, std::span<std::uint8_t> panel);
  /// Whether it has no code for infinities and NaN, and wants its activations quantized too.
  bool is_quantized;
};

[[nodiscard]] std::span<const PanelCodec> panel_codecs();

/// By its bare name or as `quantizations:<name>`; null if there is none.
[[nodiscard]] const PanelCodec* find_codec(std::string_view name);

/// One weight in one layout: what lowering asks the encoder for.
struct StoredWeight {
  /// The checkpoint's key, then the ones to try if that is absent.
  std::vector<std::string> keys;
  /// As in the checkpoint.
  std::vector<std::int64_t> shape;
  std::string graph_path;
  /// Null for dense f32 in the checkpoint's order.
  const PanelCodec* codec = nullptr;
  /// Whether the checkpoint has the matrix as [inputs, outputs].
  bool transposed = false;

  [[nodiscard]] std::int64_t outputs() const { return shape[transposed ? 1 : 0]; }
  [[nodiscard]] std::int64_t inputs() const { return shape[transposed ? 0 : 1]; }
  [[nodiscard]] std::uint64_t bytes() const;
  [[nodiscard]] std::string_view codec_name() const;
  [[nodiscard]] std::string_view layout() const;
  /// What the compiled module asks for. Uses that share a name share the bytes.
  [[nodiscard]] std::string name() const;
};

/// The form in which the list passes from the "lower" command to the "encode" command.
[[nodiscard]] std::string to_json(const std::vector<StoredWeight>& weights);
[[nodiscard]] std::vector<StoredWeight> read_stored_weights(const std::string& path);

}  // namespace Mln::Compiler
