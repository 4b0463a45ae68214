// Every file of a project's host side is compiled after this one, which is precompiled. The
// vendor's own header names are then empty files.
#pragma once

// Operators count on the vendor's headers to bring these in.
#include <algorithm>
#include <array>
#include <cinttypes>
#include <climits>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <numeric>
#include <set>
#include <sstream>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "logging.h"
#include "op_def.h"
#include "template_keys.h"
#include "tiling_data.h"
#include "utilities.h"

// And on these names.
using std::map;
using std::string;
using std::vector;
namespace AscendC {}

#define OPBASE_API

// The functions of securec.h that tiling functions use.
using errno_t = int;
#define EOK 0
errno_t memset_s(void* to, size_t capacity, int value, size_t count);
errno_t memcpy_s(void* to, size_t capacity, const void* from, size_t count);
errno_t strcpy_s(char* to, size_t capacity, const char* from);
errno_t strcat_s(char* to, size_t capacity, const char* from);
#define sprintf_s snprintf
#define snprintf_s(to, capacity, count, ...) snprintf(to, capacity, __VA_ARGS__)
