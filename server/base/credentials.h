// The credentials that authenticate clients and the server: bearer tokens and TLS files.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace stereobp::server {

// The accepted bearer tokens. Only their SHA-256 digests are stored, so a token cannot leak into the log.
class TokenSet {
 public:
  // Adds one token per line of `text`, without surrounding whitespace. Skips blank lines and lines that start with #.
  // Throws std::runtime_error if `text` has no token, or has one that is not a valid header value. The error message
  // names `source` and never includes a token.
  void AddTokens(std::string_view text, std::string_view source);

  [[nodiscard]] bool empty() const { return digests_.empty(); }
  // Returns whether a call with this value of the authorization header may proceed. An empty set authorizes every
  // call. The comparison takes constant time, regardless of how many characters of a token match.
  [[nodiscard]] bool IsAuthorized(std::string_view authorization) const;

 private:
  using Digest = std::array<unsigned char, 32>;
  static Digest ComputeDigest(std::string_view token);

  std::vector<Digest> digests_;
};

// Paths of PEM files.
struct TlsFiles {
  std::string certificate;  // Empty disables TLS.
  std::string key;
  std::string client_ca;  // If empty, clients need no certificate.
};

// Throws std::runtime_error unless the files are readable and the key matches the certificate. gRPC does not check
// this at startup; it would fail every handshake instead.
void ValidateTlsFiles(const TlsFiles& files);

}  // namespace stereobp::server
