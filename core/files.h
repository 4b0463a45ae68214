#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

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

}  // namespace opsieve
