#pragma once

// Runs a graph that is cut into Programs on several devices, and moves the tensors between them.

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include <mlrt/graphrt.hpp>
#include <mlrt/state_buffer.hpp>

namespace M {

/// One call into one part. Values are numbered: the graph's arguments first, then its results, then
/// what only passes between stages. Each is made once, before it is used.
struct Stage {
  struct Input {
    std::size_t value;
    bool by_value;  ///< The function takes this scalar as an `int32_t`.
  };

  std::size_t part;
  FunctionId function;
  std::vector<Input> inputs;
  std::vector<std::size_t> results;
};

/// An ExecutionContext for each part. It serves one call at a time.
///
/// A tensor that a part cannot bind is transferred, through host memory. One that it can bind is
/// not: see `ProgramOptions::activations_on`.
class JoinedContext {
 public:
  explicit JoinedContext(std::span<const Program> parts);
  JoinedContext(JoinedContext&&) noexcept;
  JoinedContext& operator=(JoinedContext&&) noexcept;
  ~JoinedContext();

  /// Runs the stages in turn, and throws as `ExecutionContext::invoke`. The results stay where they
  /// were computed. An argument that has to be transferred is not updated in place: its copy is.
  [[nodiscard]] std::vector<Tensor> invoke(std::span<const Stage> stages,
                                           std::span<const Argument> arguments, std::size_t results,
                                           const Cancellation* cancellation = nullptr);
  /// Likewise for a function that is a whole graph, in the only part.
  [[nodiscard]] std::vector<Tensor> invoke(FunctionId function, std::span<Argument> arguments,
                                           const Cancellation* cancellation = nullptr);

  /// The bytes of `state` where `part` can use them. They stay there for the next call.
  [[nodiscard]] Buffer place(StateBuffer& state, std::size_t part, bool will_change);

  /// A copy in plain host memory.
  [[nodiscard]] Buffer copy_to_host(const Buffer& source);
  /// Between two buffers of one size that do not overlap, wherever they are.
  void copy(const Buffer& source, const Buffer& target);

  /// As `ExecutionContext::set_log`, with one for each part, or none. They get the transfers too.
  void set_logs(std::span<CallLog> logs) noexcept;

  /// How long `part` has worked in the last call by stages, its transfers included.
  [[nodiscard]] std::int64_t last_nanoseconds(std::size_t part) const;

 private:
  class Part;
  [[nodiscard]] Part* owner_of(const Buffer& buffer);
  [[nodiscard]] Buffer transfer(const Buffer& source, Part& part);

  std::vector<Part> parts_;
};

}  // namespace M
