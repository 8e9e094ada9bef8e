#include "server/grpc/reflection_service.h"

#include <google/protobuf/descriptor.pb.h>
#include <grpc/health/v1/health.pb.h>

#include <algorithm>
#include <format>
#include <vector>

#include "stereobp/v1/stereo.pb.h"

namespace stereobp::server {
namespace {

using google::protobuf::FileDescriptor;
using ReflectionRequest = grpc::reflection::v1::ServerReflectionRequest;
using ReflectionResponse = grpc::reflection::v1::ServerReflectionResponse;

void ListServices(ReflectionResponse& response) {
  for (const auto* type : {grpc::health::v1::HealthCheckRequest::descriptor(), ReflectionRequest::descriptor(),
                           v1::MatchRequest::descriptor()}) {
    response.mutable_list_services_response()->add_service()->set_name(type->file()->service(0)->full_name());
  }
}

// Adds the descriptor of `file` and then those of its transitive imports. A null `file` means that `requested_name`
// was not found.
void DescribeFile(const FileDescriptor* file, const std::string& requested_name, ReflectionResponse& response) {
  if (file == nullptr) {
    response.mutable_error_response()->set_error_code(grpc::NOT_FOUND);
    response.mutable_error_response()->set_error_message(
        std::format("this server has no file, symbol or extension for \"{}\"", requested_name));
    return;
  }
  std::vector<const FileDescriptor*> files = {file};
  for (size_t file_index = 0; file_index < files.size(); ++file_index) {
    google::protobuf::FileDescriptorProto descriptor;
    files[file_index]->CopyTo(&descriptor);
    response.mutable_file_descriptor_response()->add_file_descriptor_proto(descriptor.SerializeAsString());
    for (int i = 0; i < files[file_index]->dependency_count(); ++i) {
      const FileDescriptor* dependency = files[file_index]->dependency(i);
      if (!std::ranges::contains(files, dependency)) files.push_back(dependency);
    }
  }
}

}  // namespace

QueryResult HandleReflectionQuery(const std::string& request_bytes) {
  ReflectionResponse response;
  ReflectionRequest& request = *response.mutable_original_request();
  if (!request.ParseFromString(request_bytes)) return std::unexpected(MakeInvalidQueryStatus(request_bytes.size()));
  response.set_valid_host(request.host());
  const google::protobuf::DescriptorPool& pool = *google::protobuf::DescriptorPool::generated_pool();
  if (request.has_list_services()) {
    ListServices(response);
  } else if (request.has_file_by_filename()) {
    DescribeFile(pool.FindFileByName(request.file_by_filename()), request.file_by_filename(), response);
  } else if (request.has_file_containing_symbol()) {
    const std::string& symbol = request.file_containing_symbol();
    DescribeFile(pool.FindFileContainingSymbol(symbol), symbol, response);
  } else if (request.has_all_extension_numbers_of_type()) {
    response.mutable_all_extension_numbers_response()->set_base_type_name(request.all_extension_numbers_of_type());
  } else {
    // None of the server's messages has extensions.
    DescribeFile(nullptr, request.file_containing_extension().containing_type(), response);
  }
  return response.SerializeAsString();
}

}  // namespace stereobp::server
