#pragma once

#include <array>
#include <cstdint>
#include <span>

#include <sodium/crypto_generichash_blake2b.h>

namespace Mln::Package {

/// BLAKE2b-256: of libsodium's hashes the only one with vector code, at about 1 GB/s.
using Hash = std::array<std::uint8_t, 32>;

/// Must precede any other call of libsodium. Any thread may call it, any number of times.
void start_sodium();

class Hasher {
 public:
  Hasher();
  void add(std::span<const std::uint8_t> bytes);
  [[nodiscard]] Hash finish();

 private:
  crypto_generichash_blake2b_state state_{};
};

}  // namespace Mln::Package
