// The flags that select where frames are matched: on a server, or in this process.
#pragma once

#include <CLI/CLI.hpp>
#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "stereobp/client.h"

namespace stereobp::cli {

class ClientFlags {
 public:
  // `default_description` states, for --help, what happens without --server.
  void AddServerFlags(CLI::App& app, const std::string& default_description);
  // Must be called after AddServerFlags.
  void AddInProcessFlags(CLI::App& app);

  [[nodiscard]] bool has_server() const { return server_address_.has_value(); }
  [[nodiscard]] double connect_timeout_s() const { return connect_timeout_s_; }

  // Returns the files that the flags name. The path of an unset flag is empty.
  [[nodiscard]] std::vector<std::filesystem::path> ListPaths() const {
    return {token_path_, tls_ca_path_, tls_certificate_path_, tls_key_path_};
  }

  // Uses kDefaultAddress if --server is not set.
  [[nodiscard]] std::unique_ptr<RemoteClient> MakeRemoteClient() const;
  // Returns an in-process client if --server is not set.
  [[nodiscard]] std::unique_ptr<Client> MakeClient() const;

 private:
  [[nodiscard]] std::string ReadToken() const;

  std::optional<std::string> server_address_;
  std::filesystem::path token_path_;
  bool use_tls_ = false;
  std::filesystem::path tls_ca_path_;
  std::filesystem::path tls_certificate_path_;
  std::filesystem::path tls_key_path_;
  std::string tls_server_name_;
  double connect_timeout_s_ = 0;
  double reconnect_timeout_s_ = std::chrono::duration<double>(ConnectOptions().reconnect_timeout).count();

  std::string backend_ = "cpu";
  std::filesystem::path mesh_directory_;
};

}  // namespace stereobp::cli
