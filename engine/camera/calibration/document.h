// Represents a calibration file as a flat list of keys and values, so that the format readers are independent of the
// file's syntax.
//
// Nested names are joined with dots: `cam0: {intrinsics: [...]}` has the key "cam0.intrinsics", and `fx=` under
// `[LEFT_CAM_HD]` has the key "LEFT_CAM_HD.fx". The value of a matrix is its elements in row-major order, whether the
// file has nested lists or a `data` member. Keys are compared in the form that NormalizeName returns.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace stereobp::camera {

// Returns the letters and digits of `name`, in lowercase.
std::string NormalizeName(std::string_view name);

// Returns the key of the member `name` of `parent_key`. A member named "data" has its parent's key, so the elements of
// a matrix are found under the matrix's own name.
std::string MakeChildKey(const std::string& parent_key, const std::string& name);

// One key and its value. Errors are InvalidArgument, and start with the file name, the line number and the key.
struct Entry {
  std::string file_name;
  std::string key;
  int line_number = 0;
  std::vector<std::string> tokens = {};

  // Splits `text` at any of the characters in `separators`, and appends the non-empty parts to `tokens`.
  void AppendTokens(const std::string& text, const char* separators);

  [[nodiscard]] bool StartsWithNumber() const;
  // Joins the tokens with spaces.
  [[nodiscard]] std::string GetText() const;
  // The value in quotes and truncated, for an error message.
  [[nodiscard]] std::string GetQuotedText() const;
  // Throws unless all tokens are finite numbers and their count is one of `allowed_counts`.
  [[nodiscard]] std::vector<double> ParseNumbers(std::initializer_list<size_t> allowed_counts) const;
  [[nodiscard]] double ParseNumber() const { return ParseNumbers({1})[0]; }

  // `problem` continues a sentence whose subject is the key.
  [[noreturn]] void ThrowError(std::string_view problem) const;
};

class Document {
 public:
  explicit Document(std::string file_name) : file_name_(std::move(file_name)) {}

  [[nodiscard]] const std::string& file_name() const { return file_name_; }

  // The reference is valid for the lifetime of the document.
  Entry& AddEntry(std::string key, int line_number);

  // Returns null if `key` is absent. Throws if it occurs more than once with different values.
  [[nodiscard]] const Entry* Find(std::string_view key) const;
  // Returns the entry of the first of `keys` that is present, or null.
  [[nodiscard]] const Entry* FindFirst(const std::vector<std::string>& keys) const;
  // Throws if `key` is absent.
  [[nodiscard]] const Entry& Get(std::string_view key) const;

  // Sorted by line number.
  [[nodiscard]] std::vector<const Entry*> ListEntries() const;

  // Throws InvalidArgument. `problem` continues a sentence whose subject is the file name.
  [[noreturn]] void ThrowError(std::string_view problem) const;

 private:
  std::string file_name_;
  std::multimap<std::string, Entry> entries_;  // By normalized key.
};

}  // namespace stereobp::camera
