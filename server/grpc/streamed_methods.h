// Registers a service's unary and server-streaming methods as raw bidirectional streams.
//
// For those methods, gRPC holds a call until its whole request has arrived, and only then calls the handler. A client
// without a token, or over a limit, could therefore hold any number of calls and fill the network buffers. A stream is
// identical on the wire, and its handler is called as soon as the headers arrive.
#pragma once

#include <google/protobuf/descriptor.h>
#include <grpcpp/impl/codegen/server_callback_handlers.h>

#include <functional>
#include <string>
#include <utility>

#include "server/grpc/reactors.h"

namespace stereobp::server {

// `Service` is a generated service class, and `Message` is any message of the file that defines only that service.
template <class Service, class Message>
class WithStreamedMethods : public Service {
 protected:
  // The generated WithStreamedUnaryMethod_* classes make the same call, but only for the synchronous API. The handler
  // has the type that the generated code uses for a raw bidirectional stream, and the service takes ownership of it.
  void ServeMethodAsStream(const std::string& method_name,
                           std::function<RawStreamReactor*(grpc::CallbackServerContext*)> make_reactor) {
    this->MarkMethodStreamed(
        Message::descriptor()->file()->service(0)->FindMethodByName(method_name)->index(),
        new grpc::internal::CallbackBidiHandler<grpc::ByteBuffer, grpc::ByteBuffer>(std::move(make_reactor)));
  }
};

}  // namespace stereobp::server
