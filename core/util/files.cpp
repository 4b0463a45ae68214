#include "core/util/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <system_error>

#include "core/util/descriptor.h"
#include "core/util/lists.h"
#include "core/value.h"

namespace opsieve {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const fs::path& path, std::string_view action, int code = errno) {
  throw InputError("{}: cannot {}: {}", path.string(), action,
                   std::generic_category().message(code));
}

FileDescriptor open_file(const fs::path& path, int flags) {
  return FileDescriptor(::open(path.c_str(), flags | O_CLOEXEC, 0666));
}

// False if the file did not open, too.
bool write_all(const FileDescriptor& file, std::string_view contents, bool syncs) {
  while (file.get() >= 0 && !contents.empty()) {
    const ssize_t written = ::write(file.get(), contents.data(), contents.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) contents.remove_prefix(written);
  }
  return file.get() >= 0 && (!syncs || ::fsync(file.get()) == 0);
}

fs::path folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

// A file that has no name until it is whole leaves nothing behind when its writer is killed. Not
// every file system can make one.
bool write_unnamed_then_link(const fs::path& path, std::string_view contents, bool syncs) {
  const FileDescriptor file = open_file(folder_of(path), O_TMPFILE | O_WRONLY);
  return write_all(file, contents, syncs) &&
         ::linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", file.get()).c_str(), AT_FDCWD,
                  path.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

// A file is written through a symbolic link, not over it, even if the link's file is not there yet.
fs::path target_of(fs::path path) {
  std::error_code error;
  if (!fs::exists(path, error) && error) fail(path, "write", error.value());
  while (fs::is_symlink(path, error)) path = folder_of(path) / fs::read_symlink(path);
  return path;
}

fs::path draft_in(const fs::path& folder) {
  return folder / fmt::format(".opsieve-{}.tmp", ::syscall(SYS_gettid));
}

void replace(const fs::path& path, std::string_view contents, bool syncs) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    // A pipe or a device, such as /dev/stdout, must not be replaced.
    if (!write_all(open_file(path, O_WRONLY), contents, false)) fail(path, "write");
    return;
  }
  const fs::path target = target_of(path);
  fs::create_directories(folder_of(target), error);
  if (error) fail(path, "make its folder", error.value());
  const fs::path draft = draft_in(folder_of(target));
  if ((write_unnamed_then_link(draft, contents, syncs) ||
       write_all(open_file(draft, O_WRONLY | O_CREAT | O_TRUNC), contents, syncs)) &&
      ::rename(draft.c_str(), target.c_str()) == 0) {
    return;
  }
  const int code = errno;
  ::unlink(draft.c_str());
  fail(path, "write", code);
}

}  // namespace

std::string read_file(const fs::path& path, int64_t max_bytes) {
  const FileDescriptor file = open_file(path, O_RDONLY | O_NONBLOCK);
  struct stat status{};
  if (file.get() < 0 || ::fstat(file.get(), &status) != 0) fail(path, "read");
  if (!S_ISREG(status.st_mode)) throw InputError("{}: is not a regular file", path.string());
  if (status.st_size > max_bytes) {
    throw InputError("{}: has {} bytes, past the limit of {}", path.string(),
                     with_commas(status.st_size), with_commas(max_bytes));
  }
  std::string contents(status.st_size, '\0');
  size_t filled = 0;
  while (filled < contents.size()) {
    const ssize_t got = ::read(file.get(), contents.data() + filled, contents.size() - filled);
    if (got < 0 && errno != EINTR) fail(path, "read");
    if (got == 0) break;
    if (got > 0) filled += got;
  }
  contents.resize(filled);
  return contents;
}

void write_file(const fs::path& path, std::string_view contents) { replace(path, contents, true); }

void write_file_unsynced(const fs::path& path, std::string_view contents) {
  replace(path, contents, false);
}

void check_writable_file(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (fs::is_directory(status) || !path.has_filename()) fail(path, "write", EISDIR);
  if (path.filename().native().size() > NAME_MAX) fail(path, "write", ENAMETOOLONG);
  if (!fs::exists(status) || fs::is_regular_file(status)) {
    check_writable_folder(folder_of(target_of(path)));
  } else if (::access(path.c_str(), W_OK) != 0) {
    fail(path, "write");
  }
}

void check_writable_folder(const fs::path& folder) {
  std::error_code error;
  fs::path existing = fs::absolute(folder.empty() ? "." : folder);
  while (!fs::exists(fs::symlink_status(existing, error)) && existing != existing.root_path()) {
    if (existing.filename().native().size() > NAME_MAX) fail(folder, "write there", ENAMETOOLONG);
    existing = existing.parent_path();
  }
  // Permissions do not tell: root has them all, even in /proc.
  const fs::path draft = draft_in(existing);
  if (open_file(draft, O_WRONLY | O_CREAT).get() < 0) fail(folder, "write there");
  ::unlink(draft.c_str());
}

bool lies_in(const fs::path& path, const fs::path& folder) {
  std::error_code error;
  const fs::path inside = fs::relative(fs::absolute(path), fs::absolute(folder), error);
  return !error && !inside.empty() && *inside.begin() != "..";
}

std::vector<fs::path> FolderWalk::enter(const fs::path& folder) {
  std::error_code error;
  const fs::path real = fs::canonical(folder, error);
  if (contains(entered_, real)) return {};
  entered_.push_back(real);
  std::vector<fs::path> paths;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (!entry->path().filename().string().starts_with('.')) paths.push_back(entry->path());
  }
  if (error) fail(folder, "read", error.value());
  std::ranges::sort(paths);
  for (const fs::path& path : paths) {
    if (fs::is_symlink(path, error) && !fs::exists(path, error))
      throw InputError("{}: is a link to something that is not there", path.string());
  }
  return paths;
}

}  // namespace opsieve
