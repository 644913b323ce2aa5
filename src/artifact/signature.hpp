#pragma once

// A signature is an optional last section. It signs the digest: the header's hash that the file
// has without it. A signed file must be `packed`, so that the digest decides all its other bytes.

#include <array>
#include <cstdint>
#include <optional>

#include <mln/package.hpp>

#include "artifact/keys.hpp"
#include "artifact/layout.hpp"

namespace Mln::Package {

/// The payload of the section.
struct StoredSignature {
  PublicKey signer{};
  Ed25519Signature value{};
};

static_assert(sizeof(StoredSignature) == 96);

struct Identity {
  Hash digest{};
  std::optional<PublicKey> signer;
};

/// Throws Diagnostic E3603 if there is a signature, and it is not the signer's of this `layout`.
[[nodiscard]] Identity read_identity(const Payload& file, const Layout& layout);

[[nodiscard]] Layout without_signature(Layout layout);
[[nodiscard]] Layout with_signature(Layout layout, const StoredSignature& signature);
[[nodiscard]] StoredSignature sign_digest(const Hash& digest, const SecretKey& key);

}  // namespace Mln::Package
