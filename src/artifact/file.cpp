#include <algorithm>

#include <mln/package.hpp>
#include <mln/signing.hpp>

#include "artifact/file_reader.hpp"
#include "artifact/sealed_copy.hpp"

namespace Mln::Package {
namespace {

using Weights = FileReader::Weights;

constexpr Error kUnsigned{3620, "the artifact is not signed"};
constexpr Error kUntrusted{3621, "the artifact is signed by {}, which is not a trusted key"};

FileReader trusted_reader(const Payload& whole, std::span<const PublicKey> keys) {
  FileReader reader(whole);
  const std::optional<PublicKey>& signer = reader.identity().signer;
  if (!signer) {
    raise(diagnostic(kUnsigned).with_help("its publisher signs it with `mln sign`"));
  }
  if (std::ranges::count(keys, *signer) == 0) {
    std::string trusted;
    for (const PublicKey& key : keys) trusted += (trusted.empty() ? "" : ", ") + key_text(key);
    raise(diagnostic(kUntrusted, key_text(*signer))
              .with_help("get it from its publisher again; the trusted keys are: " +
                         (keys.empty() ? "none" : trusted)));
  }
  return reader;
}

}  // namespace

File File::open(const std::string& path) {
  return with_artifact(
      path, [&](const Payload& whole) { return FileReader(whole).read(path, Weights::Unchecked); });
}

File File::open_verified(const std::string& path) {
  return with_artifact(
      path, [&](const Payload& whole) { return FileReader(whole).read(path, Weights::Checked); });
}

File File::open_trusted(const std::string& path, std::span<const PublicKey> keys, Storage storage) {
  return with_artifact(path, [&](const Payload& whole) {
    // First on the file, so that only a size that a trusted key has signed is ever copied. Then all
    // again on the copy, since the file may have changed meanwhile.
    FileReader reader = trusted_reader(whole, keys);
    if (storage == Storage::PrivateCopy) reader = trusted_reader(sealed_copy(whole), keys);
    return reader.read(path, Weights::Checked);
  });
}

}  // namespace Mln::Package
