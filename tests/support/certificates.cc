#include "tests/support/certificates.h"

#include <cstdlib>
#include <stdexcept>

namespace stereobp::test {

CertificateAuthority::CertificateAuthority() {
  std::string directory = std::filesystem::temp_directory_path() / "stereobp-ca-XXXXXX";
  if (mkdtemp(directory.data()) == nullptr) throw std::runtime_error("cannot create the directory " + directory);
  directory_ = directory;
  root_ = GenerateIdentity(directory_.filename(), "");
}

CertificateAuthority::~CertificateAuthority() { std::filesystem::remove_all(directory_); }

Identity CertificateAuthority::IssueIdentity(const std::string& name) const {
  return GenerateIdentity(name,
                          "-CA '" + root_.certificate + "' -CAkey '" + root_.key +
                              "' -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:localhost,IP:127.0.0.1");
}

Identity CertificateAuthority::GenerateIdentity(const std::string& name, const std::string& arguments) const {
  Identity identity{.certificate = directory_ / (name + ".crt"), .key = directory_ / (name + ".key")};
  const std::string command =
      "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 2 -subj /CN=" + name + " -out '" +
      identity.certificate + "' -keyout '" + identity.key + "' " + arguments + " 2>/dev/null";
  // NOLINTNEXTLINE(bugprone-command-processor): the command contains only test constants.
  if (std::system(command.c_str()) != 0) throw std::runtime_error("command failed: " + command);
  return identity;
}

}  // namespace stereobp::test
