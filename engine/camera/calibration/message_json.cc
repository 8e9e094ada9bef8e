#include "engine/camera/calibration/message_json.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>
#include <nlohmann/json.hpp>
#include <variant>
#include <vector>

#include "stereobp/errors.h"

namespace stereobp::camera {
namespace {

using Json = nlohmann::json;

// ---- Syntax

// Appends the string literal at the start of `text`, in either kind of quotes, to `json` in double quotes. Returns its
// length in `text`. An unterminated literal stays unterminated, for the JSON parser to report.
size_t AppendStringLiteral(std::string_view text, std::string& json) {
  json += '"';
  for (size_t i = 1; i < text.size(); ++i) {
    if (text[i] == text[0]) {
      json += '"';
      return i + 1;
    }
    const bool is_escaped = text[i] == '\\' && i + 1 < text.size();
    if (is_escaped) ++i;
    if (text[i] == '"' || (is_escaped && text[i] != '\'')) json += '\\';
    json += text[i];
  }
  return text.size();
}

// Rewrites protobuf's syntax extensions as standard JSON: removes trailing commas, and puts double quotes around every
// key and scalar except true, false and null. That includes numbers, so quoted and unquoted numbers are parsed by the
// same code. Line numbers are preserved.
std::string ConvertToStandardJson(std::string_view text) {
  constexpr char kWhitespace[] = " \t\n\v\f\r";
  constexpr char kDelimiters[] = " \t\n\v\f\r{}[]:,\"'";
  std::string json;
  while (!text.empty()) {
    size_t token_length = 1;
    if (text[0] == '"' || text[0] == '\'') {
      token_length = AppendStringLiteral(text, json);
    } else if (text[0] == ',') {
      const size_t next = text.find_first_not_of(kWhitespace, 1);
      json += next != std::string_view::npos && (text[next] == '}' || text[next] == ']') ? ' ' : ',';
    } else if (const std::string_view token = text.substr(0, text.find_first_of(kDelimiters)); !token.empty()) {
      json += token == "true" || token == "false" || token == "null" ? token : std::format("\"{}\"", token);
      token_length = token.size();
    } else {
      json += text[0] == '\v' || text[0] == '\f' ? ' ' : text[0];
    }
    text.remove_prefix(token_length);
  }
  return json;
}

// ---- Schema

// A pointer to a struct member that holds a message or a scalar.
using MessagePointer = std::variant<Calibration*, Intrinsics*, std::optional<RawCamera>*, std::optional<Pose>*,
                                    std::optional<RectifiedRig>*>;
using ScalarPointer = std::variant<double*, std::optional<double>*, std::vector<double>*, uint32_t*, bool*, LensModel*>;

struct Field {
  std::string_view name;  // As in calibration.proto.
  std::variant<MessagePointer, ScalarPointer> destination;
  bool is_in_oneof = false;
};

std::vector<Field> ListFields(Intrinsics& intrinsics) {
  return {{"fx_px", &intrinsics.fx_px},
          {"fy_px", &intrinsics.fy_px},
          {"cx_px", &intrinsics.cx_px},
          {"cy_px", &intrinsics.cy_px}};
}

std::vector<Field> ListFields(RawCamera& camera) {
  return {{"intrinsics", &camera.intrinsics},
          {"lens_model", &camera.lens_model},
          {"distortion", &camera.distortion},
          {"rectified_from_camera", &camera.rectified_from_camera}};
}

std::vector<Field> ListFields(Pose& pose) {
  return {{"rotation", &pose.rotation}, {"translation_m", &pose.translation_m}};
}

std::vector<Field> ListFields(RectifiedRig& rig) {
  return {{"focal_px", &rig.focal_px},       {"baseline_m", &rig.baseline_m}, {"left_cx_px", &rig.left_cx_px},
          {"right_cx_px", &rig.right_cx_px}, {"cy_px", &rig.cy_px},           {"focal_y_px", &rig.focal_y_px}};
}

std::vector<Field> ListFields(Calibration& calibration) {
  return {{"width_px", &calibration.width_px},
          {"height_px", &calibration.height_px},
          {"left", &calibration.left},
          {"right", &calibration.right},
          {"right_from_left", &calibration.right_from_left, /*is_in_oneof=*/true},
          {"rectified", &calibration.rectified, /*is_in_oneof=*/true},
          {"length_unit_unknown", &calibration.length_unit_unknown}};
}

// Creates the message if it is unset.
template <class Message>
std::vector<Field> ListFields(std::optional<Message>& message) {
  return ListFields(message ? *message : message.emplace());
}

std::string ConvertToLowerCamelCase(std::string_view snake_case_name) {
  std::string name;
  for (size_t i = 0; i < snake_case_name.size(); ++i) {
    name += snake_case_name[i] == '_' ? absl::ascii_toupper(snake_case_name[++i]) : snake_case_name[i];
  }
  return name;
}

// ---- Scalars. Each StoreScalar overload returns null, or the rule that `text` violates.

const char* StoreScalar(const std::string& text, double& value) {
  const bool is_special_value = text == "NaN" || text == "Infinity" || text == "-Infinity";
  return absl::SimpleAtod(text, &value) && (std::isfinite(value) || is_special_value) ? nullptr : "a number";
}

const char* StoreScalar(const std::string& text, std::optional<double>& value) {
  return StoreScalar(text, value.emplace());
}

const char* StoreScalar(const std::string& text, std::vector<double>& values) {
  return StoreScalar(text, values.emplace_back());
}

const char* StoreScalar(const std::string& text, uint32_t& value) {
  double number = 0;
  if (!absl::SimpleAtod(text, &number) || number != std::floor(number) || number < 0 ||
      number > std::numeric_limits<uint32_t>::max()) {
    return "an integer from 0 to 4294967295";
  }
  value = static_cast<uint32_t>(number);
  return nullptr;
}

const char* StoreScalar(const std::string& text, bool& value) {
  return absl::SimpleAtob(text, &value) ? nullptr : "true or false";
}

const char* StoreScalar(const std::string& text, LensModel& model) {
  // By enum number.
  static constexpr std::pair<std::string_view, LensModel> kModels[] = {{"LENS_MODEL_UNSPECIFIED", LensModel::kPinhole},
                                                                       {"LENS_MODEL_PINHOLE", LensModel::kPinhole},
                                                                       {"LENS_MODEL_FISHEYE", LensModel::kFisheye}};
  uint32_t number = 0;
  const bool is_number = StoreScalar(text, number) == nullptr;
  for (uint32_t i = 0; i < std::size(kModels); ++i) {
    if (is_number ? number == i : text == kModels[i].first) {
      model = kModels[i].second;
      return nullptr;
    }
  }
  return "LENS_MODEL_PINHOLE or LENS_MODEL_FISHEYE";
}

// ---- Parsing

// Stores the JSON parser's events in a Calibration. It uses events because a JSON tree does not retain duplicate keys.
class MessageEventHandler {
 public:
  explicit MessageEventHandler(Calibration& calibration) : field_{"", &calibration} {}

