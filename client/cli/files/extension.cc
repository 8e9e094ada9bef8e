#include "client/cli/files/extension.h"

#include <algorithm>
#include <string>

#include "engine/core/text.h"
#include "engine/io/file.h"

namespace stereobp::cli {

void CheckExtension(std::string_view flag, const std::filesystem::path& path,
                    std::initializer_list<std::string_view> extensions) {
  if (std::ranges::contains(extensions, io::GetLowercaseExtension(path))) return;
  std::string rule = "a path that ends in ";
  for (size_t index = 0; const std::string_view extension : extensions) {
    if (index++ > 0) rule += index == extensions.size() ? " or " : ", ";
    rule += extension;
  }
  ThrowInvalidValue(flag, path.string(), rule);
}

}  // namespace stereobp::cli
