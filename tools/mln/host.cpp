#include "host.hpp"

#include "io.hpp"

namespace Mln::Tool {

Runtime::Session open_session(const RunOptions& options) {
  Runtime runtime({.threads = options.threads, .configuration = options.configuration});
  Runtime::Session session = runtime.session();
  session.set_timeout(options.timeout_seconds);
  return session;
}

Request::Request(const RunOptions& options) : options_(options) {
  if (options.uses_tensors()) {
    tensors_.emplace(Package::File::open(options.artifact).contents(), options,
                     [&](std::size_t i) { return read_file(options.tensors[i]); });
  } else if (options.input) {
    input_ = Buffer(*options.input);
  } else {
    input_ = Buffer(options.file ? read_file(*options.file) : read_standard_input());
  }
}

std::vector<Buffer> Request::send(Runtime::Session& session,
                                  const Runtime::Session::Callback& callback) const {
  if (tensors_) return tensors_->send(session);
  if (options_.entry) {
    session.invoke(*options_.entry, input_, callback);
  } else {
    session.invoke(input_, callback);
  }
  return {};
}

}  // namespace Mln::Tool
