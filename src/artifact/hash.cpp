#include "artifact/hash.hpp"

#include <sodium/core.h>

namespace Mln::Package {

void start_sodium() {
  // This picks the code for the CPU. If it fails, the portable code gives the same hashes.
  [[maybe_unused]] static const int initialized = sodium_init();
}

Hasher::Hasher() {
  start_sodium();
  crypto_generichash_blake2b_init(&state_, nullptr, 0, sizeof(Hash));
}

void Hasher::add(std::span<const std::uint8_t> bytes) {
  crypto_generichash_blake2b_update(&state_, bytes.data(), bytes.size());
}

Hash Hasher::finish() {
  Hash hash{};
  crypto_generichash_blake2b_final(&state_, hash.data(), hash.size());
  return hash;
}

}  // namespace Mln::Package
