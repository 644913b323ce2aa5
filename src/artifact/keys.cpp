#include "artifact/keys.hpp"

#include <sodium/crypto_sign_ed25519.h>
#include <sodium/randombytes.h>

#include <mln/signing.hpp>

#include "artifact/hash.hpp"

namespace Mln::Package {

SecretKey::SecretKey(const std::string& path) {
  start_sodium();
  Wiped<std::uint8_t, kKeyBytes> seed;
  read_key_file(path, KeyKind::Secret, seed);
  crypto_sign_ed25519_seed_keypair(public_key_.data(), expanded_.data(), seed.data());
}

Ed25519Signature SecretKey::sign(std::span<const std::uint8_t> statement) const {
  Ed25519Signature signature{};
  crypto_sign_ed25519_detached(signature.data(), nullptr, statement.data(), statement.size(),
                               expanded_.data());
  return signature;
}

bool has_signed(const PublicKey& key, std::span<const std::uint8_t> statement,
                const Ed25519Signature& signature) {
  start_sodium();
  return crypto_sign_ed25519_verify_detached(signature.data(), statement.data(), statement.size(),
                                             key.data()) == 0;
}

PublicKey generate_keys(const std::string& secret_path, const std::string& public_path) {
  start_sodium();
  Wiped<std::uint8_t, kKeyBytes> seed;
  Wiped<std::uint8_t, crypto_sign_ed25519_SECRETKEYBYTES> expanded;
  PublicKey key{};
  randombytes_buf(seed.data(), seed.size());
  crypto_sign_ed25519_seed_keypair(key.data(), expanded.data(), seed.data());

  NewKeyFile secret_file(secret_path, KeyKind::Secret, seed);
  NewKeyFile public_file(public_path, KeyKind::Public, key);
  secret_file.keep();
  public_file.keep();
  return key;
}

PublicKey read_public_key(const std::string& path) {
  PublicKey key{};
  read_key_file(path, KeyKind::Public, key);
  return key;
}

std::string key_text(const PublicKey& key) {
  std::array<char, 2 * kKeyBytes + 1> digits{};
  return sodium_bin2hex(digits.data(), digits.size(), key.data(), key.size());
}

}  // namespace Mln::Package
