#include <algorithm>
#include <barrier>
#include <mutex>
#include <stdexcept>
#include <thread>

#include <mln/sdk/native.hpp>

namespace Native = Mln::Sdk::Native;

class Workers {
 public:
  explicit Workers(Native::Context&) {}
  void start(std::function<void()> work) {
    const std::lock_guard lock(mutex_);
    threads_.emplace_back(std::move(work));
  }

  /// For the three primitives of the graph `branches`.
  std::barrier<> meeting{3};

 private:
  std::mutex mutex_;
  std::vector<std::jthread> threads_;
};
PROVIDER(Workers);

static void meet_and_copy(M::Input<float> x, M::Output<float> y) {
  Native::instance<Workers>().meeting.arrive_and_wait();
  std::ranges::copy(x, y.begin());
}

PUBLISH_PRIMITIVE(cpp, meet, M::Input<float> x, M::Output<float> y) {
  meet_and_copy(x, y);
}

PUBLISH_PRIMITIVE(cpp, meet_later, M::Input<float> x, M::Output<float> y,
                  const Native::Completion& completion) {
  Native::instance<Workers>().start([=] { completion.finish([=] { meet_and_copy(x, y); }); });
}

PUBLISH_PRIMITIVE(cpp, now, M::Input<float> x, M::Output<float> y) {
  if (x[0] == 1) throw std::runtime_error("no luck now");
  if (x[0] == 2) static_cast<void>(Native::context().session());
  std::ranges::copy(x, y.begin());
}

PUBLISH_PRIMITIVE(cpp, later, M::HostCall call, M::Input<float> x, M::Output<float> y,
                  const Native::Completion& completion) {
  if (x[0] == 3) throw std::runtime_error("no start");
  if (x[0] == 4) return;
  Native::instance<Workers>().start([=] {
    completion.finish([=] {
      if (x[0] == 5) Mln::raise(Mln::Error{"cpp", 5, "no luck later"});
      while (x[0] == -1 && !call.is_cancelled()) std::this_thread::yield();
      std::ranges::copy(x, y.begin());
    });
  });
}

/// The dtype and shape of each operand as text, and 0, 7, 14... as `bool`s.
PUBLISH_PRIMITIVE(cpp, describe, M::HostCall call) {
  std::string text;
  for (const auto operands : {call.inputs(), call.outputs()}) {
    for (const mlrt_operand& x : operands) {
      text += Mln::message("{}{} ", x.dtype, std::span(x.shape, x.rank));
    }
  }
  text.resize(call.outputs()[0].bytes, ' ');
  std::ranges::copy(text, static_cast<char*>(call.outputs()[0].data));
  const M::Output<std::uint8_t> flags(call.outputs()[1]);
  for (std::size_t i = 0; i < flags.size(); ++i) flags[i] = 7 * i;
}

PUBLISH_PRIMITIVE(cpp, seven, M::Output<float> y) {
  y[0] = 7;
}

PUBLISH_PRIMITIVE(cpp, step, M::Input<float> x, std::int32_t index, float factor,
                  M::Output<float> y) {
  for (std::size_t i = 0; i < x.size(); ++i) y[i] = x[i] * factor + static_cast<float>(index);
}
