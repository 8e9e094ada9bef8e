#include "client/cli/parameters/proto_comments.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <google/protobuf/descriptor.pb.h>

#include <algorithm>
#include <initializer_list>

#include "params_descriptor.h"

namespace stereobp::cli {
namespace {

using google::protobuf::FileDescriptorProto;

// `path` identifies a definition as in SourceCodeInfo.Location: alternating field numbers and indices.
std::string FindLeadingComment(std::initializer_list<int> path) {
  static const google::protobuf::FileDescriptorSet files = [] {
    google::protobuf::FileDescriptorSet parsed;
    parsed.ParseFromArray(kParamsDescriptor, sizeof(kParamsDescriptor));
    return parsed;
  }();
  for (const auto& location : files.file(0).source_code_info().location()) {
    if (std::ranges::equal(location.path(), path)) return location.leading_comments();
  }
  return "";
}

std::string JoinLines(const std::string& text) {
  return absl::StrJoin(absl::StrSplit(text, absl::ByAnyChar(" \n"), absl::SkipEmpty()), " ");
}

}  // namespace

std::string GetComment(const google::protobuf::FieldDescriptor& field) {
  return JoinLines(FindLeadingComment({FileDescriptorProto::kMessageTypeFieldNumber, field.containing_type()->index(),
                                       google::protobuf::DescriptorProto::kFieldFieldNumber, field.index()}));
}

std::string GetComment(const google::protobuf::EnumDescriptor& type) {
  return JoinLines(FindLeadingComment({FileDescriptorProto::kEnumTypeFieldNumber, type.index()}));
}

std::string GetComment(const google::protobuf::EnumValueDescriptor& value) {
  return JoinLines(FindLeadingComment({FileDescriptorProto::kEnumTypeFieldNumber, value.type()->index(),
                                       google::protobuf::EnumDescriptorProto::kValueFieldNumber, value.index()}));
}

std::string GetCommentDetails(const google::protobuf::Descriptor& message) {
  const std::string comment = FindLeadingComment({FileDescriptorProto::kMessageTypeFieldNumber, message.index()});
  return JoinLines(comment.substr(std::min(comment.find("\n\n"), comment.size())));
}

}  // namespace stereobp::cli
