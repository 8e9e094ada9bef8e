#include "engine/networks/network.h"

#include <cstring>
#include <format>
#include <string_view>

#include "stereobp/errors.h"

namespace stereobp::networks {
namespace {

constexpr int32_t kMagic = 0x57504253;  // "SBPW" in little-endian byte order.
constexpr int kFormatVersion = 1;
constexpr int kMaxLayerCount = 64;
constexpr int kMaxShift = 15;
constexpr int kMaxBias = 1 << 30;  // Prevents the overflow of a 32-bit sum.

void ValidateRange(std::string_view field, int value, int min, int max) {
  if (value >= min && value <= max) return;
  const std::string rule = min == max ? std::format("{}", min) : std::format("from {} to {}", min, max);
  throw InvalidArgument(std::format("weight file {} is {}, but must be {}", field, value, rule));
}

class WeightFileReader {
 public:
  explicit WeightFileReader(std::span<const uint8_t> file) : file_(file) {}

  Network Read() && {
    if (const int32_t magic = ReadWord(); magic != kMagic) {
      throw InvalidArgument(std::format("weight file signature is {:#010x}, but must be {:#010x} (\"SBPW\")",
                                        static_cast<uint32_t>(magic), kMagic));
    }
    ReadField("format version", kFormatVersion, kFormatVersion);
    for (int remaining = ReadField("layer count", 1, kMaxLayerCount); remaining > 0; --remaining) ReadLayer();
    if (GetOffset() != file_.size()) {
      throw InvalidArgument(std::format("weight file has trailing data: its size is {} bytes, but must be {}",
                                        file_.size(), GetOffset()));
    }
    return std::move(network_);
  }

 private:
  [[nodiscard]] size_t GetOffset() const { return network_.words.size() * sizeof(int32_t); }

  int32_t ReadWord() {
    int32_t word = 0;
    if (file_.size() - GetOffset() < sizeof(word)) {
      throw InvalidArgument(std::format("weight file is truncated: its size is {} bytes, but must be at least {}",
                                        file_.size(), GetOffset() + sizeof(word)));
    }
    std::memcpy(&word, &file_[GetOffset()], sizeof(word));
    return network_.words.emplace_back(word);
  }

  int ReadField(std::string_view field, int min, int max) {
    const int value = ReadWord();
    ValidateRange(field, value, min, max);
    return value;
  }

  int ReadChannelCount(std::string_view field) {
    const int count = ReadField(field, kOutputGroupSize, kMaxChannelCount);
    if (count % kOutputGroupSize == 0) return count;
    throw InvalidArgument(
        std::format("weight file {} is {}, but must be a multiple of {}", field, count, kOutputGroupSize));
  }

  void ReadLayer() {
    const Layer layer{.kernel_size = ReadField("kernel size", 1, kMaxKernelSize),
                      .input_count = ReadChannelCount("input channel count"),
                      .output_count = ReadChannelCount("output channel count"),
                      .first_word_index = static_cast<int>(network_.words.size())};
    for (int i = 0; i < layer.output_count; ++i) ReadField("bias", -kMaxBias, kMaxBias);
    for (int i = 0; i < layer.output_count; ++i) ReadField("shift", 0, kMaxShift);
    for (int i = 0; i < layer.output_count * layer.GetTermCount(); ++i) ReadWord();
    network_.layers.push_back(layer);
  }

  std::span<const uint8_t> file_;
  Network network_;
};

}  // namespace

Network ReadNetwork(std::span<const uint8_t> file) { return WeightFileReader(file).Read(); }

void ValidateShape(const Network& network, std::span<const Layer> expected_layers) {
  const auto expect_value = [](std::string_view field, size_t value, size_t expected) {
    ValidateRange(field, static_cast<int>(value), static_cast<int>(expected), static_cast<int>(expected));
  };
  expect_value("layer count", network.layers.size(), expected_layers.size());
  for (size_t i = 0; i < expected_layers.size(); ++i) {
    expect_value("kernel size", network.layers[i].kernel_size, expected_layers[i].kernel_size);
    expect_value("input channel count", network.layers[i].input_count, expected_layers[i].input_count);
    expect_value("output channel count", network.layers[i].output_count, expected_layers[i].output_count);
  }
}

}  // namespace stereobp::networks
