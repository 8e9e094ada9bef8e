// TLS, listeners and transport settings, on a server process with fake matchers.
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <thread>

#include "tests/server/grpc/connection.h"
#include "tests/support/certificates.h"

namespace stereobp::test {
namespace {

using testing::HasSubstr;

std::string ReadPemFile(const std::string& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

bool CanMatchOverTls(const ServerProcess& server, const CertificateAuthority& trusted_authority,
                     const Identity& client = {}) {
  const auto credentials = grpc::SslCredentials(
      {ReadPemFile(trusted_authority.certificate()), ReadPemFile(client.key), ReadPemFile(client.certificate)});
  return FormatOutcome(Connection(server, credentials).Match(MakeFakeRequest(1))) == "1";
}

TEST(GrpcServer, ReloadsChangedCertificate) {
  const CertificateAuthority old_authority;
  const CertificateAuthority new_authority;
  const Identity server_identity = old_authority.IssueIdentity("server");
  const FakeServer server({"--tls-cert", server_identity.certificate, "--tls-key", server_identity.key});
  EXPECT_TRUE(CanMatchOverTls(server, old_authority));
  EXPECT_FALSE(CanMatchOverTls(server, new_authority));
  EXPECT_EQ(FormatOutcome(Connection(server).Match(MakeFakeRequest(1))), "0:14");
  const Identity renewed_identity = new_authority.IssueIdentity("server");
  std::filesystem::rename(renewed_identity.certificate, server_identity.certificate);
  std::filesystem::rename(renewed_identity.key, server_identity.key);
  EXPECT_TRUE(WaitUntil([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(250));  // gRPC logs each failed handshake.
    return CanMatchOverTls(server, new_authority);
  }));
}

TEST(GrpcServer, MutualTlsAcceptsOnlyClientsOfTrustedAuthority) {
  const CertificateAuthority authority;
  const CertificateAuthority untrusted_authority;
  const Identity server_identity = authority.IssueIdentity("server");
  const FakeServer server({"--tls-cert", server_identity.certificate, "--tls-key", server_identity.key,
                           "--tls-client-ca", authority.certificate()});
  EXPECT_TRUE(CanMatchOverTls(server, authority, authority.IssueIdentity("client")));
  EXPECT_FALSE(CanMatchOverTls(server, authority, untrusted_authority.IssueIdentity("client")));
  EXPECT_FALSE(CanMatchOverTls(server, authority));

  FakeServer mismatched_server(
      {"--tls-cert", server_identity.certificate, "--tls-key", authority.IssueIdentity("other").key});
  EXPECT_EQ(mismatched_server.WaitForExit(), 1);
  EXPECT_THAT(mismatched_server.ReadLog(), HasSubstr("PEM key of " + server_identity.certificate));
}

TEST(GrpcServer, HealthListenerHasNoTlsAndNoOtherService) {
  const CertificateAuthority authority;
  const Identity server_identity = authority.IssueIdentity("server");
  const FakeServer server(
      {"--tls-cert", server_identity.certificate, "--tls-key", server_identity.key, "--health-listen", "127.0.0.1:0"});
  Connection probe(server.health_address(), grpc::InsecureChannelCredentials());
  EXPECT_EQ(probe.CheckHealth(), "SERVING");
  EXPECT_EQ(FormatOutcome(probe.Match(MakeFakeRequest(1, {.side_px = 3}))), "0:12");
  Connection client(server, grpc::SslCredentials({ReadPemFile(authority.certificate()), "", ""}));
  Stream stream(client);
  stream.SendRequest(MakeFakeRequest(1, {.action = FakeAction::kBlock}));  // Keeps the server in the draining state.
  ASSERT_TRUE(server.WaitForMetric("stereobp_busy_workers", 1));
  server.SendSignal(SIGTERM);
  ASSERT_TRUE(server.WaitForMetric("stereobp_ready", 0));
  EXPECT_EQ(probe.CheckHealth(), "NOT_SERVING");
}

TEST(GrpcServer, KeepalivePingsDoNotClosePausedStream) {
  const FakeServer server;
  grpc::ChannelArguments frequent_pings;
  frequent_pings.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 100);
  frequent_pings.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  Connection connection(server, grpc::InsecureChannelCredentials(), frequent_pings);
  Stream stream(connection);
  const std::jthread sender([&] {
    std::this_thread::sleep_for(std::chrono::seconds(1));
    stream.SendRequest(MakeFakeRequest(1));
  });
  EXPECT_EQ(FormatOutcome(stream.ReceiveResponse()), "1");
}

TEST(GrpcServer, CompressedRequestIsNeverDecompressed) {
  const FakeServer server;
  Connection connection(server);
  const size_t initial_peak_bytes = server.GetPeakMemoryBytes();
  CallContext context;
  context.set_compression_algorithm(GRPC_COMPRESS_GZIP);
  v1::MatchResponse response;
  EXPECT_EQ(connection.stub().Match(&context, MakeFakeRequest(1, {.side_px = 4000}), &response).error_code(),
            grpc::UNIMPLEMENTED);
  EXPECT_LT(server.GetPeakMemoryBytes() - initial_peak_bytes, 16 << 20);
}

}  // namespace
}  // namespace stereobp::test
