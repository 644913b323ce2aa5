#include "artifact/signature.hpp"

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

namespace Mln::Package {
namespace {

/// The prefix keeps a signature that the key made for another purpose from passing as this one.
std::vector<std::uint8_t> statement(const Hash& digest) {
  constexpr std::string_view kPurpose = "MyeLiN artifact signature 1\n";
  std::vector<std::uint8_t> bytes(kPurpose.size() + digest.size());
  std::ranges::copy(digest, std::ranges::copy(kPurpose, bytes.begin()).out);
  return bytes;
}

bool is_signature(const SectionEntry& entry) {
  return entry.type == SectionType::Signature;
}

}  // namespace

Identity read_identity(const Payload& file, const Layout& layout) {
  if (std::ranges::none_of(layout.table, is_signature)) return {layout.header.hash, std::nullopt};
  StoredSignature signature;
  const SectionEntry& last = layout.table.back();
  expect_intact(last.size == sizeof signature, "its signature is out of place");
  read_at(file, last.offset, mutable_raw_bytes<StoredSignature>({&signature, 1}));

  const Layout bare = without_signature(layout);
  expect_intact(with_signature(bare, signature).header.hash == layout.header.hash &&
                    has_signed(signature.signer, statement(bare.header.hash), signature.value),
                "it does not match its signature");
  return {bare.header.hash, signature.signer};
}

Layout without_signature(Layout layout) {
  std::erase_if(layout.table, is_signature);
  return packed(std::move(layout));
}

Layout with_signature(Layout layout, const StoredSignature& signature) {
  Hasher hasher;
  hasher.add(raw_bytes<StoredSignature>({&signature, 1}));
  layout.table.push_back({.type = SectionType::Signature,
                          .flags = kOptionalSection,
                          .size = sizeof signature,
                          .hash = hasher.finish()});
  return packed(std::move(layout));
}

StoredSignature sign_digest(const Hash& digest, const SecretKey& key) {
  return {key.public_key(), key.sign(statement(digest))};
}

}  // namespace Mln::Package
