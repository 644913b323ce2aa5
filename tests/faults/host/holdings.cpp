#include "faults/host/holdings.hpp"

#include <filesystem>
#include <fstream>
#include <iterator>

#include <mln/message.hpp>

#include "faults/host/faults.hpp"

namespace Faults {
namespace {

std::int64_t entries_in(const char* folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

std::int64_t count_mapped_memory_files() {
  std::int64_t count = 0;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find("memfd:mln") != std::string::npos) ++count;
  }
  return count;
}

}  // namespace

Holdings Holdings::now() {
  Holdings held{live_objects, live_mappings, live_threads};
  held.descriptors = entries_in("/proc/self/fd");
  held.mapped_memory_files = count_mapped_memory_files();
  held.files = entries_in("saved");
  // Its driver keeps objects, and the validation layer leaves its log open for each instance.
  if (has_vulkan) held.objects = held.descriptors = 0;
  return held;
}

std::string Holdings::text() const {
  return Mln::message("{} objects, {} mappings, {} threads, {} descriptors, {} of code, {} files",
                      objects, mappings, threads, descriptors, mapped_memory_files, files);
}

}  // namespace Faults
