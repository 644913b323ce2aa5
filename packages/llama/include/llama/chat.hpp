#pragma once

#include <mln/buffer.hpp>
#include <mln/runtime/runtime.hpp>
#include <mln/sdk/orchestration.hpp>

namespace Llama {

/// A whole chat application: export it with `ENTRYPOINT`, or call it from another orchestration.
/// The facet that uses it extends `llama:generation`.
struct Chat : Mln::Sdk::Orchestration {
  /// Takes the user's next turn as text, or a JSON request, and emits the answer as it comes.
  /// Returns an empty Buffer.
  Mln::Buffer forward(Mln::Runtime::Session& session, Mln::Buffer input) override;
};

}  // namespace Llama
