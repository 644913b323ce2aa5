#include "artifact/sealed_copy.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <vector>

#include "artifact/layout.hpp"
#include "artifact/streaming.hpp"
#include "base/system_error.hpp"
#include "base/write_at.hpp"

namespace Mln::Package {
namespace {

constexpr Error kNoCopy{3622, "cannot copy the artifact's {} bytes into memory: {}"};

}  // namespace

Payload sealed_copy(const Payload& file) {
  const auto check = [&](bool succeeded) {
    if (succeeded) return;
    raise(diagnostic(kNoCopy, file.size(), system_error_text())
              .with_help("raise the limits on memory and file size, or if only trusted users can "
                         "write to the file, set `runtime.private_copy = false`"));
  };
  const FileDescriptor copy(::memfd_create("mln-artifact", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  check(static_cast<bool>(copy));
  std::vector<std::uint8_t> piece(std::min(kPieceBytes, file.size()));
  for (std::size_t offset = 0; offset < file.size(); offset += piece.size()) {
    piece.resize(std::min(piece.size(), file.size() - offset));
    read_at(file, offset, piece);
    check(write_at(copy, offset, std::as_bytes(std::span(piece))));
  }
  constexpr int kSeals = F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;
  check(::fcntl(copy.get(), F_ADD_SEALS, kSeals) == 0);
  return Payload::file(message("/proc/self/fd/{}", copy.get()), /*stays_open=*/true);
}

}  // namespace Mln::Package
