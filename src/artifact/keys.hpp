#pragma once

// Ed25519. keys.cpp also has the functions on keys of <mln/signing.hpp>.

#include <array>
#include <cstdint>
#include <span>
#include <string>

#include <mln/package.hpp>

#include "artifact/key_file.hpp"

namespace Mln::Package {

using Ed25519Signature = std::array<std::uint8_t, 64>;

class SecretKey {
 public:
  /// Throws Diagnostic E606 if the file is unreadable, and E3624 unless it has one secret key.
  explicit SecretKey(const std::string& path);

  [[nodiscard]] const PublicKey& public_key() const { return public_key_; }
  [[nodiscard]] Ed25519Signature sign(std::span<const std::uint8_t> statement) const;

 private:
  PublicKey public_key_{};
  Wiped<std::uint8_t, 64> expanded_;
};

[[nodiscard]] bool has_signed(const PublicKey& key, std::span<const std::uint8_t> statement,
                              const Ed25519Signature& signature);

}  // namespace Mln::Package
