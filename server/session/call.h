// The boundary between a session and the RPC layer. Sessions depend only on these types, so they build and are tested
// without gRPC.
#pragma once

#include <functional>
#include <string>

#include "server/base/clock.h"
#include "stereobp/v1/stereo.pb.h"

namespace stereobp::server {

struct CallInfo {
  bool is_unary = false;
  std::string peer = {};  // See server/base/peer.h.
  std::string trace_id = {};
  Clock::time_point deadline = kInfiniteFuture;
  // Ends the call with a status, even if the client is not reading, and discards its unsent responses. The session then
  // receives OnCancelled. It may be called from any thread with no lock held, even after the call has finished.
  std::function<void(const v1::Status&)> cancel = {};
};

// The asynchronous I/O of one call. A session calls one method at a time, from any thread, with no lock held. It has at
// most one read and one write outstanding, and calls nothing after FinishCall or WriteResponseAndFinish.
class CallTransport {
 public:
  virtual ~CallTransport() = default;

  // Completes with Session::OnRequest or Session::OnRequestsEnded.
  virtual void ReadRequest() = 0;
  // Completes with Session::OnResponseWritten or Session::OnCancelled. If `allow_buffering` is true, the response may
  // be delayed and sent together with the next one.
  virtual void WriteResponse(v1::MatchResponse response, bool allow_buffering) = 0;
  // Writes the response of a unary call, and finishes the call with the status OK.
  virtual void WriteResponseAndFinish(v1::MatchResponse response) = 0;
  virtual void FinishCall(const v1::Status& status) = 0;
};

}  // namespace stereobp::server
