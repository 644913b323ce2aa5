#include "runtime/graph/call_buffers.hpp"

#include <algorithm>
#include <utility>

#include <mln/error.hpp>

#include "runtime/buffer_data.hpp"

namespace Mln {
namespace {

using Alias = std::pair<std::size_t, std::size_t>;

constexpr Error kReadOnlyAlias{1102, "graph `{}` updates input {} in place, and it is read-only"};
constexpr Error kSharedAlias{3120,
                             "graph `{}` updates inputs {} and {} in place, and they are the "
                             "same Buffer"};
constexpr Error kMisfitAlias{3121,
                             "graph `{}`: result {}, of {} bytes, does not fit input {}, of {}"};

std::uintptr_t start_of(const M::Buffer& buffer) {
  return buffer.is_host_visible() ? reinterpret_cast<std::uintptr_t>(buffer.bytes().data())
                                  : buffer.device_offset();
}

bool overlap(const M::Buffer& a, const M::Buffer& b) {
  return a.device_memory() == b.device_memory() && start_of(a) < start_of(b) + b.size() &&
         start_of(b) < start_of(a) + a.size();
}

bool coincide(const M::Buffer& a, const M::Buffer& b) {
  return a.device_memory() == b.device_memory() && start_of(a) == start_of(b);
}

}  // namespace

M::Buffer CallBuffers::input(std::size_t index, std::size_t part) {
  const BufferData& data = data_of(inputs_[index]);
  const bool updated = std::ranges::count(signature_.aliases, index, &Alias::second) != 0;
  if (updated && data.storage.is_read_only()) {
    raise(diagnostic(kReadOnlyAlias, graph_.entrypoint, index)
              .with_help("pass `State::data()`, or a `clone()`"));
  }
  for (const auto& [result, other] : signature_.aliases) {
    if (other == index || !overlap(data.storage, data_of(inputs_[other]).storage)) continue;
    if (updated) raise(kSharedAlias, graph_.entrypoint, index, other);
    return data.copy_of_bytes();
  }
  if (!data.state) return data.storage;
  return states_.emplace_back(index, context_.place(*data.state, part, updated)).second;
}

const M::Buffer& CallBuffers::place_of(std::size_t index) const {
  for (const auto& [input, place] : states_) {
    if (input == index) return place;
  }
  return data_of(inputs_[index]).storage;
}

bool CallBuffers::is_shared(const M::Buffer& result, std::span<const M::Tensor> earlier) const {
  for (std::size_t input = 0; input < inputs_.size(); ++input) {
    if (overlap(result, place_of(input))) return true;
  }
  return result.is_read_only() || std::ranges::any_of(earlier, [&](const M::Tensor& other) {
           return overlap(result, other.buffer());
         });
}

std::vector<Buffer> CallBuffers::results(std::span<const M::Tensor> tensors) {
  std::vector<Buffer> results;
  // No input changes until all results have been read.
  std::vector<std::pair<M::Buffer, std::size_t>> to_write_back;
  for (const M::Tensor& tensor : tensors) {
    const std::size_t index = results.size();
    const M::Buffer& made = tensor.buffer();
    const auto unshared = [&] {
      return is_shared(made, tensors.first(index)) ? context_.copy_to_host(made) : made;
    };
    BufferData data{{}, tensor.shape(), signature_.results.at(index).dtype};
    const auto alias = std::ranges::find(signature_.aliases, index, &Alias::first);
    if (alias == signature_.aliases.end()) {
      data.storage = made.is_host_visible() ? unshared() : context_.copy_to_host(made);
    } else {
      const M::Buffer& target = place_of(alias->second);
      if (made.size() != target.size()) {
        raise(kMisfitAlias, graph_.entrypoint, index, made.size(), alias->second, target.size());
      }
      if (!coincide(made, target)) to_write_back.emplace_back(unshared(), alias->second);
      data.share_bytes_of(data_of(inputs_[alias->second]));
    }
    results.push_back(buffer_from(std::move(data)));
  }
  for (const auto& [bytes, input] : to_write_back) context_.copy(bytes, place_of(input));
  return results;
}

}  // namespace Mln
