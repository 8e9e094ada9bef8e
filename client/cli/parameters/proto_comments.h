// Looks up the comments in params.proto. protoc omits comments from generated code, so the build embeds a descriptor
// set that includes them.
#pragma once

#include <google/protobuf/descriptor.h>

#include <string>

namespace stereobp::cli {

// Each returns the comment that precedes a top-level definition of params.proto or one of its members, as a single
// line. The result is empty if there is no comment.
std::string GetComment(const google::protobuf::FieldDescriptor& field);
std::string GetComment(const google::protobuf::EnumDescriptor& type);
std::string GetComment(const google::protobuf::EnumValueDescriptor& value);

// Returns the message's comment without its first paragraph, as a single line.
std::string GetCommentDetails(const google::protobuf::Descriptor& message);

}  // namespace stereobp::cli
