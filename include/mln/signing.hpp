#pragma once

// Keys, and signing an artifact with them. `File::open_trusted` checks a signature.
//
// A key file is Ed25519 in PEM, as RFC 8410 has it and OpenSSL writes it. It may be a pipe.

#include <string>

#include <mln/package.hpp>

namespace Mln::Package {

/// Writes a new pair, both files or neither. Only its owner can read the secret one.
///
/// Throws Diagnostic E3623 if either exists, and E607 if one cannot be written.
PublicKey generate_keys(const std::string& secret_path, const std::string& public_path);

/// Throws Diagnostic E606 if the file is unreadable, and E3624 unless it has one public key.
[[nodiscard]] PublicKey read_public_key(const std::string& path);

/// 64 hexadecimal digits.
[[nodiscard]] std::string key_text(const PublicKey& key);

/// Replaces the artifact at `path`, whole or not at all, by one that has this key's signature in
/// place of any other. The same artifact and key give the same bytes. Returns the signer.
///
/// Throws Diagnostic as `File::open_verified` and `read_public_key` do, and E607.
PublicKey sign(const std::string& path, const std::string& secret_path);

}  // namespace Mln::Package
