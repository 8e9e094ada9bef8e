// A directory for the files that one test writes.
#pragma once

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>

namespace stereobp::test {

// Creates an empty directory with a unique name, and removes it recursively on destruction.
class TemporaryDirectory {
 public:
  TemporaryDirectory() : path_(std::filesystem::temp_directory_path() / "stereobp-test-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) {
      throw std::system_error(errno, std::generic_category(), "cannot create the temporary directory " + path_);
    }
  }
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory() { std::filesystem::remove_all(path_); }

  // Returns the absolute path of `relative_path` inside the directory.
  std::string operator/(const std::string& relative_path) const { return path_ + "/" + relative_path; }

 private:
  std::string path_;
};

}  // namespace stereobp::test
