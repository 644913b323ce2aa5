#include <filesystem>

#include <mln/signing.hpp>

#include "artifact/file_reader.hpp"

namespace Mln::Package {

PublicKey sign(const std::string& path, const std::string& secret_path) {
  const SecretKey key(secret_path);
  with_artifact(path, [&](const Payload& whole) {
    const FileReader reader(whole);
    // The weights are checked while they are copied.
    static_cast<void>(reader.read(path, FileReader::Weights::Unchecked));
    const Layout bare = without_signature(reader.layout());
    const StoredSignature signature = sign_digest(bare.header.hash, key);
    const Layout layout = with_signature(bare, signature);

    // A link stays one.
    std::error_code gone;
    const std::string target = std::filesystem::canonical(path, gone);
    AtomicFile file(gone ? path : target);
    for (std::size_t i = 0; i < bare.table.size(); ++i) {
      const SectionEntry& old = reader.layout().table[i];
      const Payload payload = whole.slice(old.offset, old.size);
      expect_hash(old, write_section(file, layout.table[i].offset, payload));
    }
    file.write(layout.table.back().offset, raw_bytes<StoredSignature>({&signature, 1}));
    write_layout(file, layout);
    file.sync();
    file.commit();
  });
  return key.public_key();
}

}  // namespace Mln::Package
