#include "client/cli/parameters/param_fields.h"

#include <gtest/gtest.h>

namespace stereobp::cli {
namespace {

TEST(ParamFields, EveryMessageFieldIsDescribedAndSettable) {
  std::vector<ParamField> fields = ListParamFields();
  fields.push_back(GetPresetField());
  v1::Params params;
  for (const ParamField& field : fields) {
    EXPECT_NE(field.description, "") << field.flag_name;
    const std::string& syntax = field.value_name;
    SetParamField(field, syntax.starts_with('{') ? syntax.substr(1, syntax.find_first_of(",}") - 1) : "1", params);
  }
  std::vector<const google::protobuf::FieldDescriptor*> set_fields;
  v1::Params::GetReflection()->ListFields(params, &set_fields);
  EXPECT_EQ(set_fields.size(), v1::Params::descriptor()->field_count());
}

}  // namespace
}  // namespace stereobp::cli
