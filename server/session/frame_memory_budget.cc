#include "server/session/frame_memory_budget.h"

#include <algorithm>
#include <utility>

#include "server/session/limits.h"

namespace stereobp::server {

void FrameMemoryBudget::ReservationDeleter::operator()(FrameMemoryBudget* budget) const {
  const std::scoped_lock lock(budget->mutex_);
  budget->reserved_bytes_ -= bytes;
  budget->history_bytes_ -= history_quota_bytes;
  if (host) {
    const auto usage = budget->frame_bytes_by_host_.find(*host);
    usage->second -= bytes;
    if (usage->second == 0) budget->frame_bytes_by_host_.erase(usage);
  }
  if (!budget->queue_.empty()) budget->condition_.notify_one();
}

void FrameMemoryBudget::QueueEntryDeleter::operator()(FrameMemoryBudget* budget) const {
  const std::scoped_lock lock(budget->mutex_);
  budget->queue_.erase(waiter);
  budget->condition_.notify_one();
}

FrameMemoryBudget::FrameMemoryBudget(size_t max_bytes)
    : max_bytes_(max_bytes), retry_thread_(&FrameMemoryBudget::RunRetryLoop, this) {}

FrameMemoryBudget::~FrameMemoryBudget() {
  {
    const std::scoped_lock lock(mutex_);
    is_exiting_ = true;
  }
  condition_.notify_one();
  retry_thread_.join();
}

std::optional<FrameMemoryBudget::Reservations> FrameMemoryBudget::TryReserve(const Demand& demand,
                                                                             const QueueEntry& queue_entry) {
  const std::scoped_lock lock(mutex_);
  const auto position = queue_entry ? queue_entry.get_deleter().waiter : queue_.end();
  if (queue_entry && std::exchange(position->demand, demand).total_bytes() != demand.total_bytes()) {
    condition_.notify_one();
  }
  if (MustWait(demand, position)) return std::nullopt;
  if (!IsSatisfiable(demand) && demand.history_bytes <= max_bytes_ / 2 && demand.total_bytes() <= max_bytes_) {
    has_history_shortage_ = true;
  }
  constexpr const char* kFlag = "a fraction of --max-memory";
  CheckLimit("params.temporal is true, and the size in bytes of this stream's history plus all other histories",
             history_bytes_ + demand.history_bytes, max_bytes_ / 2, kFlag);
  CheckLimit("the size in bytes of this request, its response and all stream histories",
             history_bytes_ + demand.total_bytes(), max_bytes_, kFlag);
  reserved_bytes_ += demand.total_bytes();
  history_bytes_ += demand.history_bytes;
  if (demand.history_bytes > 0) condition_.notify_one();  // A waiting frame may have become unsatisfiable.
  return Reservations{.request = ReserveForHost(demand.request_bytes, demand.host),
                      .response = ReserveForHost(demand.response_bytes, demand.host),
                      .history = Reservation(this, {demand.history_bytes, 0, {}}),
                      .history_quota = Reservation(this, {0, demand.history_bytes, {}})};
}

FrameMemoryBudget::QueueEntry FrameMemoryBudget::EnqueueWaiter(const Demand& demand, std::function<void()> retry) {
  const std::scoped_lock lock(mutex_);
  condition_.notify_one();  // Memory may have been released since TryReserve.
  return {this, {queue_.insert(queue_.end(), {demand, std::move(retry)})}};
}

bool FrameMemoryBudget::HasHeadroom(size_t bytes) const {
  const std::scoped_lock lock(mutex_);
  return queue_.empty() && reserved_bytes_ + bytes <= max_bytes_ / 2;
}

bool FrameMemoryBudget::IsDelayingWaiter(std::string_view host) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(
      queue_, [&](const Waiter& waiter) { return waiter.demand.host == host || !ExceedsHostShare(waiter.demand); });
}

bool FrameMemoryBudget::ConsumeHistoryShortage() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(has_history_shortage_, false);
}

size_t FrameMemoryBudget::GetReservedBytes() const {
  const std::scoped_lock lock(mutex_);
  return reserved_bytes_;
}

int FrameMemoryBudget::GetWaiterCount() const {
  const std::scoped_lock lock(mutex_);
  return static_cast<int>(queue_.size());
}

// Retries need their own thread: reservations are released under the locks of sessions and of the worker pool, where
// calling into a session could deadlock.
void FrameMemoryBudget::RunRetryLoop() {
  std::unique_lock lock(mutex_);
  while (!is_exiting_) {
    auto waiter = queue_.begin();
    while (waiter != queue_.end() && MustWait(waiter->demand, waiter)) ++waiter;
    if (waiter == queue_.end()) {
      condition_.wait(lock);
      continue;
    }
    const std::function<void()> retry = waiter->retry;
    lock.unlock();
    retry();
    lock.lock();
  }
}

bool FrameMemoryBudget::MustWait(const Demand& demand, std::list<Waiter>::const_iterator position) const {
  const auto has_precedence = [&](const Waiter& earlier) {
    return earlier.demand.total_bytes() < 2 * demand.total_bytes() &&
           (earlier.demand.host == demand.host || !ExceedsHostShare(earlier.demand));
  };
  return IsSatisfiable(demand) && (reserved_bytes_ + demand.total_bytes() > max_bytes_ || ExceedsHostShare(demand) ||
                                   std::any_of(queue_.begin(), position, has_precedence));
}

bool FrameMemoryBudget::IsSatisfiable(const Demand& demand) const {
  return history_bytes_ + demand.history_bytes <= max_bytes_ / 2 && history_bytes_ + demand.total_bytes() <= max_bytes_;
}

bool FrameMemoryBudget::ExceedsHostShare(const Demand& demand) const {
  const size_t frame_bytes = demand.request_bytes + demand.response_bytes;
  const bool is_small = frame_bytes <= max_bytes_ / 64;
  const auto usage = frame_bytes_by_host_.find(demand.host);
  return usage != frame_bytes_by_host_.end() && usage->second + frame_bytes > max_bytes_ / 8 * (is_small ? 7 : 6);
}

FrameMemoryBudget::Reservation FrameMemoryBudget::ReserveForHost(size_t bytes, const std::string& host) {
  if (bytes == 0) return {};
  frame_bytes_by_host_[host] += bytes;
  return {this, {bytes, 0, host}};
}

}  // namespace stereobp::server
