#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>

#include <gtest/gtest.h>

#ifdef __has_feature
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define PLEX_IS_SANITIZED true
#endif
#endif
#ifndef PLEX_IS_SANITIZED
#define PLEX_IS_SANITIZED false
#endif

namespace Testing {

/// Turns Vulkan's validation layer on where it is installed, and fails a test in which it reports.
/// `support/vulkan.py` does the same for pytest.
class ValidationLog : public testing::EmptyTestEventListener {
 public:
  /// Not under a sanitizer, which finds leaks and races in the layer itself.
  static constexpr bool kIsOn = !PLEX_IS_SANITIZED;

  /// Call it before the first test. GoogleTest owns the result.
  static ValidationLog& install() {
    auto* log = new ValidationLog;
    testing::UnitTest::GetInstance()->listeners().Append(log);
    return *log;
  }

  /// The messages since the last call.
  [[nodiscard]] std::string take() const {
    std::string messages(kPipeBytes, '\0');
    messages.resize(std::max<ssize_t>(::read(pipe_[0], messages.data(), messages.size()), 0));
    return messages;
  }

 private:
  static constexpr int kPipeBytes = 1 << 20;

  static std::string path_of(int file) { return "/proc/self/fd/" + std::to_string(file); }

  ValidationLog() {
    // A pipe, because each Vulkan instance would empty a file.
    EXPECT_EQ(::pipe2(pipe_.data(), O_NONBLOCK), 0);
    ::fcntl(pipe_[0], F_SETPIPE_SZ, kPipeBytes);
    const int settings = ::memfd_create("vk_layer_settings.txt", 0);
    ::dprintf(settings,
              "khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG\n"
              "khronos_validation.log_filename = %s\n"
              "khronos_validation.report_flags = error,warn\n"
              "khronos_validation.enables = "
              "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT\n",
              path_of(pipe_[1]).c_str());
    ::setenv("VK_LAYER_SETTINGS_PATH", path_of(settings).c_str(), 1);
    ::setenv("VK_INSTANCE_LAYERS", kIsOn ? "VK_LAYER_KHRONOS_validation" : "", 1);
    // Mesa's layer that picks a GPU prints an error if there is no desktop.
    ::setenv("NODEVICE_SELECT", "1", 1);
  }

  void OnTestEnd(const testing::TestInfo&) override { EXPECT_EQ(take(), ""); }

  std::array<int, 2> pipe_{};
};

/// Including this file is enough.
inline ValidationLog& validation_log = ValidationLog::install();

}  // namespace Testing
