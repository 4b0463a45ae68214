// An operator's prototype for graph mode, which some tiling files include. Nothing reads it. Its
// macros have common names, so they are defined only for those who ask.
#pragma once

namespace ge {
struct UnusedPrototype {
  UnusedPrototype& next() { return *this; }
};
}  // namespace ge

#define REG_OP(type) static const ::ge::UnusedPrototype OPSIEVE_NEW_NAME = ::ge::UnusedPrototype()
#define OP_END_FACTORY_REG(type) next();
#define INPUT(...) next()
#define OPTIONAL_INPUT(...) next()
#define DYNAMIC_INPUT(...) next()
#define OUTPUT(...) next()
#define DYNAMIC_OUTPUT(...) next()
#define ATTR(...) next()
#define REQUIRED_ATTR(...) next()
#define DATATYPE(...) next()
