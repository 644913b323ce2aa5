#include "runtime/state/saved.hpp"

#include <algorithm>
#include <cstring>
#include <string>
#include <tuple>
#include <utility>

#include <mln/error.hpp>
#include <mln/sdk/native/serialization.hpp>

#include "artifact/hash.hpp"
#include "base/checked.hpp"
#include "runtime/buffer_data.hpp"

namespace Mln {
namespace {

using Bytes = SavedState::Bytes;
using Reader = Sdk::Native::Argument<void>::Reader;

constexpr Error kNotSavedState{3093, "this is not a saved state"};
constexpr Error kDamaged{3093, "the saved state is damaged or cut short"};
constexpr Error kLaterVersion{3094, "the saved state has version {}, and this Runtime reads {}"};
constexpr Error kOtherArtifacts{3095, "the state was saved with {}, and this Session has {}"};

constexpr std::string_view kMagic = "MLNSTATE";
constexpr std::uint32_t kVersion = 1;
constexpr std::size_t kHeaderBytes = kMagic.size() + 2 * sizeof(std::uint32_t);
constexpr std::size_t kHashBytes = std::tuple_size_v<Package::Hash>;
/// Zeros are left out in blocks of this size.
constexpr std::size_t kBlockBytes = 4096;

/// An offset and a length.
using Run = std::pair<std::uint64_t, std::uint64_t>;
/// A name, the owner's digest or nothing, a shape, a size, and the runs that are not zero.
using Entry = std::tuple<std::string, std::string, std::vector<std::int64_t>, std::uint64_t,
                         std::vector<Run>>;
/// The digests of the Session's artifacts in ascending order, and its states.
using Index = std::pair<std::vector<std::string>, std::vector<Entry>>;

std::vector<std::string> texts_of(const std::set<ArtifactDigest>& digests) {
  std::vector<std::string> texts(digests.size());
  std::ranges::transform(digests, texts.begin(), owner_of);
  return texts;
}

std::string describe(const std::vector<std::string>& digests) {
  if (digests.empty()) return "no artifact";
  std::string text = digests.size() == 1 ? "the artifact" : "the artifacts";
  for (const std::string& digest : digests) {
    text += ' ';
    for (const unsigned char byte : digest.substr(0, 6)) {
      text += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
    }
  }
  return text;
}

/// Reading a page that was never written costs no memory.
std::vector<Run> runs_of(Bytes bytes) {
  static constexpr std::array<std::uint8_t, kBlockBytes> kZeros{};
  std::vector<Run> runs;
  for (std::size_t offset = 0; offset < bytes.size(); offset += kBlockBytes) {
    const std::size_t length = std::min(kBlockBytes, bytes.size() - offset);
    if (std::memcmp(&bytes[offset], kZeros.data(), length) == 0) continue;
    if (runs.empty() || runs.back().first + runs.back().second != offset) {
      runs.emplace_back(offset, 0);
    }
    runs.back().second += length;
  }
  return runs;
}

[[noreturn]] void refuse_damage() {
  raise(diagnostic(kDamaged).with_help("restore another copy, or start a new Session"));
}

/// What follows the version, up to the hash.
Reader verified_body(Bytes saved) {
  if (!std::string_view(reinterpret_cast<const char*>(saved.data()), saved.size())
           .starts_with(kMagic)) {
    raise(diagnostic(kNotSavedState).with_help("pass what `save_state` wrote"));
  }
  if (saved.size() < kHeaderBytes + kHashBytes) refuse_damage();
  const Bytes hashed = saved.first(saved.size() - kHashBytes);
  Reader reader(std::as_bytes(hashed.subspan(kMagic.size())));
  if (const auto version = reader.read<std::uint32_t>(); version > kVersion) {
    raise(diagnostic(kLaterVersion, version, kVersion).with_help("upgrade the Runtime"));
  }
  Package::Hasher hasher;
  hasher.add(hashed);
  if (!std::ranges::equal(hasher.finish(), saved.last(kHashBytes))) refuse_damage();
  return reader;
}

/// Leaves `body` at the runs' bytes, which it checks against the index.
Index read_index(Reader& body) try {
  Index index = body.read_field<Index>();
  const std::set<std::string_view> owners(index.first.begin(), index.first.end());
  std::uint64_t left = body.remaining();
  for (const auto& [name, owner, shape, size, runs] : index.second) {
    check_shape(shape);
    if (!owner.empty() && !owners.contains(owner)) refuse_damage();
    for (const auto& [offset, length] : runs) {
      if (!in_bounds(offset, length, size) || length > left) refuse_damage();
      left -= length;
    }
  }
  if (left != 0) refuse_damage();
  return index;
} catch (const Diagnostic&) {
  refuse_damage();
}

}  // namespace

SavedState::SavedState(const M::StateContext& states, const std::set<ArtifactDigest>& artifacts) {
  Index index{texts_of(artifacts), {}};
  for (const auto& [name, namesakes] : states.states()) {
    for (const auto& [owner, state] : namesakes) {
      const Bytes bytes = state.bytes->on_host().bytes();
      std::vector<Run> runs = runs_of(bytes);
      for (const auto& [offset, length] : runs) runs_.push_back(bytes.subspan(offset, length));
      index.second.emplace_back(name, owner, state.shape, bytes.size(), std::move(runs));
    }
  }
  Sdk::Native::Return<void>::Writer writer;
  writer.write(kMagic);
  writer.write(kVersion);
  writer.write_field(index);
  head_ = writer.bytes();
}

std::uint64_t SavedState::size() const {
  std::uint64_t size = head_.size() + kHashBytes;
  for (const Bytes run : runs_) size += run.size();
  return size;
}

void SavedState::write(const std::function<void(std::uint64_t, Bytes)>& sink) const {
  Package::Hasher hasher;
  std::uint64_t offset = 0;
  const auto append = [&](Bytes bytes) {
    hasher.add(bytes);
    sink(std::exchange(offset, offset + bytes.size()), bytes);
  };
  append({reinterpret_cast<const std::uint8_t*>(head_.data()), head_.size()});
  for (const Bytes run : runs_) append(run);
  sink(offset, hasher.finish());
}

void restore_states(M::StateContext& states, Bytes saved,
                    const std::set<ArtifactDigest>& artifacts) {
  Reader body = verified_body(saved);
  const Index index = read_index(body);
  if (const auto loaded = texts_of(artifacts); index.first != loaded) {
    raise(diagnostic(kOtherArtifacts, describe(index.first), describe(loaded))
              .with_help("first `load` the very files that the saving Session had"));
  }

  // All that can fail comes before the first write.
  struct Target {
    M::StateBuffer* state;
    std::vector<Run> stale;
    const std::vector<Run>* runs;
  };
  std::vector<Target> targets;
  M::StateContext::ByName restored;
  for (const auto& [name, owner, shape, size, runs] : index.second) {
    const auto* old = states.find(name, owner);
    const bool stays = old != nullptr && old->bytes->size() == size;
    const auto state = stays ? old->bytes : std::make_shared<M::StateBuffer>(size);
    targets.push_back(
        {state.get(), stays ? runs_of(state->home().bytes()) : std::vector<Run>(), &runs});
    if (!restored[name].try_emplace(owner, M::StateContext::State{state, shape}).second) {
      refuse_damage();
    }
  }
  for (const auto& [state, stale, runs] : targets) {
    // Nothing is read back, so this also mends a state whose device is lost.
    const auto bytes = state->discard_copy().mutable_bytes();
    for (const auto& [offset, length] : stale) std::ranges::fill(bytes.subspan(offset, length), 0);
    for (const auto& [offset, length] : *runs) {
      body.read(std::as_writable_bytes(bytes.subspan(offset, length)));
    }
  }
  states = M::StateContext(std::move(restored));
}

}  // namespace Mln
