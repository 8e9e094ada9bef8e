#include "tests/support/server_process.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <format>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string_view>

namespace stereobp::test {
namespace {

std::string ReadWholeFile(const std::string& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::vector<char*> MakePointerArray(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Returns the last value of the field `name` in a text or JSON log, or "" if there is none.
std::string FindLogField(const std::string& log, const std::string& name) {
  for (const std::string& prefix : {" " + name + "=\"", "\"" + name + "\":\""}) {
    const size_t offset = log.rfind(prefix);
    if (offset == std::string::npos) continue;
    const size_t value_offset = offset + prefix.size();
    return log.substr(value_offset, log.find('"', value_offset) - value_offset);
  }
  return "";
}

}  // namespace

ServerProcess::ServerProcess(const std::vector<std::string>& flags, const std::vector<std::string>& environment,
                             const std::string& program)
    : log_fd_(memfd_create("server log", MFD_CLOEXEC)) {
  std::vector<std::string> arguments = {program.empty() ? STEREOBP_SERVER_PATH : program};
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  // For a duplicate variable the first entry takes precedence, and a flag overrides both.
  std::vector<std::string> variables = environment;
  variables.insert(variables.end(), {"STEREOBP_LISTEN=127.0.0.1:0", "STEREOBP_METRICS_LISTEN=127.0.0.1:0"});
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (!std::string_view(*variable).starts_with("STEREOBP_")) variables.emplace_back(*variable);
  }
  const std::vector<char*> argv = MakePointerArray(arguments);
  const std::vector<char*> envp = MakePointerArray(variables);
  fcntl(log_fd_, F_SETFL, O_APPEND);
  // PR_SET_PDEATHSIG fires when the parent thread exits, so it is set only for a child of the main thread.
  const bool die_with_parent = gettid() == getpid();
  // Unlike fork, vfork runs none of the pthread_atfork handlers that gRPC registers.
  pid_ = vfork();  // NOLINT(bugprone-unsafe-functions)
  if (pid_ == 0) {
    if (die_with_parent) prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(log_fd_, STDOUT_FILENO);
    dup2(log_fd_, STDERR_FILENO);
    execve(argv[0], argv.data(), envp.data());
    _exit(127);
  }
  if (pid_ < 0) throw std::runtime_error("cannot start " + arguments[0]);
  if (!WaitUntil([&] { return !FindLogField(ReadLog(), "backend").empty() || HasExited(); })) {
    SendSignal(SIGKILL);
    throw std::runtime_error("the server did not start:\n" + ReadLog());
  }
  address_ = FindLogField(ReadLog(), "listen");
  metrics_address_ = FindLogField(ReadLog(), "metrics");
}

ServerProcess::~ServerProcess() {
  SendSignal(SIGKILL);
  if (!exit_status_) waitpid(pid_, nullptr, 0);
  close(log_fd_);
}

std::string ServerProcess::health_address() const { return FindLogField(ReadLog(), "health"); }

std::string ServerProcess::ReadLog() const { return ReadWholeFile("/proc/self/fd/" + std::to_string(log_fd_)); }

std::string ServerProcess::ScrapeMetrics() const {
  if (metrics_address_.empty()) {
    throw std::runtime_error(std::format("the server has no metrics address; exit status {}, log:\n{}",
                                         exit_status_ ? std::to_string(*exit_status_) : "none", ReadLog()));
  }
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  address.sin_port = htons(std::stoi(metrics_address_.substr(metrics_address_.rfind(':') + 1)));
  const int connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  constexpr std::string_view kRequest = "GET /metrics HTTP/1.0\r\n\r\n";
  std::string response;
  if (connect(connection, reinterpret_cast<sockaddr*>(&address), sizeof(address)) == 0 &&
      send(connection, kRequest.data(), kRequest.size(), MSG_NOSIGNAL) > 0) {
    std::array<char, 4096> chunk{};
    for (ssize_t size = 0; (size = read(connection, chunk.data(), chunk.size())) > 0;)
      response.append(chunk.data(), size);
  }
  close(connection);
  const size_t header_end = response.find("\r\n\r\n");
  return header_end == std::string::npos ? "" : response.substr(header_end + 4);
}

double ServerProcess::GetMetric(const std::string& series) const {
  const std::string text = ScrapeMetrics();
  const size_t offset = text.find("\n" + series + " ");
  if (offset == std::string::npos) throw std::runtime_error("no series " + series + " in:\n" + text + ReadLog());
  return std::stod(text.substr(offset + series.size() + 2));
}

size_t ServerProcess::GetPeakMemoryBytes() const {
  const std::string status = ReadWholeFile("/proc/" + std::to_string(pid_) + "/status");
  constexpr std::string_view kField = "VmHWM:";
  return std::stoul(status.substr(status.find(kField) + kField.size())) * 1024;
}

void ServerProcess::SendSignal(int signal) const {
  if (!exit_status_) kill(pid_, signal);
}

int ServerProcess::WaitForExit() {
  if (!WaitUntil([&] { return HasExited(); })) throw std::runtime_error("the server did not exit:\n" + ReadLog());
  return *exit_status_;
}

bool ServerProcess::HasExited() {
  if (int status = 0; !exit_status_ && waitpid(pid_, &status, WNOHANG) == pid_) {
    exit_status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return exit_status_.has_value();
}

}  // namespace stereobp::test
