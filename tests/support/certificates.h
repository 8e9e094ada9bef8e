// Temporary certificates for TLS tests on loopback, generated with the openssl command.
#pragma once

#include <filesystem>
#include <string>

namespace stereobp::test {

// Paths of PEM files.
struct Identity {
  std::string certificate;
  std::string key;
};

// A self-signed certificate authority. Its files are in a temporary directory that the destructor removes.
class CertificateAuthority {
 public:
  CertificateAuthority();
  ~CertificateAuthority();
  CertificateAuthority(const CertificateAuthority&) = delete;
  CertificateAuthority& operator=(const CertificateAuthority&) = delete;

  // The path of the root certificate.
  [[nodiscard]] const std::string& certificate() const { return root_.certificate; }
  // The result is valid for a client, and for a server at localhost or 127.0.0.1. `name` must not contain spaces.
  [[nodiscard]] Identity IssueIdentity(const std::string& name) const;

 private:
  [[nodiscard]] Identity GenerateIdentity(const std::string& name, const std::string& arguments) const;

  std::filesystem::path directory_;
  Identity root_;
};

}  // namespace stereobp::test
