#include "engine/planes/displets/obj_reader.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <format>
#include <istream>
#include <span>
#include <string>
#include <utility>

#include "engine/core/text.h"
#include "stereobp/errors.h"

// The implementation is compiled into this file, so the engine needs no shared library. The namespace is renamed to
// avoid symbol conflicts with an application's own copy.
#define TINYOBJLOADER_IMPLEMENTATION
#define TINYOBJLOADER_USE_DOUBLE
#define tinyobj stereobp_tinyobj  // NOLINT(readability-identifier-naming)
#include <tiny_obj_loader.h>

namespace stereobp::displets {
namespace {

// These limit a Mesh to 400 MB, and ComputeHull to a few seconds.
constexpr size_t kMaxVertexCount = 5'000'000;
constexpr size_t kMaxTriangleCount = 10'000'000;

constexpr std::string_view kCoordinateRule = "a finite number such as 1.5";

[[noreturn]] void ThrowLineError(int line_number, std::string_view field, std::string_view value,
                                 std::string_view rule) {
  ThrowInvalidValue(std::format("line {}: {}", line_number, field), value, rule);
}

// Quotes a token for an error message, truncated and without control characters.
std::string QuoteToken(std::string_view token) {
  if (token.empty()) return "missing";
  std::string text(token.substr(0, 24));
  std::ranges::replace_if(text, [](char c) { return c < ' ' || c > '~'; }, '?');
  return std::format("\"{}\"", text);
}

template <class Number>
bool IsValidNumber(std::string_view token) {
  // tinyobjloader accumulates the exponent in an int, which a longer one could overflow.
  constexpr size_t kMaxExponentLength = 6;
  if (token.size() - std::min(token.find_first_of("eE"), token.size()) > kMaxExponentLength) return false;
  if (token.starts_with('+') && !token.starts_with("+-")) token.remove_prefix(1);
  Number value = 0;
  const auto [end, error] = std::from_chars(token.data(), token.data() + token.size(), value);
  return error == std::errc() && end == token.data() + token.size() && std::isfinite(value);
}

// Supplies tinyobjloader with the validated `v` and `f` statements of an OBJ text, one per line. The library does not
// handle a byte order mark, line continuations or trailing comments, reads a malformed number as 0 or as its valid
// prefix, and has no size limits. It reads one statement at a time, so line_number() is valid in its callbacks.
class StatementFilter : public std::streambuf {
 public:
  explicit StatementFilter(std::string_view text) : remaining_(StripByteOrderMark(text)) {}

  [[nodiscard]] int line_number() const { return line_number_; }

 protected:
  int_type underflow() override {
    statement_.clear();
    while (statement_.empty()) {
      if (line_number_ == 0) {
        line_number_ = 1;
      } else {
        SkipLine();
      }
      if (remaining_.empty()) return traits_type::eof();
      const std::string_view keyword = ReadToken();
      if (keyword == "v" || keyword == "V") CopyVertexStatement();
      if (keyword == "f" || keyword == "F") CopyFaceStatement();
    }
    statement_ += '\n';
    setg(statement_.data(), statement_.data(), statement_.data() + statement_.size());
    return traits_type::to_int_type(statement_.front());
  }

 private:
  void SkipCharacters(size_t count) { remaining_.remove_prefix(std::min(count, remaining_.size())); }

  void SkipLine() {
    SkipCharacters(remaining_.find_first_of("\r\n"));
    SkipCharacters(remaining_.starts_with("\r\n") ? 2 : 1);
    ++line_number_;
  }

  // Returns an empty token at the end of the statement.
  std::string_view ReadToken() {
    while (true) {
      SkipCharacters(remaining_.find_first_not_of(" \t"));
      if (!remaining_.starts_with('\\')) break;
      SkipLine();
    }
    const std::string_view token = remaining_.substr(0, remaining_.find_first_of(" \t\r\n#\\"));
    SkipCharacters(token.size());
    return token;
  }

  // Omits the optional weight or color.
  void CopyVertexStatement() {
    if (++vertex_count_ > kMaxVertexCount) {
      ThrowLineError(line_number_, "vertex count", std::to_string(vertex_count_),
                     std::format("at most {}", kMaxVertexCount));
    }
    statement_ = "v";
    for (int axis = 0; axis < 3; ++axis) {
      const std::string_view token = ReadToken();
      if (!IsValidNumber<double>(token))
        ThrowLineError(line_number_, "vertex coordinate", QuoteToken(token), kCoordinateRule);
      statement_.append(" ").append(token);
    }
  }

