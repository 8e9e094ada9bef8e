#include "server/base/credentials.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <openssl/crypto.h>
#include <openssl/sha.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <format>
#include <memory>
#include <stdexcept>

#include "engine/core/text.h"
#include "proto/transport/channel_settings.h"

namespace stereobp::server {
namespace {

// In Debian's Abseil, absl::string_view is distinct from std::string_view.
absl::string_view ToAbsl(std::string_view text) { return {text.data(), text.size()}; }

}  // namespace

void TokenSet::AddTokens(std::string_view text, std::string_view source) {
  const size_t previous_count = digests_.size();
  int line_number = 0;
  for (const absl::string_view line : absl::StrSplit(ToAbsl(StripByteOrderMark(text)), '\n')) {
    ++line_number;
    for (const absl::string_view segment : absl::StrSplit(line, '\r')) {
      const absl::string_view token = absl::StripAsciiWhitespace(segment);
      if (token.empty() || token.front() == '#') continue;
      if (!std::ranges::all_of(token, absl::ascii_isgraph)) {
        throw std::runtime_error(std::format(
            "{}, line {}: a token must be printable ASCII without spaces, encoded as UTF-8", source, line_number));
      }
      digests_.push_back(ComputeDigest({token.data(), token.size()}));
    }
  }
  if (digests_.size() == previous_count) throw std::runtime_error(std::format("{} contains no token", source));
}

bool TokenSet::IsAuthorized(std::string_view authorization) const {
  if (empty()) return true;
  if (!absl::StartsWithIgnoreCase(ToAbsl(authorization), ToAbsl(transport::kTokenPrefix))) return false;
  const Digest received = ComputeDigest(authorization.substr(transport::kTokenPrefix.size()));
  // Unlike any_of, count_if does not stop at the first match.
  return std::ranges::count_if(digests_, [&](const Digest& digest) {
           return CRYPTO_memcmp(digest.data(), received.data(), digest.size()) == 0;
         }) > 0;
}

TokenSet::Digest TokenSet::ComputeDigest(std::string_view token) {
  Digest digest{};
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(), digest.data());
  return digest;
}

void ValidateTlsFiles(const TlsFiles& files) {
  if (files.certificate.empty()) return;
  const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  // An encrypted key must fail instead of prompting for a password.
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return 0; });
  if (SSL_CTX_use_certificate_chain_file(context.get(), files.certificate.c_str()) != 1) {
    throw std::runtime_error(std::format("--tls-cert {} must be a readable PEM certificate", files.certificate));
  }
  if (SSL_CTX_use_PrivateKey_file(context.get(), files.key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context.get()) != 1) {
    throw std::runtime_error(
        std::format("--tls-key {} must be the readable, unencrypted PEM key of {}", files.key, files.certificate));
  }
  if (!files.client_ca.empty() && SSL_CTX_load_verify_file(context.get(), files.client_ca.c_str()) != 1) {
    throw std::runtime_error(
        std::format("--tls-client-ca {} must be a readable file of PEM certificates", files.client_ca));
  }
}

}  // namespace stereobp::server
