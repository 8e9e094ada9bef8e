#include "engine/camera/calibration/parsers.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <tinyxml2.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <format>
#include <sstream>

#include "engine/core/text.h"
#include "stereobp/errors.h"

namespace stereobp::camera {
namespace {

// Throws if `text` has too many of `characters`, which the message calls `description`. yaml-cpp allocates a large
// state for each open bracket, and TinyXML's running time is quadratic in the attribute count of an element.
void ValidateCharacterCount(const std::string& file_name, std::string_view text, std::string_view characters,
                            const char* description) {
  constexpr ptrdiff_t kMaxCount = 20'000;
  const ptrdiff_t count = std::ranges::count_if(text, [&](char character) { return characters.contains(character); });
  if (count > kMaxCount) {
    throw InvalidArgument(
        std::format("{} has {} {}, which exceeds the limit of {}", file_name, count, description, kMaxCount));
  }
}

std::vector<std::string> SplitLines(std::string_view text) { return absl::StrSplit(std::string(text), '\n'); }

// ---- YAML

// OpenCV writes the directive "%YAML:1.0", which is invalid YAML, and accepts `key:value` without a space. This removes
// directives, comment lines and any title lines before the first key, and inserts the space. Line numbers are
// preserved.
std::string ConvertToStandardYaml(std::string_view text) {
  const auto is_key_character = [](char character) {
    return absl::ascii_isalnum(character) || character == '_' || character == '.';
  };
  std::string yaml;
  bool is_title = true;
  for (std::string& line : SplitLines(text)) {
    const size_t key_start = std::min(line.find_first_not_of(' '), line.size());
    const size_t key_end = std::find_if_not(line.begin() + key_start, line.end(), is_key_character) - line.begin();
    if (line[key_start] == '%' || line[key_start] == '#') line.clear();
    is_title = is_title && line.find_first_of(":{") == std::string::npos;
    if (key_end > key_start && key_end < line.size() && line[key_end] == ':') line.insert(key_end + 1, " ");
    if (!is_title) yaml += line;
    yaml += '\n';
  }
  return yaml;
}

// Fills a Document from the parser's events, without building a tree. An alias replays the events of its anchor. Every
// event is charged to one budget, proportional to the file size, so nested aliases cannot expand exponentially.
class YamlFlattener final : public YAML::EventHandler {
 public:
  YamlFlattener(Document& document, size_t file_bytes)
      : document_(document), remaining_budget_(4 * file_bytes + 10'000) {}

  void OnDocumentStart(const YAML::Mark& mark) override { ConsumeBudget(mark, 1); }
  void OnDocumentEnd() override { anchor_event_indices_.clear(); }
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { OnScalar(mark, "", anchor, ""); }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    anchor_event_indices_[anchor] = events_.size();
    HandleEvent({EventType::kScalar, value}, mark);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    anchor_event_indices_[anchor] = events_.size();
    HandleEvent({EventType::kSequenceStart}, mark);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    anchor_event_indices_[anchor] = events_.size();
    HandleEvent({EventType::kMapStart}, mark);
  }
  void OnSequenceEnd() override { HandleEvent({EventType::kCollectionEnd}, {}); }
  void OnMapEnd() override { HandleEvent({EventType::kCollectionEnd}, {}); }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const size_t depth = open_collections_.size();
    size_t event_index = anchor_event_indices_.at(anchor);
    do {
      HandleEvent(events_[event_index++], mark);
    } while (open_collections_.size() > depth);
  }

 private:
  static constexpr size_t kMaxDepth = 16;

  enum class EventType : uint8_t { kScalar, kSequenceStart, kMapStart, kCollectionEnd };

  struct Event {
    EventType type;
    std::string value = {};
  };

  // A map or a sequence whose end has not been reached.
  struct Collection {
    bool is_map = false;
    std::string value_key;   // The key of the next value.
    std::string own_key;     // The key of the collection itself.
    Entry* entry = nullptr;  // For a sequence, the entry that its scalars are appended to.
    int line_number = 0;     // Of value_key.
    bool expects_key = true;
  };

  void ConsumeBudget(const YAML::Mark& mark, size_t cost) {
    if (cost > remaining_budget_) {
      throw YAML::ParserException(mark, "its aliases or documents exceed the expansion limit of 4 times the file size");
    }
    remaining_budget_ -= cost;
  }

  void HandleEvent(Event event, const YAML::Mark& mark) {
    ConsumeBudget(mark, 1 + event.value.size());
    if (event.type == EventType::kCollectionEnd) {
      open_collections_.pop_back();
    } else if (!open_collections_.empty() && open_collections_.back().is_map && open_collections_.back().expects_key) {
      if (event.type != EventType::kScalar) throw YAML::ParserException(mark, "a key must be a scalar");
      Collection& map = open_collections_.back();
      // The merge key "<<" adds the members of its value to the map itself.
      map.value_key = event.value == "<<" ? map.own_key : MakeChildKey(map.own_key, event.value);
      map.line_number = mark.line + 1;
      map.expects_key = false;
    } else {
      HandleValue(event, mark);
    }
    events_.push_back(std::move(event));
  }

  void HandleValue(const Event& event, const YAML::Mark& mark) {
    Collection parent;
    if (!open_collections_.empty()) {
      open_collections_.back().expects_key = true;
      parent = open_collections_.back();
    }
    if (event.type != EventType::kMapStart && parent.entry == nullptr) {
      parent.entry = &document_.AddEntry(parent.value_key, parent.line_number);
    }
    if (event.type == EventType::kScalar) return parent.entry->AppendTokens(event.value, " ");
    if (open_collections_.size() == kMaxDepth) {
      throw YAML::ParserException(mark, std::format("the nesting depth exceeds {}", kMaxDepth));
    }
    open_collections_.push_back({.is_map = event.type == EventType::kMapStart,
                                 .value_key = parent.value_key,
                                 .own_key = parent.value_key,
                                 .entry = event.type == EventType::kSequenceStart ? parent.entry : nullptr});
  }

