#include "client/cli/flags/client_flags.h"

#include <cstdlib>
#include <sstream>

#include "client/cli/flags/flag_types.h"
#include "client/cli/flags/help_formatter.h"
#include "engine/core/text.h"
#include "engine/io/file.h"
#include "stereobp/errors.h"

namespace stereobp::cli {
namespace {

// Returns an empty string for an empty `path`.
std::string ReadPemFile(std::string_view flag, const std::filesystem::path& path) {
  if (path.empty()) return "";
  std::string text = io::ReadTextFile(path);
  if (!text.contains("-----BEGIN ")) ThrowInvalidValue(flag, path.string(), "a PEM file");
  return text;
}

}  // namespace

void ClientFlags::AddServerFlags(CLI::App& app, const std::string& default_description) {
  BeginSection(app, kServerSection);
  app.add_option("--server", server_address_, "HOST:PORT or unix:PATH. Default: " + default_description)
      ->type_name("ADDRESS");
  app.add_option("--token-file", token_path_, "File with the bearer token. Default: the token in $STEREOBP_TOKEN")
      ->type_name("FILE");
  app.add_flag("--tls", use_tls_, "Use TLS. Every --tls-* flag implies it");
  app.add_option("--tls-ca", tls_ca_path_, "Trusted CA certificates. Default: the system's trust store")
      ->type_name("PEM");
  app.add_option("--tls-cert", tls_certificate_path_, "Client certificate for mutual TLS")->type_name("PEM");
  app.add_option("--tls-key", tls_key_path_, "Private key of the client certificate")->type_name("PEM");
  app.add_option("--tls-server-name", tls_server_name_, "Name to expect in the server's certificate")
      ->type_name("NAME");
  app.add_option("--wait", connect_timeout_s_, "How long to retry the first connection")
      ->type_name("SECONDS")
      ->capture_default_str()
      ->check(MakeRangeValidator(0, 1e8));
  app.add_option("--reconnect", reconnect_timeout_s_, "How long to retry after losing the connection")
      ->type_name("SECONDS")
      ->capture_default_str()
      ->check(MakeRangeValidator(0, 1e8));
}

void ClientFlags::AddInProcessFlags(CLI::App& app) {
  BeginSection(app, kInProcessSection);
  app.add_option("--backend", backend_, "Back end of the matcher")
      ->check(CLI::IsMember({"cpu", "cuda"}))
      ->capture_default_str()
      ->excludes("--server");
  app.add_option("--meshes", mesh_directory_, "OBJ meshes to use as additional vehicle shapes")
      ->type_name("DIR")
      ->excludes("--server");
}

std::unique_ptr<RemoteClient> ClientFlags::MakeRemoteClient() const {
  ConnectOptions options = {.address = server_address_.value_or(kDefaultAddress),
                            .token = ReadToken(),
                            .connect_timeout = ConvertToMilliseconds(connect_timeout_s_),
                            .reconnect_timeout = ConvertToMilliseconds(reconnect_timeout_s_)};
  if (use_tls_ || !tls_ca_path_.empty() || !tls_certificate_path_.empty() || !tls_key_path_.empty() ||
      !tls_server_name_.empty()) {
    options.tls = {.trusted_certificates = ReadPemFile("--tls-ca", tls_ca_path_),
                   .certificate = ReadPemFile("--tls-cert", tls_certificate_path_),
                   .private_key = ReadPemFile("--tls-key", tls_key_path_),
                   .server_name = tls_server_name_};
  }
  return Connect(options);
}

std::unique_ptr<Client> ClientFlags::MakeClient() const {
  if (server_address_) return MakeRemoteClient();
  std::vector<Shape> shapes = mesh_directory_.empty() ? std::vector<Shape>() : ReadShapes(mesh_directory_);
  if (backend_ == "cpu") return MakeInProcessClient(MakeCpuMatcher(), std::move(shapes));
  const CudaDevices devices = FindCudaDevices();
  if (devices.names.empty()) throw InvalidArgument("--backend cuda: " + devices.why_none);
  return MakeInProcessClient(MakeCudaMatcher(0), std::move(shapes));
}

// Returns the first line that is not blank or a comment, so that a server's token file can be used unchanged.
std::string ClientFlags::ReadToken() const {
  const char* environment_token = std::getenv("STEREOBP_TOKEN");
  std::istringstream lines(!token_path_.empty()           ? io::ReadTextFile(token_path_)
                           : environment_token != nullptr ? environment_token
                                                          : "");
  for (std::string line; std::getline(lines >> std::ws, line);) {
    if (!line.starts_with('#')) return line.substr(0, line.find_last_not_of(" \t\r") + 1);
  }
  if (!token_path_.empty()) ThrowInvalidValue("--token-file", token_path_.string(), "a file that contains a token");
  return "";
}

}  // namespace stereobp::cli
