// The exceptions that the engine throws, in addition to std::bad_alloc.
#pragma once

#include <stdexcept>

namespace stereobp {

// An image or parameter is invalid. The message names the field, its value and the violated rule.
class InvalidArgument : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

// The GPU failed or returned an incorrect result. The matcher must not be used again.
class DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The GPU has insufficient free memory for this frame. The matcher remains usable.
class DeviceOutOfMemory : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace stereobp
