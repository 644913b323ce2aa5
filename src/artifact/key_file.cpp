#include "artifact/key_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <string_view>
#include <utility>

#include <mln/error.hpp>

#include "base/system_error.hpp"
#include "base/write_at.hpp"

namespace Mln::Package {
namespace {

using namespace std::string_view_literals;

constexpr Error kUnreadableKey{606, "cannot read `{}`: {}"};
constexpr Error kUnwritableKey{607, "cannot write `{}`: {}"};
constexpr Error kKeyExists{3623, "`{}` exists, and a key never replaces a file"};
constexpr Error kNotAKey{3624, "`{}` is not a {} key: {}"};
constexpr Error kExposedKey{3625, "other users can read the secret key `{}`"};

constexpr std::size_t kMaxKeyFileBytes = 16 << 10;
constexpr int kBase64 = sodium_base64_VARIANT_ORIGINAL;
constexpr std::size_t kMaxDerBytes = 48;

struct KeyFormat {
  std::string_view adjective;
  std::string_view extension;
  std::string_view first_line;
  std::string_view last_line;
  /// All of the DER that comes before the key. It names the algorithm.
  std::string_view prefix;
  mode_t mode;
};

constexpr KeyFormat kPublicFormat{"public",
                                  ".pub",
                                  "-----BEGIN PUBLIC KEY-----",
                                  "-----END PUBLIC KEY-----",
                                  "\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00"sv,
                                  0644};
constexpr KeyFormat kSecretFormat{
    "secret",
    ".key",
    "-----BEGIN PRIVATE KEY-----",
    "-----END PRIVATE KEY-----",
    "\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20"sv,
    0600};

const KeyFormat& format_of(KeyKind kind) {
  return kind == KeyKind::Secret ? kSecretFormat : kPublicFormat;
}

/// Returns what it has read of the file into `room`.
std::string_view read_text(const std::string& path, KeyKind kind, std::span<char> room) {
  // Opening a named pipe must not wait for a writer, but reading one must wait for its text.
  const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file || ::fcntl(file.get(), F_SETFL, 0) != 0 || ::fstat(file.get(), &status) != 0) {
    raise(kUnreadableKey, path, system_error_text());
  }
  std::size_t size = 0;
  while (size < room.size()) {
    const ssize_t count = ::read(file.get(), &room[size], room.size() - size);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) raise(kUnreadableKey, path, system_error_text());
    if (count > 0) size += static_cast<std::size_t>(count);
  }
  const std::string_view text(room.data(), size);
  if (kind == KeyKind::Secret && text.find(kSecretFormat.first_line) != std::string_view::npos &&
      S_ISREG(status.st_mode) && (status.st_mode & (S_IRGRP | S_IROTH)) != 0) {
    warn(diagnostic(kExposedKey, path).with_help("run `chmod 600` on it"));
  }
  return text;
}

/// Why `text` has no key in `format`; empty if `key` now holds it.
std::string_view decode(std::string_view text, const KeyFormat& format, KeyBytes& key) {
  constexpr std::string_view kBegin = "-----BEGIN ";
  const auto has = [&](std::string_view part) { return text.find(part) != std::string_view::npos; };
  if (text.size() > kMaxKeyFileBytes) return "it is too large";
  if (text.find(kBegin) != text.rfind(kBegin)) return "it holds more than one";
  if (!has(format.first_line)) {
    if (has(kSecretFormat.first_line)) return "it is a secret one, which only its owner may have";
    if (has(kPublicFormat.first_line)) return "it is a public one";
    if (has("ENCRYPTED")) return "it is encrypted; pipe it in through `openssl pkey`";
    return has(kBegin) ? "it is another kind of PEM file" : "it is no PEM file in ASCII or UTF-8";
  }
  text.remove_prefix(text.find(format.first_line) + format.first_line.size());
  if (!has(format.last_line)) return "it is cut short";
  text = text.substr(0, text.find(format.last_line));

  Wiped<std::uint8_t, kMaxDerBytes> der;
  std::size_t size = 0;
  if (sodium_base642bin(der.data(), der.size(), text.data(), text.size(), " \t\r\n", &size, nullptr,
                        kBase64) != 0 ||
      size != format.prefix.size() + key.size() ||
      std::memcmp(der.data(), format.prefix.data(), format.prefix.size()) != 0) {
    return "it is damaged, or not for Ed25519";
  }
  std::memcpy(key.data(), &der[format.prefix.size()], key.size());
  return {};
}

bool write_text(const FileDescriptor& file, const KeyFormat& format, const KeyBytes& key) {
  Wiped<std::uint8_t, kMaxDerBytes> der;
  std::ranges::copy(key, std::ranges::copy(format.prefix, der.begin()).out);
  Wiped<char, sodium_base64_ENCODED_LEN(kMaxDerBytes, kBase64)> digits;
  sodium_bin2base64(digits.data(), digits.size(), der.data(), format.prefix.size() + key.size(),
                    kBase64);
  std::uint64_t offset = 0;
  for (const std::string_view part : {format.first_line, "\n"sv, std::string_view(digits.data()),
                                      "\n"sv, format.last_line, "\n"sv}) {
    if (!write_at(file, offset, std::as_bytes(std::span(part)))) return false;
    offset += part.size();
  }
  return ::fsync(file.get()) == 0;
}

}  // namespace

void read_key_file(const std::string& path, KeyKind kind, KeyBytes& key) {
  const KeyFormat& format = format_of(kind);
  Wiped<char, kMaxKeyFileBytes + 1> room;
  const std::string_view fault = decode(read_text(path, kind, room), format, key);
  if (fault.empty()) return;
  raise(diagnostic(kNotAKey, path, format.adjective, fault)
            .with_help(message("name a `{}` file, as `mln keygen` writes it", format.extension)));
}

NewKeyFile::NewKeyFile(std::string path, KeyKind kind, const KeyBytes& key)
    : path_(std::move(path)) {
  const KeyFormat& format = format_of(kind);
  const FileDescriptor file(
      ::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, format.mode));
  if (!file && errno == EEXIST) {
    raise(diagnostic(kKeyExists, path_).with_help("choose another name"));
  }
  if (file && write_text(file, format, key)) return;
  const std::string reason = system_error_text();
  if (file) ::unlink(path_.c_str());
  raise(kUnwritableKey, path_, reason);
}

NewKeyFile::~NewKeyFile() {
  if (!is_kept_) ::unlink(path_.c_str());
}

}  // namespace Mln::Package
