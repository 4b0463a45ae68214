#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Enough of C and C++ to read a declaration. Nothing is expanded or run.
namespace opsieve::operators {

using Tokens = std::span<const std::string>;

// Words, numbers, strings with their quotes, and single signs. Comments and directives are dropped.
std::vector<std::string> tokens_of(std::string_view source);
bool is_word(std::string_view token);
// What lies inside the bracket that `tokens` starts with, cut at its own commas.
std::vector<Tokens> items_in_brackets(Tokens tokens);

// `path` itself if it is a file. Otherwise the files below it whose names start and end so, sorted.
std::vector<std::filesystem::path> source_files(const std::filesystem::path& path,
                                                std::string_view start, std::string_view end);
// The file's tokens, or none unless it holds this word. Throws InputError.
std::vector<std::string> tokens_if_it_has(const std::filesystem::path& file, std::string_view word);

}  // namespace opsieve::operators
