#pragma once

// The PEM files of Ed25519 keys (RFC 8410). No diagnostic quotes one.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include <sodium/utils.h>

namespace Mln::Package {

inline constexpr std::size_t kKeyBytes = 32;
/// A public key, or the seed of a secret one.
using KeyBytes = std::array<std::uint8_t, kKeyBytes>;

enum class KeyKind { Public, Secret };

/// An array for secrets, which leaves none behind in memory.
template <typename T, std::size_t Size>
struct Wiped : std::array<T, Size> {
  Wiped() : std::array<T, Size>{} {}
  Wiped(const Wiped&) = delete;
  Wiped& operator=(const Wiped&) = delete;
  ~Wiped() { sodium_memzero(this->data(), Size * sizeof(T)); }
};

/// Throws Diagnostic E606 if the file is unreadable, and E3624 unless it has one key of that kind.
/// Warns if it is secret and others can read it.
void read_key_file(const std::string& path, KeyKind kind, KeyBytes& key);

/// A key file that did not exist before, and is removed again unless it is kept.
class NewKeyFile {
 public:
  /// Throws Diagnostic E3623 if `path` exists, and E607 if it cannot be written.
  NewKeyFile(std::string path, KeyKind kind, const KeyBytes& key);
  NewKeyFile(const NewKeyFile&) = delete;
  NewKeyFile& operator=(const NewKeyFile&) = delete;
  ~NewKeyFile();

  void keep() { is_kept_ = true; }

 private:
  std::string path_;
  bool is_kept_ = false;
};

}  // namespace Mln::Package
