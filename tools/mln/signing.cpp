// `keygen`, `sign` and `verify`.

#include <mln/signing.hpp>

#include "commands.hpp"
#include "io.hpp"

namespace Mln::Tool {

void generate_keys(const std::string& name) {
  const Package::PublicKey key = Package::generate_keys(name + ".key", name + ".pub");
  print_status("Created", message("{}.key, to keep secret, and {}.pub: {}", name, name,
                                  Package::key_text(key)));
}

void sign(const std::string& artifact, const std::string& secret_key) {
  const Package::PublicKey signer = Package::sign(artifact, secret_key);
  print_status("Signed", message("{} as {}", artifact, Package::key_text(signer)));
}

void verify(const std::string& artifact, const std::vector<std::string>& public_keys) {
  using Package::File;
  std::vector<Package::PublicKey> keys;
  keys.reserve(public_keys.size());
  for (const std::string& path : public_keys) keys.push_back(Package::read_public_key(path));
  const File file = keys.empty() ? File::open_verified(artifact)
                                 : File::open_trusted(artifact, keys, File::Storage::InPlace);
  const std::optional<Package::PublicKey>& signer = file.signer();
  const std::string origin = signer ? "signed by " + Package::key_text(*signer) : "not signed";
  print_status("Verified", message("{} is intact, and {}", artifact, origin));
  if (signer && keys.empty()) {
    print_status("Note", "anyone can sign: `--key` checks that it was the publisher");
  }
}

}  // namespace Mln::Tool
