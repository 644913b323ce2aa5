#include "synps/resolve/git.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cstdlib>
#include <utility>

#include "base/atomic_file.hpp"
#include "base/mapped_file.hpp"
#include "base/process.hpp"
#include "synps/dag/fingerprint.hpp"
#include "synps/resolve/lock.hpp"
#include "synps/scratch_folder.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;

fs::path cache_folder(const Place& place) {
  const char* home = std::getenv("HOME");
  if (home == nullptr || *home == '\0') {
    place.fail(diagnostic(kUnsetEnvironment, "HOME"), "set it: the Git cache is in `~/.cache`");
  }
  return fs::weakly_canonical(fs::absolute(home) / ".cache/synapse/git");
}

/// Each fetch holds a shared lock on `work`. One that finds itself alone deletes what killed ones
/// have left there.
Mln::FileDescriptor join_fetches(const fs::path& work) {
  fs::create_directories(work);
  Mln::FileDescriptor lock(::open(work.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (::flock(lock.get(), LOCK_EX | LOCK_NB) == 0) {
    std::error_code still_in_use;
    for (const auto& entry : fs::directory_iterator(work)) fs::remove_all(entry, still_in_use);
  }
  if (::flock(lock.get(), LOCK_SH) != 0) Mln::raise(kFileSystem, work, Mln::system_error_text());
  return lock;
}

/// An empty repository, into which one request is fetched.
class Repository {
 public:
  Repository(fs::path folder, const GitRequest& request)
      : folder_(std::move(folder)), request_(request) {
    require(git({"init", "--quiet", "--bare", "--template="}));
    // The files get the bytes of the commit, whatever the user's settings for line endings.
    fs::create_directory(folder_ / "info");
    Mln::write_file(folder_ / "info/attributes", "* -text -filter -ident -working-tree-encoding\n");
  }

  /// Returns the commit.
  std::string fetch() {
    const std::string& reference = request_.reference;
    const Mln::ProcessResult shallow =
        git({"fetch", "--quiet", "--no-tags", "--depth=1", "--", request_.url, reference});
    if (shallow.succeeded()) return commit_of("FETCH_HEAD");
    if (reference.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos) {
      if (shallow.output.find("couldn't find remote ref") == std::string::npos) require(shallow);
      fail_to_find();
    }
    // No server hands out a commit by a short name, and some not by its full one.
    require(git({"fetch", "--quiet", "--", request_.url, "+refs/heads/*:refs/heads/*",
                 "+refs/tags/*:refs/tags/*"}));
    return commit_of(reference);
  }

  void write_files(const std::string& commit, const fs::path& tree) {
    fs::create_directory(tree);
    require(git({"--work-tree", tree, "read-tree", "--reset", "-u", commit}));
  }

 private:
  Mln::ProcessResult git(const std::vector<std::string>& arguments) {
    std::vector<std::string> words{"/usr/bin/env"};
    // Inside a hook, these lead to the user's own repository.
    for (const char* name : {"GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY",
                             "GIT_COMMON_DIR", "GIT_QUARANTINE_PATH", "GIT_NAMESPACE"}) {
      words.insert(words.end(), {"-u", name});
    }
    words.insert(words.end(), {"LC_ALL=C", "git", "--git-dir", folder_});
    for (const char* setting : {"core.hooksPath=/dev/null", "core.fsmonitor=false",
                                "maintenance.auto=false", "submodule.recurse=false"}) {
      words.insert(words.end(), {"-c", setting});
    }
    words.insert(words.end(), arguments.begin(), arguments.end());
    last_line_.clear();
    return Mln::run_process(
        {.arguments = words, .on_line = [&](std::string_view line) { last_line_ = line; }});
  }

  void require(const Mln::ProcessResult& result) const {
    if (result.succeeded()) return;
    request_.place.fail(diagnostic(kCommandFailed, message("fetch `{}`", request_.title), "git",
                                   result.ending() + "\n" + result.trimmed_output()),
                        "check that `git ls-remote` works on this URL");
  }

  std::string commit_of(const std::string& name) {
    if (!git({"rev-parse", "--quiet", "--verify", name + "^{commit}"}).succeeded()) fail_to_find();
    return last_line_;
  }

  [[noreturn]] void fail_to_find() const {
    request_.place.fail(
        diagnostic(kNoRevision, request_.title, request_.reference),
        is_commit(request_.reference)
            ? "if that commit is from the lock, `synps update` chooses another"
            : "`rev` names a branch, a tag or a commit, and `version` a tag as it is spelled");
  }

  fs::path folder_;
  const GitRequest& request_;
  std::string last_line_;
};

std::string fetch_into(const fs::path& cache, const GitRequest& request) {
  const Mln::FileDescriptor lock = join_fetches(cache / "work");
  const ScratchFolder scratch(cache / "work");
  Repository repository(scratch.path() / "repository", request);
  std::string commit = repository.fetch();
  if (fs::exists(cache / commit)) return commit;
  repository.write_files(commit, scratch.path() / "files");
  std::error_code failure;
  fs::rename(scratch.path() / "files", cache / commit, failure);
  // Another fetch may have got there first.
  if (!fs::exists(cache / commit)) Mln::raise(kFileSystem, cache / commit, failure.message());
  return commit;
}

}  // namespace

bool is_local_repository(const std::string& url) {
  const std::size_t colon = url.find(':');
  return colon == std::string::npos || url.find('/') < colon;
}

fs::path check_out(const GitRequest& request, bool offline, Console& console) {
  const fs::path cache = cache_folder(request.place);
  const fs::path record = cache / "refs" / hash_text(request.reference + " " + request.url);
  std::string commit = request.reference;
  if (offline && fs::exists(record)) commit = Mln::MappedFile(record).text();
  if (is_commit(commit) && fs::exists(cache / commit)) return cache / commit;
  if (offline) {
    request.place.fail(diagnostic(kNotCached, request.title, request.reference),
                       "run `synps install` once without `--offline`");
  }
  console.status("Fetching", request.title);
  commit = fetch_into(cache, request);
  fs::create_directories(record.parent_path());
  Mln::write_file(record, commit);
  return cache / commit;
}

}  // namespace Synps
