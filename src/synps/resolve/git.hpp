#pragma once

// The Git cache, in `~/.cache/synapse/git`:
//
//   <commit>/     the files of a commit, from whichever repository. It appears by a rename.
//   refs/<hash>   the commit that a URL and a reference last led to, for working offline.
//   work/         a folder for each fetch in progress.
//
// So a fetch that is killed leaves nothing that counts, and any number can run at once.

#include <filesystem>
#include <string>

#include "synps/console.hpp"
#include "synps/manifest/place.hpp"

namespace Synps {

struct GitRequest {
  std::string url;        ///< As Git gets it.
  std::string title;      ///< As the user sees it.
  std::string reference;  ///< A branch, a tag, a commit or `HEAD`.
  Place place;
};

/// Whether Git takes `url` for a path on this machine.
[[nodiscard]] bool is_local_repository(const std::string& url);

/// The canonical folder that has the files of `request`. Its name is their commit.
[[nodiscard]] std::filesystem::path check_out(const GitRequest& request, bool offline,
                                              Console& console);

}  // namespace Synps
