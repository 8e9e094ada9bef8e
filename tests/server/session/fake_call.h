// A fake CallTransport, with which a test acts as the client of a session.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/session/session_manager.h"

namespace stereobp::test {

// The public methods are for one thread. A method that blocks throws std::runtime_error on timeout.
class FakeCall : private server::CallTransport {
 public:
  explicit FakeCall(server::SessionManager& session_manager, const server::CallInfo& call = {})
      : session_manager_(session_manager), session_(session_manager.OpenSession(call, *this).value()) {
    session_->Start();
  }

  ~FakeCall() override {
    session_->OnCancelled();
    WaitForFinalStatus();
    session_manager_.CloseSession(session_);
  }

  [[nodiscard]] bool IsReadPending() {
    const std::scoped_lock lock(mutex_);
    return is_read_pending_;
  }

  // Blocks until the session starts a read.
  void SendChunks(std::span<const std::string_view> chunks) {
    WaitForCondition([&] { return std::exchange(is_read_pending_, false); });
    const auto copies = std::make_shared<std::vector<std::string>>(chunks.begin(), chunks.end());
    session_->OnRequest({{copies->begin(), copies->end()}, copies});
  }

  void SendRequest(const v1::MatchRequest& request) {
    const std::string bytes = request.SerializeAsString();
    SendChunks({{bytes}});
  }

  void CloseRequestStream() {
    WaitForCondition([&] { return std::exchange(is_read_pending_, false); });
    session_->OnRequestsEnded();
  }

  v1::MatchResponse ReceiveResponse() {
    std::optional<v1::MatchResponse> response;
    bool is_finished = false;
    WaitForCondition([&] {
      is_finished = final_status_.has_value();
      return (response = std::exchange(pending_response_, std::nullopt)).has_value();
    });
    if (!is_finished) session_->OnResponseWritten();
    return *response;
  }

  v1::Status WaitForFinalStatus() {
    WaitForCondition([&] { return final_status_.has_value(); });
    return *final_status_;
  }

  void Cancel() { session_->OnCancelled(); }

 private:
  void ReadRequest() override {
    UpdateState([&] { CheckContract(!std::exchange(is_read_pending_, true)); });
  }
  void WriteResponse(v1::MatchResponse response, bool /*allow_buffering*/) override {
    UpdateState([&] { CheckContract(!std::exchange(pending_response_, std::move(response))); });
  }
  void WriteResponseAndFinish(v1::MatchResponse response) override {
    UpdateState([&] {
      pending_response_ = std::move(response);
      final_status_.emplace();
    });
  }
  void FinishCall(const v1::Status& status) override {
    UpdateState([&] { final_status_ = status; });
  }

  static void CheckContract(bool is_satisfied) {
    if (!is_satisfied) throw std::logic_error("the session violated the contract of CallTransport");
  }

  template <class Function>
  void UpdateState(const Function& update) {
    const std::scoped_lock lock(mutex_);
    CheckContract(!final_status_);
    update();
    condition_.notify_all();
  }

  template <class Predicate>
  void WaitForCondition(const Predicate& predicate) {
    std::unique_lock lock(mutex_);
    if (!condition_.wait_for(lock, std::chrono::seconds(60), predicate))
      throw std::runtime_error("timed out waiting for the session");
  }

  std::mutex mutex_;
  std::condition_variable condition_;
  bool is_read_pending_ = false;
  std::optional<v1::MatchResponse> pending_response_;
  std::optional<v1::Status> final_status_;
  server::SessionManager& session_manager_;
  std::shared_ptr<server::Session> session_;
};

}  // namespace stereobp::test
