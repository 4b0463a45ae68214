#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace opsieve {

// These throw InputError, naming the file and the cause.

// A regular file of at most `max_bytes`.
std::string read_file(const std::filesystem::path& path, int64_t max_bytes);
// Makes the folders on the way. A reader sees the old file or the new one, whole, even if this
// process is killed.
void write_file(const std::filesystem::path& path, std::string_view contents);
// The same without waiting for the disk, which takes most of the time of many small files. A loss
// of power may leave the file empty.
void write_file_unsynced(const std::filesystem::path& path, std::string_view contents);
// These fail now where write_file would fail later, with a run's results in hand.
void check_writable_file(const std::filesystem::path& path);
void check_writable_folder(const std::filesystem::path& folder);

// Whether `path` is `folder` or lies below it, once links are followed. Neither need exist.
bool lies_in(const std::filesystem::path& path, const std::filesystem::path& folder);

// Lists the folders of a tree. It follows links, and enters no folder twice, since links may lead
// in a circle.
class FolderWalk {
 public:
  // What the folder holds, in order, without hidden names. Nothing if it has been entered before. A
  // broken link is an error, since it may have stood for a folder of findings.
  std::vector<std::filesystem::path> enter(const std::filesystem::path& folder);

 private:
  std::vector<std::filesystem::path> entered_;
};

}  // namespace opsieve
