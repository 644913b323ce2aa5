#include <mutex>
#include <string>
#include <thread>

#include <mln/sdk/native.hpp>

namespace Native = Mln::Sdk::Native;

struct Helper {
  explicit Helper(Native::Context& context)
      : words(context.asset("words").begin(), context.asset("words").end()) {}

  std::string words;
  std::mutex mutex;
  std::jthread worker;
};
PROVIDER(Helper);

PUBLISH(helper, sign_off, std::string, const Mln::Buffer& result) {
  Native::context().session().state("last", result);
  return "from the provider: " + Native::instance<Helper>().words;
}

PUBLISH(helper, refuse, void) {
  Mln::raise(Mln::Error{"helper", 77, "the provider refuses this input"});
}

PUBLISH_PRIMITIVE(helper, twice, M::Input<float> x, M::Output<float> y) {
  if (x[0] < 0) Mln::raise(Mln::Error{"helper", 78, "the primitive refuses this input"});
  for (std::size_t i = 0; i < x.size(); ++i) y[i] = 2 * x[i];
}

PUBLISH_PRIMITIVE(helper, negate, M::Input<float> x, M::Output<float> y,
                  const Native::Completion& done) {
  Helper& helper = Native::instance<Helper>();
  const std::scoped_lock lock(helper.mutex);
  helper.worker = std::jthread([=] {
    for (std::size_t i = 0; i < x.size(); ++i) y[i] = -x[i];
    done.finish();
  });
}
