// Bounds the total memory of the requests, responses and stream histories in the server, and queues the frames that do
// not fit yet.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

namespace stereobp::server {

// Waiting frames receive memory in arrival order. A frame may bypass a waiting frame only if it is at most half as
// large, so that a camera's small frames are not delayed by a much larger one.
//
// The requests and responses of one client host may use 3/4 of the budget, or 7/8 for small frames, which leaves memory
// to other hosts and to a camera on the same host. A host's only frame may use all of it. A frame that waits for its
// host's share does not delay other hosts.
//
// Thread-safe, and callable while holding any other lock. Reservations and queue entries must not outlive the budget.
class FrameMemoryBudget {
 public:
  // The memory that one frame requires.
  struct Demand {
    size_t request_bytes = 0;
    size_t response_bytes = 0;
    size_t history_bytes = 0;
    std::string host = {};

    [[nodiscard]] size_t total_bytes() const { return request_bytes + response_bytes + history_bytes; }
  };

  struct ReservationDeleter {
    size_t bytes;
    size_t history_quota_bytes;
    std::optional<std::string> host;  // Set if `bytes` count against the share of a host.
    void operator()(FrameMemoryBudget* budget) const;
  };
  // An RAII handle: its bytes count against the budget until it is reset.
  using Reservation = std::unique_ptr<FrameMemoryBudget, ReservationDeleter>;

  // The parts of a Demand, which have different lifetimes.
  struct Reservations {
    Reservation request;
    Reservation response;
    Reservation history;
    // Marks the bytes of `history` as long-lived: they count against the history quota, and no frame waits for them.
    // It is reset when the stream discards the history, which running frames may still be using.
    Reservation history_quota;
  };

  struct Waiter {
    Demand demand;
    std::function<void()> retry;
  };
  struct QueueEntryDeleter {
    std::list<Waiter>::iterator waiter;
    void operator()(FrameMemoryBudget* budget) const;
  };
  // An RAII handle: a frame keeps its position in the queue until this is reset.
  using QueueEntry = std::unique_ptr<FrameMemoryBudget, QueueEntryDeleter>;

  explicit FrameMemoryBudget(size_t max_bytes);
  ~FrameMemoryBudget();

  // Returns nullopt if the frame must wait. `queue_entry` is null for a frame that is not queued; otherwise `demand`
  // replaces the entry's demand.
  //
  // Throws convert::LimitExceeded if waiting cannot succeed. Histories last as long as their streams, so the frame must
  // fit in the budget together with all histories, and the histories have a quota of half the budget.
  std::optional<Reservations> TryReserve(const Demand& demand, const QueueEntry& queue_entry);

  // Appends a frame to the queue. The budget's own thread calls `retry`, with no lock held, whenever TryReserve would
  // not return nullopt. `retry` must call TryReserve and, unless that returns nullopt, reset the entry. One call of
  // `retry` may still occur after the entry is reset.
  QueueEntry EnqueueWaiter(const Demand& demand, std::function<void()> retry);

  // Returns whether no frame is waiting and usage would be at most half the budget with `bytes` more. A stream that
  // already has a frame in the server reads another only then, which leaves memory for the streams that have none.
  [[nodiscard]] bool HasHeadroom(size_t bytes) const;
  // Returns whether a frame waits for memory of which `host` could hold a part.
  [[nodiscard]] bool IsDelayingWaiter(std::string_view host) const;
  // Returns whether TryReserve has rejected a frame since the previous call that would fit without other histories.
  bool ConsumeHistoryShortage();
  [[nodiscard]] size_t GetReservedBytes() const;
  [[nodiscard]] int GetWaiterCount() const;

 private:
  void RunRetryLoop();
  // These require `mutex_`. `position` is queue_.end() for a frame that is not queued.
  [[nodiscard]] bool MustWait(const Demand& demand, std::list<Waiter>::const_iterator position) const;
  [[nodiscard]] bool IsSatisfiable(const Demand& demand) const;
  [[nodiscard]] bool ExceedsHostShare(const Demand& demand) const;
  Reservation ReserveForHost(size_t bytes, const std::string& host);

  const size_t max_bytes_;
  mutable std::mutex mutex_;
  size_t reserved_bytes_ = 0;
  size_t history_bytes_ = 0;  // The part of reserved_bytes_ that counts against the history quota.
  std::map<std::string, size_t> frame_bytes_by_host_;  // Has no zero entries.
  bool has_history_shortage_ = false;
  std::list<Waiter> queue_;
  bool is_exiting_ = false;
  std::condition_variable condition_;
  std::thread retry_thread_;
};

}  // namespace stereobp::server
