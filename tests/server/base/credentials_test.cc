#include "server/base/credentials.h"

#include <gmock/gmock.h>

#include <stdexcept>

namespace stereobp::server {
namespace {

TEST(TokenSet, IgnoresByteOrderMarkLineEndingsAndComments) {
  for (const char* text : {"one\ntwo", "\xEF\xBB\xBFone\r\ntwo\r\n", "one\rtwo\r", "# Cameras\n\n  one \t\n two\n\n"}) {
    TokenSet tokens;
    tokens.AddTokens(text, "file");
    for (const char* valid_header : {"Bearer one", "bearer two"})
      EXPECT_TRUE(tokens.IsAuthorized(valid_header)) << text;
    for (const char* invalid_header : {"", "Bearer ", "Bearer on", "Bearer one2", "Bearer ONE", "one", "Basic one"}) {
      EXPECT_FALSE(tokens.IsAuthorized(invalid_header)) << invalid_header;
    }
  }
}

TEST(TokenSet, InvalidFileThrowsWithoutRevealingToken) {
  for (const char* text : {"", " \n# none\n", "secret word", "\xFF\xFEsecret"}) {
    EXPECT_THAT([&] { TokenSet().AddTokens(text, "file"); },
                testing::ThrowsMessage<std::runtime_error>(testing::Not(testing::HasSubstr("secret"))));
  }
}

}  // namespace
}  // namespace stereobp::server
