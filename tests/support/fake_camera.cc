// An LD_PRELOAD library that makes /dev/zero behave as a V4L2 camera with a single mode: YUYV at 320x96 and 50 frames
// per second. Each frame is a side-by-side pair with a constant disparity of 6.
#include <linux/videodev2.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bit>
#include <cstdint>

namespace {

constexpr uint32_t kWidth = 320;
constexpr uint32_t kHeight = 96;
constexpr uint32_t kFrameBytes = 2 * kWidth * kHeight;

// Renders pseudo-random 2x2 blocks with neutral chroma.
void RenderFrame(uint8_t* yuyv) {
  for (uint32_t i = 0; i < kWidth * kHeight; ++i) {
    const uint32_t x = i % kWidth < kWidth / 2 ? i % kWidth : i % kWidth - kWidth / 2 + 6;
    const uint32_t seed = (x / 2 + 997 * (i / kWidth / 2)) * 2654435761U;
    yuyv[2 * i] = 40 + ((seed ^ seed >> 15) * 2246822519U >> 25);
    yuyv[2 * i + 1] = 128;
  }
}

int HandleV4l2Request(uint32_t request, void* argument) {
  switch (request) {
    case VIDIOC_QUERYCAP:
      static_cast<v4l2_capability*>(argument)->capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
      return 0;
    case VIDIOC_G_FMT:
    case VIDIOC_S_FMT: {
      v4l2_pix_format& format = static_cast<v4l2_format*>(argument)->fmt.pix;
      format.width = kWidth;
      format.height = kHeight;
      format.pixelformat = V4L2_PIX_FMT_YUYV;
      format.bytesperline = 2 * kWidth;
      format.sizeimage = kFrameBytes;
      return 0;
    }
    case VIDIOC_G_PARM:
      static_cast<v4l2_streamparm*>(argument)->parm.capture.timeperframe = {.numerator = 1, .denominator = 50};
      return 0;
    case VIDIOC_DQBUF:
      usleep(20'000);
      [[fallthrough]];
    case VIDIOC_QUERYBUF:
      static_cast<v4l2_buffer*>(argument)->length = kFrameBytes;
      static_cast<v4l2_buffer*>(argument)->bytesused = kFrameBytes;
      return 0;
    default:
      return 0;
  }
}

}  // namespace

// These interpose the C library's ioctl and mmap.
extern "C" int FakeIoctl(int descriptor, uint32_t request, void* argument) __asm__("ioctl");
extern "C" intptr_t FakeMmap(void* address, size_t bytes, int protection, int flags, int descriptor,
                             off_t offset) __asm__("mmap");

int FakeIoctl(int descriptor, uint32_t request, void* argument) {
  if (_IOC_TYPE(request) == 'V') return HandleV4l2Request(request, argument);
  return static_cast<int>(syscall(SYS_ioctl, descriptor, uint64_t{request}, argument));
}

intptr_t FakeMmap(void* address, size_t bytes, int protection, int flags, int descriptor, off_t offset) {
  const bool is_frame_buffer = bytes == kFrameBytes && descriptor >= 0;
  const intptr_t memory =
      syscall(SYS_mmap, address, bytes, protection | (is_frame_buffer ? PROT_WRITE : 0), flags, descriptor, offset);
  if (is_frame_buffer && memory != -1) RenderFrame(std::bit_cast<uint8_t*>(memory));
  return memory;
}
