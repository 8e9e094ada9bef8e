// Converts between the Params message and the engine's Params. Fields are paired by name, through ForEachParam.
#pragma once

#include <map>
#include <string>

#include "stereobp/params.h"
#include "stereobp/v1/params.pb.h"

namespace stereobp::convert {

// The presets that a server offers in addition to the built-in ones, by name.
using CustomPresets = std::map<std::string, Params>;

// Returns the message's preset, overridden by each field that is set. Throws InvalidArgument if the result is invalid.
Params ResolveParams(const v1::Params& message, const CustomPresets& custom_presets = {});

// Returns whether message.preset is empty or names a built-in preset.
bool HasBuiltInPreset(const v1::Params& message);

// Sets every field that has a value, and leaves `preset` empty.
v1::Params ToMessage(const Params& params);

}  // namespace stereobp::convert