  // Omits the texture and normal indices.
  void CopyFaceStatement() {
    statement_ = "f";
    int corner_count = 0;
    for (std::string_view token = ReadToken(); !token.empty(); token = ReadToken()) {
      const std::string_view index = token.substr(0, token.find('/'));
      if (!IsValidNumber<int>(index))
        ThrowLineError(line_number_, "vertex index", QuoteToken(token), "a 32-bit integer");
      if (++corner_count >= 3 && ++triangle_count_ > kMaxTriangleCount) {
        ThrowLineError(line_number_, "triangle count", std::to_string(triangle_count_),
                       std::format("at most {}", kMaxTriangleCount));
      }
      statement_.append(" ").append(index);
    }
    if (corner_count < 3) ThrowLineError(line_number_, "face vertex count", std::to_string(corner_count), "at least 3");
  }

  std::string_view remaining_;
  std::string statement_;
  int line_number_ = 0;  // 0 before the first statement.
  size_t vertex_count_ = 0;
  size_t triangle_count_ = 0;
};

// The target of tinyobjloader's callbacks.
class MeshBuilder {
 public:
  explicit MeshBuilder(const StatementFilter& filter) : filter_(filter) {}

  void AddVertex(const std::array<double, 3>& vertex) {
    // tinyobjloader's conversion can overflow for a valid token, such as 0e999.
    for (const double coordinate : vertex) {
      if (std::isfinite(coordinate)) continue;
      ThrowLineError(filter_.line_number(), "vertex coordinate", std::to_string(coordinate), kCoordinateRule);
    }
    mesh_.vertices.push_back(vertex);
  }

  void AddFace(std::span<const tinyobj::index_t> corners) {
    const int first = ResolveIndex(corners[0].vertex_index);
    int previous = ResolveIndex(corners[1].vertex_index);
    for (const tinyobj::index_t& corner : corners.subspan(2)) {
      const int current = ResolveIndex(corner.vertex_index);
      mesh_.triangles.push_back({first, std::exchange(previous, current), current});
    }
  }

  Mesh FinishMesh() && {
    if (mesh_.triangles.empty()) throw InvalidArgument("the mesh has no faces (statements such as \"f 1 2 3\")");
    // This is checked last, because a face may precede its vertices.
    if (std::cmp_greater(max_index_, mesh_.vertices.size())) {
      ThrowLineError(max_index_line_number_, "vertex index", std::to_string(max_index_),
                     std::format("at most the vertex count, {}", mesh_.vertices.size()));
    }
    return std::move(mesh_);
  }

 private:
  // Converts an OBJ index, which is 1-based or, if negative, relative to the current vertex count, to a 0-based one.
  int ResolveIndex(int index) {
    const int vertex_count = static_cast<int>(mesh_.vertices.size());
    if (index == 0) ThrowLineError(filter_.line_number(), "vertex index", "0", "nonzero; indices start at 1");
    if (index < -vertex_count) {
      ThrowLineError(filter_.line_number(), "vertex index", std::to_string(index),
                     std::format("at least {0}, because {1} vertices precede it", -vertex_count, vertex_count));
    }
    if (index > max_index_) {
      max_index_ = index;
      max_index_line_number_ = filter_.line_number();
    }
    return index > 0 ? index - 1 : vertex_count + index;
  }

  const StatementFilter& filter_;
  Mesh mesh_;
  int max_index_ = 0;
  int max_index_line_number_ = 0;
};

}  // namespace

Mesh ParseObj(std::string_view text) {
  if (const size_t offset = text.find('\0'); offset != std::string_view::npos) {
    throw InvalidArgument(std::format(
        "the mesh has a NUL byte at offset {}, but must be ASCII or UTF-8 text, not binary or UTF-16", offset));
  }
  StatementFilter filter(text);
  std::istream stream(&filter);
  stream.exceptions(std::ios::badbit);  // Propagates the filter's exceptions.
  MeshBuilder builder(filter);
  tinyobj::callback_t callbacks;
  callbacks.vertex_cb = [](void* user_data, double x, double y, double z, double /*w*/) {
    static_cast<MeshBuilder*>(user_data)->AddVertex({x, y, z});
  };
  callbacks.index_cb = [](void* user_data, tinyobj::index_t* corners, int corner_count) {
    static_cast<MeshBuilder*>(user_data)->AddFace({corners, static_cast<size_t>(corner_count)});
  };
  tinyobj::LoadObjWithCallback(stream, callbacks, &builder);
  return std::move(builder).FinishMesh();
}

}  // namespace stereobp::displets
