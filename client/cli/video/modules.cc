#include "client/cli/video/modules.h"

#include <dlfcn.h>

#include <format>
#include <stdexcept>

namespace stereobp::cli::video {
namespace {

// A module is never unloaded, because its objects and threads may outlive the caller.
template <class Module>
const Module& LoadModule(const char* filename, const char* symbol) {
  void* library = dlopen(filename, RTLD_LAZY | RTLD_LOCAL);
  const void* module = library == nullptr ? nullptr : dlsym(library, symbol);
  if (module == nullptr) {
    throw std::runtime_error(std::format(
        "cannot load {}; videos, cameras and --show require the package stereobp-video: {}", filename, dlerror()));
  }
  return *static_cast<const Module*>(module);
}

const VideoModule& LoadVideoModule() { return LoadModule<VideoModule>("stereobp-video.so", "kStereobpVideo"); }

}  // namespace

std::unique_ptr<Reader> OpenFile(const std::filesystem::path& path) { return LoadVideoModule().open_file(path); }

std::unique_ptr<Reader> OpenDevice(const std::filesystem::path& path, const CaptureMode& mode) {
  return LoadVideoModule().open_device(path, mode);
}

std::unique_ptr<Writer> CreateFile(const std::filesystem::path& path, double rate_hz) {
  return LoadVideoModule().create_file(path, rate_hz);
}

std::unique_ptr<Window> OpenWindow(const std::string& title) {
  return LoadModule<WindowModule>("stereobp-window.so", "kStereobpWindow").open_window(title);
}

}  // namespace stereobp::cli::video
