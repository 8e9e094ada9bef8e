#include <gtest/gtest.h>

#include <string>
#include <utility>

#include "stereobp/pipeline.h"

namespace stereobp {
namespace {

TEST(BufferPool, EvictsTheOldestBufferAboveItsLimit) {
  BufferPool pool(2500);
  for (const char fill : {'a', 'b', 'c'}) pool.Release(std::string(1000, fill));
  for (const char expected : {'c', 'b', '\0'}) EXPECT_EQ(pool.Acquire(1000).front(), expected);
}

TEST(BufferPool, ReusesATruncatedBuffer) {
  BufferPool pool(2500);
  std::string buffer = pool.Acquire(1000);
  buffer.assign(700, 'a');
  pool.Release(std::move(buffer));
  EXPECT_EQ(pool.Acquire(1000), std::string(700, 'a') + std::string(300, 0));
}

}  // namespace
}  // namespace stereobp
