#include <mlrt/io.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <limits>
#include <mutex>
#include <optional>
#include <utility>

#include <mln/error.hpp>

#include "base/checked.hpp"
#include "base/system_error.hpp"
#include "mlrt/core/io/cufile.hpp"

namespace M {
namespace {

constexpr Mln::Error kRefused{3520, "cannot {} {} bytes at offset {}: {}"};
constexpr Mln::Error kTooShort{3521, "the file ends before the {} bytes at offset {} do"};

[[noreturn]] void raise_about(const FileTransfer& transfer, const Mln::Diagnostic& failure) {
  std::error_code not_open;
  Mln::raise(failure.with_location(std::filesystem::read_symlink(transfer.link(), not_open)));
}

[[noreturn]] void refuse(const FileTransfer& transfer, const std::string& cause) {
  raise_about(transfer, Mln::diagnostic(kRefused, transfer.is_read ? "read" : "write",
                                        transfer.buffer.size(), transfer.offset, cause));
}

[[noreturn]] void raise_too_short(const FileTransfer& transfer) {
  raise_about(transfer, Mln::diagnostic(kTooShort, transfer.buffer.size(), transfer.offset));
}

/// Refuses alike for every path, before any byte moves.
void check(const FileTransfer& transfer) {
  const std::size_t size = transfer.buffer.size();
  if (transfer.is_read) transfer.buffer.write(0, {});  // Throws if it is read-only.
  struct stat status{};
  if (::fstat(transfer.descriptor, &status) != 0) refuse(transfer, Mln::system_error_text());
  if (!S_ISREG(status.st_mode)) refuse(transfer, "it is not a regular file");
  const int flags = ::fcntl(transfer.descriptor, F_GETFL);
  if ((flags & O_DIRECT) != 0) refuse(transfer, "the file was opened with O_DIRECT");
  if (transfer.is_read) {
    if (!Mln::in_bounds(transfer.offset, size, status.st_size)) raise_too_short(transfer);
  } else if ((flags & O_APPEND) != 0) {
    refuse(transfer, "the file was opened with O_APPEND, which ignores offsets");
  } else if (!Mln::in_bounds(transfer.offset, size, std::numeric_limits<off_t>::max())) {
    refuse(transfer, Mln::system_error_text(EFBIG));
  }
}

/// Through host memory: the buffer's own, or else the driver's.
IoPath run_on_host(const FileTransfer& transfer) {
  auto position = static_cast<off_t>(transfer.offset);
  const auto move = [&](auto system_call, auto piece) {
    while (!piece.empty()) {
      const ssize_t moved = system_call(transfer.descriptor, piece.data(), piece.size(), position);
      if (moved < 0 && errno == EINTR) continue;
      if (moved < 0) refuse(transfer, Mln::system_error_text());
      if (moved == 0) raise_too_short(transfer);
      piece = piece.subspan(static_cast<std::size_t>(moved));
      position += moved;
    }
  };
  const auto fill = [&](std::span<std::uint8_t> piece) { move(::pread, piece); };
  const auto drain = [&](std::span<const std::uint8_t> piece) { move(::pwrite, piece); };

  const Buffer& buffer = transfer.buffer;
  if (buffer.is_host_visible()) {
    transfer.is_read ? fill(buffer.mutable_bytes()) : drain(buffer.bytes());
    return IoPath::Direct;
  }
  if (buffer.size() == 0) return IoPath::Staged;
  if (transfer.is_read) {
    buffer.device_memory()->write_pieces(buffer.device_offset(), buffer.size(), fill);
  } else {
    buffer.device_memory()->read_pieces(buffer.device_offset(), buffer.size(), drain);
  }
  return IoPath::Staged;
}

}  // namespace

struct Io::State {
  explicit State(std::string name) : library(std::move(name)) {}

  IoResult run(const FileTransfer& transfer) {
    check(transfer);
    std::string failure;
    const auto try_cufile = [&](void* base) {
      std::call_once(opening, [&] { cufile.emplace(library); });
      failure = cufile->run(transfer, base);
    };
    const DeviceMemory* memory = transfer.buffer.device_memory();
    const bool has_tried =
        memory != nullptr && !library.empty() && memory->with_cuda_address(try_cufile);
    if (has_tried && failure.empty()) return {IoPath::CuFile};
    return {run_on_host(transfer), std::move(failure)};
  }

  std::string library;
  std::once_flag opening;
  std::optional<CuFile> cufile;
};

Io::Io(std::string cufile_library) : state_(std::make_unique<State>(std::move(cufile_library))) {}
Io::Io(Io&&) noexcept = default;
Io& Io::operator=(Io&&) noexcept = default;
Io::~Io() = default;

IoResult Io::read(int descriptor, std::uint64_t offset, const Buffer& target) const {
  return state_->run({/*is_read=*/true, descriptor, offset, target});
}

IoResult Io::write(int descriptor, std::uint64_t offset, const Buffer& source) const {
  return state_->run({/*is_read=*/false, descriptor, offset, source});
}

}  // namespace M