  Document& document_;
  size_t remaining_budget_;
  std::vector<Collection> open_collections_;
  std::vector<Event> events_;
  std::map<YAML::anchor_t, size_t> anchor_event_indices_;
};

// ---- XML

// Adds the text under `node` to `entry`, which is created with `key` if it is null, and its child elements to entries
// of their own. OpenCV names the elements of a sequence "_"; their text goes to the sequence's entry.
void FlattenXml(const tinyxml2::XMLNode& node, const std::string& key, Entry* entry, Document& document) {
  for (const tinyxml2::XMLNode* child = node.FirstChild(); child != nullptr; child = child->NextSibling()) {
    const std::string value = child->Value();
    if (child->ToText() == nullptr && child->ToElement() == nullptr) continue;
    if (child->ToElement() != nullptr && value != "_") {
      FlattenXml(*child, MakeChildKey(key, value), nullptr, document);
      continue;
    }
    if (entry == nullptr) entry = &document.AddEntry(key, node.GetLineNum());
    if (child->ToText() != nullptr) entry->AppendTokens(value, " \n,\"");
    FlattenXml(*child, key, entry, document);
  }
}

// ---- Key-value lines

// Also strips surrounding whitespace. A comment starts with "#", "%" or "//", or with a semicolon that begins the line
// or precedes a letter. Other semicolons separate the rows of a matrix.
std::string StripComment(std::string line) {
  line.resize(std::min({line.find_first_of("#%"), line.find("//"), line.size()}));
  for (size_t index = line.find(';'); index != std::string::npos; index = line.find(';', index + 1)) {
    const size_t next_index = line.find_first_not_of(' ', index + 1);
    if (index == 0 || (next_index != std::string::npos && absl::ascii_isalpha(line[next_index]))) line.resize(index);
  }
  absl::StripAsciiWhitespace(&line);
  return line;
}

// Returns the index of the first "=" or ":"; otherwise that of the space before the first number; otherwise the length.
size_t FindKeyEnd(const std::string& line) {
  if (const size_t index = line.find_first_of("=:"); index != std::string::npos) return index;
  const auto is_number_start = [](char first, char second) { return first == ' ' && absl::ascii_isdigit(second); };
  return std::ranges::adjacent_find(line, is_number_start) - line.begin();
}

}  // namespace

std::string NormalizeText(std::string_view text) {
  // A file made by concatenation can have a byte order mark at any position.
  const std::string byte_order_mark(kByteOrderMark);
  return absl::StrReplaceAll(std::string(text),
                             {{byte_order_mark, ""}, {"\r\n", "\n"}, {"\r", "\n"}, {"\t", " "}, {"\u00A0", " "}});
}

Document ParseYaml(const std::string& file_name, std::string_view text) {
  ValidateCharacterCount(file_name, text, "[{", "opening brackets");
  Document document(file_name);
  std::istringstream stream(ConvertToStandardYaml(text));
  YamlFlattener flattener(document, text.size());
  try {
    for (YAML::Parser parser(stream); parser.HandleNextDocument(flattener);) {
    }
  } catch (const YAML::Exception& error) {
    throw InvalidArgument(std::format("{}:{}: cannot be read as YAML: {}", file_name, error.mark.line + 1, error.msg));
  }
  return document;
}

Document ParseXml(const std::string& file_name, std::string_view text) {
  ValidateCharacterCount(file_name, text, "=", "attributes");
  tinyxml2::XMLDocument xml;
  if (xml.Parse(text.data(), text.size()) != tinyxml2::XML_SUCCESS) {
    throw InvalidArgument(
        std::format("{}:{}: cannot be read as XML: {}", file_name, xml.ErrorLineNum(), xml.ErrorName()));
  }
  Document document(file_name);
  for (const tinyxml2::XMLElement* root = xml.FirstChildElement(); root != nullptr; root = root->NextSiblingElement()) {
    FlattenXml(*root, "", nullptr, document);
  }
  return document;
}

Document ParseKeyValueLines(const std::string& file_name, std::string_view text) {
  constexpr char kSeparators[] = " ,;[]\"";
  constexpr size_t kMaxSectionLength = 100;
  Document document(file_name);
  std::string section;
  Entry* entry = nullptr;  // The entry that a line of numbers continues.
  int line_number = 0;
  for (const std::string& raw_line : SplitLines(text)) {
    ++line_number;
    const std::string line = StripComment(raw_line);
    if (line.empty()) continue;
    if (line.find_first_not_of("0123456789eE+-.,;[] ") == std::string::npos) {
      if (entry == nullptr) entry = &document.AddEntry(section, line_number);
      entry->AppendTokens(line, kSeparators);
    } else if (line.front() == '[' && line.back() == ']') {
      section = line.substr(1, std::min(line.size() - 2, kMaxSectionLength));
      entry = nullptr;
    } else {
      const size_t key_end = FindKeyEnd(line);
      const std::string name(absl::StripAsciiWhitespace(line.substr(0, key_end)));
      entry = &document.AddEntry(MakeChildKey(section, name), line_number);
      if (key_end < line.size()) entry->AppendTokens(line.substr(key_end + 1), kSeparators);
    }
  }
  return document;
}

}  // namespace stereobp::camera
