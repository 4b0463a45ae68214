#pragma once

#include <filesystem>
#include <istream>
#include <string>

namespace opsieve {

// Of all that is left of `in`, in hexadecimal. It is not OpenSSL's, because a wheel can count on no
// release of that on the host, and its toolchain has none to link for the other processor.
std::string sha256(std::istream& in);
// Throws DeviceError.
std::string sha256_of(const std::filesystem::path& file);

}  // namespace opsieve