  void HandleEvent(Json::parse_event_t event, const Json& value) {
    switch (event) {
      case Json::parse_event_t::object_start:
        return OpenMessage();
      case Json::parse_event_t::object_end:
        return open_messages_.pop_back();
      case Json::parse_event_t::key:
        return SelectField(value.get<std::string>());
      case Json::parse_event_t::array_start:
        return ValidateFieldIsRepeated();
      case Json::parse_event_t::array_end:
        return;
      case Json::parse_event_t::value:
        return StoreValue(value);
    }
  }

 private:
  struct MessageScope {
    std::string path_prefix;  // Such as "left.intrinsics.".
    std::vector<Field> fields;
  };

  void OpenMessage() {
    const auto* destination = std::get_if<MessagePointer>(&field_.destination);
    if (destination == nullptr) ThrowFieldError("must not be an object");
    if (field_.is_in_oneof && std::exchange(is_oneof_set_, true)) {
      ThrowFieldError("is set, but only one of right_from_left and rectified may be set, once");
    }
    open_messages_.push_back({.path_prefix = open_messages_.empty() ? "" : field_path_ + ".",
                              .fields = std::visit([](auto* message) { return ListFields(*message); }, *destination)});
  }

  void SelectField(const std::string& key) {
    const MessageScope& message = open_messages_.back();
    field_path_ = std::format("{}{:.40}", message.path_prefix, key);
    const auto field = std::ranges::find_if(message.fields, [&](const Field& candidate) {
      return key == candidate.name || key == ConvertToLowerCamelCase(candidate.name);
    });
    if (field == message.fields.end()) ThrowFieldError("is an unknown field");
    field_ = *field;
  }

  void ValidateFieldIsRepeated() const {
    const auto* destination = std::get_if<ScalarPointer>(&field_.destination);
    if (destination == nullptr || !std::holds_alternative<std::vector<double>*>(*destination)) {
      ThrowFieldError("must not be an array");
    }
  }

  void StoreValue(const Json& value) {
    if (value.is_null()) return;
    const std::string text = value.is_string() ? value.get<std::string>() : value.dump();
    const auto* destination = std::get_if<ScalarPointer>(&field_.destination);
    const char* rule = destination == nullptr
                           ? "an object"
                           : std::visit([&](auto* scalar) { return StoreScalar(text, *scalar); }, *destination);
    if (rule != nullptr) ThrowFieldError(std::format("is \"{:.40}\", but must be {}", text, rule));
  }

  [[noreturn]] void ThrowFieldError(std::string_view problem) const {
    throw InvalidArgument(std::format("{} {}", field_path_, problem));
  }

  std::vector<MessageScope> open_messages_;
  Field field_;  // The destination of the next value.
  std::string field_path_ = "the top-level value";
  bool is_oneof_set_ = false;
};

}  // namespace

Calibration ParseMessageJson(const std::string& file_name, std::string_view json) {
  const auto make_error = [&](const std::exception& cause) {
    return InvalidArgument(std::format("{} is not a Calibration message: {:.300}", file_name, cause.what()));
  };
  Calibration calibration;
  MessageEventHandler handler(calibration);
  try {
    const auto handle_event = [&](int /*depth*/, Json::parse_event_t event, Json& value) {
      handler.HandleEvent(event, value);
      return true;
    };
    std::ignore = Json::parse(ConvertToStandardJson(json), handle_event);
  } catch (const InvalidArgument& error) {
    throw make_error(error);
  } catch (const Json::exception& error) {
    throw make_error(error);
  }
  return calibration;
}

}  // namespace stereobp::camera
