// Tests kernel execution in the emulator, and the faults that it detects.
#include <algorithm>
#include <vector>

#include "tests/support/cuda_emulation/emulation_fixture.h"

namespace cuda_emulation {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr unsigned kFullWarpMask = ~0U;

static_assert(__byte_perm(0x33221100, 0x77665544, 0x7250) == 0x77225500);
static_assert(__funnelshift_r(0x33221100, 0x77665544, 40) == 0x44332211);
static_assert(__funnelshift_l(0x33221100, 0x77665544, 8) == 0x66554433);
static_assert(__clz(0) == 32 && __clz(-1) == 0 && __ffs(0) == 0 && __ffs(12) == 3 && __popc(0xf0f) == 8);
static_assert(__vadd2(0x0001ffff, 0x00010002) == 0x00020001 && __vaddus2(0x0001ffff, 0x00010002) == 0x0002ffff);
static_assert(__vsub2(0x00050001, 0x00010002) == 0x0004ffff && __vsubus2(0x00050001, 0x00010002) == 0x00040000);
static_assert(__vminu2(0xffff0001, 0x00020003) == 0x00020001 && __vmins2(0xffff0001, 0x00020003) == 0xffff0001);
static_assert(__viaddmin_u16x2(0xffff0005, 0x00020005, 0x00070007) == 0x00010007);
static_assert(__vimin3_u16x2(0x00010009, 0x00020003, 0x00050004) == 0x00010003);
static_assert(__vabsdiffu4(0x00ff0a05, 0xff00050a) == 0xffff0505 && __vsadu4(0x00ff0a05, 0xff00050a) == 520);
static_assert(__vaddus4(0xf0100001, 0x20100002) == 0xff200003 && __vavgu4(0xff000102, 0xff010203) == 0xff010203);
static_assert(__vcmpltu4(0x01020380, 0x0202017f) == 0xff000000 && __dp4a(0x01020304U, 0xff010101U, 1U) == 265);
static_assert(__dp4a(0x01020304, 0x01ff0180, 1) == -509);

TEST_F(EmulationTest, RunsEveryThreadOfEveryBlockOnce) {
  const auto visits = AllocatePinned(12 * 45);
  std::ranges::fill(visits, 0);
  EXPECT_EQ(RunKernel({2, 3, 2}, {5, 3, 3},
                      [=] {
                        const unsigned block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
                        ++visits[block * 45 + threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)];
                      }),
            kNoError);
  EXPECT_THAT(visits, Each(1));
}

TEST_F(EmulationTest, ExecutionOrderDependsOnlyOnSeed) {
  const auto get_execution_order = [&](uint64_t seed) {
    ResetMachine({.seed = seed});
    const auto log = AllocatePinned(1 + 8 * 64);
    log[0] = 1;
    EXPECT_EQ(RunKernel(8, 64, [=] { log[atomicAdd(log.data(), 1)] = blockIdx.x * 64 + threadIdx.x; }), kNoError);
    return std::vector(log.begin() + 1, log.end());
  };
  const std::vector<int> first = get_execution_order(1);
  EXPECT_EQ(first, get_execution_order(1));
  EXPECT_NE(first, get_execution_order(2));
  EXPECT_FALSE(std::is_sorted(first.begin(), first.begin() + 32));
  EXPECT_FALSE(std::ranges::is_sorted(first, {}, [](int thread) { return thread / 64; }));
}

TEST_F(EmulationTest, ShufflesStayWithinSegment) {
  const auto results = AllocatePinned(5 * 32);
  EXPECT_EQ(RunKernel(1, {8, 4},
                      [=] {
                        const int lane = threadIdx.x + 8 * threadIdx.y;
                        results[lane] = __shfl_sync(kFullWarpMask, lane, 6, 4);
                        results[32 + lane] = __shfl_up_sync(kFullWarpMask, lane, 1, 4);
                        results[64 + lane] = __shfl_down_sync(kFullWarpMask, lane, 2, 4);
                        results[96 + lane] = __shfl_xor_sync(kFullWarpMask, lane, 4, 4);
                        results[128 + lane] =
                            static_cast<int>(__shfl_xor_sync(kFullWarpMask, int64_t{lane} << 40, 31) >> 40);
                      }),
            kNoError);
  EXPECT_THAT(results.subspan(0, 8), ElementsAre(2, 2, 2, 2, 6, 6, 6, 6));
  EXPECT_THAT(results.subspan(32, 8), ElementsAre(0, 0, 1, 2, 4, 4, 5, 6));
  EXPECT_THAT(results.subspan(64, 8), ElementsAre(2, 3, 2, 3, 6, 7, 6, 7));
  EXPECT_THAT(results.subspan(96, 8), ElementsAre(0, 1, 2, 3, 0, 1, 2, 3));
  EXPECT_THAT(results.subspan(128, 8), ElementsAre(31, 30, 29, 28, 27, 26, 25, 24));
}

TEST_F(EmulationTest, VotesAndReductionsRespectMask) {
  const auto results = AllocatePinned(9);
  EXPECT_EQ(RunKernel(1, 32,
                      [=] {
                        const int lane = threadIdx.x;
                        if (lane < 4) results[0] = __ballot_sync(0xf, lane != 1);
                        if (lane >= 4) results[1] = __reduce_min_sync(~0xfU, lane);
                        results[2] = __reduce_min_sync(kFullWarpMask, lane - 3);
                        results[3] = __reduce_min_sync(kFullWarpMask, static_cast<unsigned>(lane - 3));
                        results[4] = __reduce_max_sync(kFullWarpMask, lane - 3);
                        results[5] = __reduce_add_sync(kFullWarpMask, lane);
                        results[6] = __reduce_or_sync(kFullWarpMask, lane & 9);
                        results[7] = __any_sync(kFullWarpMask, lane == 7);
                        results[8] = __all_sync(kFullWarpMask, lane != 7);
                      }),
            kNoError);
  EXPECT_THAT(results, ElementsAre(0b1101, 4, -3, 0, 28, 496, 9, 1, 0));
}

TEST_F(EmulationTest, MissingBarrierChangesResult) {
  const auto results = AllocatePinned(64);
  const auto exchange_succeeds = [&](unsigned lane_mask, bool warp_barrier, bool block_barrier) {
    EXPECT_EQ(RunKernel(1, 64,
                        [=] {
                          auto& values = GetStaticSharedMemory<int[64]>();
                          values[threadIdx.x] = threadIdx.x;
                          if (warp_barrier) __syncwarp();
                          if (block_barrier) __syncthreads();
                          results[threadIdx.x] =
                              values[threadIdx.x ^ lane_mask] == static_cast<int>(threadIdx.x ^ lane_mask);
                        }),
              kNoError);
    return std::ranges::count(results, 1) == 64;
  };
  EXPECT_FALSE(exchange_succeeds(1, false, false));
  EXPECT_TRUE(exchange_succeeds(1, true, false));
  EXPECT_FALSE(exchange_succeeds(32, true, false));
  EXPECT_TRUE(exchange_succeeds(32, false, true));
}

TEST_F(EmulationTest, AtomicYieldsToOtherLanes) {
  const auto counts = AllocatePinned(2);
  counts[0] = counts[1] = 0;
  const auto increment_counts = [=] {
    atomicAdd(&counts[0], 1);
    atomicExch(&counts[1], counts[1] + 1);
  };
  EXPECT_EQ(RunKernel(1, 32, increment_counts), kNoError);
  EXPECT_THAT(counts, ElementsAre(32, testing::Lt(32)));
}

TEST_F(EmulationTest, NewMemoryIsPoisoned) {
  const auto results = AllocatePinned(3 * 4);
  int* global = AllocateDevice(4);
  EXPECT_EQ(RunKernel(
                4, 1,
                [=] {
                  results[3 * blockIdx.x] = std::exchange(GetStaticSharedMemory<int>(), 0);
                  results[3 * blockIdx.x + 1] = std::exchange(*static_cast<int*>(GetDynamicSharedMemory()), 0);
                  results[3 * blockIdx.x + 2] = global[blockIdx.x];
                },
                sizeof(int)),
            kNoError);
  EXPECT_THAT(results, Each(testing::Ne(0)));
}

TEST_F(EmulationTest, DetectsDivergence) {
  const auto get_fault = [&](auto body) {
    ResetMachine({});
    return RunKernel(1, 64, body);
  };
  EXPECT_THAT(get_fault([] {
                if (threadIdx.x != 9) __syncthreads();
              }),
              HasSubstr("only 63 of 64 threads"));
  const auto wait_at_different_barriers = [] {
    if (threadIdx.x < 32) __syncthreads();
    if (threadIdx.x >= 32) __syncthreads();
  };
  EXPECT_THAT(get_fault(wait_at_different_barriers), HasSubstr("different barriers"));
  EXPECT_THAT(get_fault([] {
                if (threadIdx.x != 40) __shfl_sync(kFullWarpMask, 1, 0);
              }),
              HasSubstr("warp 1 diverged"));
  EXPECT_THAT(get_fault([] { threadIdx.x == 3 ? __ballot_sync(kFullWarpMask, 1) : __shfl_sync(kFullWarpMask, 1, 0); }),
              HasSubstr("warp 0 diverged"));
  EXPECT_THAT(get_fault([] { __syncwarp(0xffff); }), HasSubstr("excludes the calling lane"));
  EXPECT_THAT(get_fault([] {
                if (threadIdx.x < 4) __shfl_down_sync(0xf, 1, 1);
              }),
              HasSubstr("lane 3 reads lane 4"));
  EXPECT_THAT(get_fault([] { __shfl_sync(kFullWarpMask, 1, 0, 12); }), HasSubstr("width 12"));
}

TEST_F(EmulationTest, TrapReportsThreadIndex) {
  EXPECT_EQ(RunKernel(3, 8, [] { blockIdx.x == 2 && threadIdx.x == 5 ? __trap() : void(); }),
            "block (2, 0, 0), thread (5, 0, 0): the kernel trapped");
}

TEST_F(EmulationTest, WarpReductionsRequireComputeCapability80) {
  ResetMachine({.compute_capability = 75});
  EXPECT_THAT(RunKernel(1, 32, [] { __reduce_min_sync(kFullWarpMask, GetComputeCapability()); }),
              HasSubstr("compute capability 8.0"));
}

TEST_F(EmulationTest, DetectsInvalidCheckedAccesses) {
  const auto check_access = [&](const void* base, ptrdiff_t offset) {
    return RunKernel(1, 1, [=] { CheckAccess(base, 64, offset, 16, 16); });
  };
  EXPECT_EQ(check_access(AllocateDevice(100), 48), kNoError);
  EXPECT_THAT(check_access(AllocateDevice(100), 64), HasSubstr("outside a span of 64"));
  ResetMachine({});
  EXPECT_THAT(check_access(AllocateDevice(100), -16), HasSubstr("outside a span of 64"));
  ResetMachine({});
  EXPECT_THAT(check_access(AllocateDevice(100), 8), HasSubstr("misaligned"));
  ResetMachine({});
  const uint4 on_host[4] = {};
  EXPECT_THAT(check_access(on_host, 0), HasSubstr("not in this device's memory"));
  ResetMachine({});
  int* freed = AllocateDevice(100);
  ASSERT_EQ(cudaFree(freed), cudaSuccess);
  AllocateDevice(100);
  EXPECT_THAT(check_access(freed, 0), HasSubstr("not in this device's memory"));
  ResetMachine({.device_count = 2});
  ASSERT_EQ(cudaSetDevice(1), cudaSuccess);
  const int* on_other_device = AllocateDevice(100);
  ASSERT_EQ(cudaSetDevice(0), cudaSuccess);
  EXPECT_THAT(check_access(on_other_device, 0), HasSubstr("not in this device's memory"));
}

TEST_F(EmulationTest, DetectsCanaryOverwrites) {
  for (int index : {-1, 10}) {
    ResetMachine({});
    int* values = AllocateDevice(10);
    EXPECT_THAT(RunKernel(1, 1, [=] { values[index] = 0; }), HasSubstr("out of bounds of an allocation"));
    ResetMachine({});
    EXPECT_THAT(RunKernel(
                    1, 1, [=] { static_cast<int*>(GetDynamicSharedMemory())[index] = 0; }, 40),
                HasSubstr("out of bounds of its shared"));
  }
}

using EmulationDeathTest = EmulationTest;

TEST_F(EmulationDeathTest, UncheckedFaultsTerminateProcess) {
  int* values = AllocateDevice(64);
  const int out_of_range_index = AllocatePinned(1)[0] = 9;
  EXPECT_DEATH(RunKernel(1, 1, [=] { values[0] = values[64]; }), "");
  EXPECT_DEATH(*static_cast<volatile int*>(values) = 1, "");
  EXPECT_DEATH(RunKernel(1, 1, [=] { reinterpret_cast<uint4*>(values + out_of_range_index)->x = 1; }), "misaligned");
  EXPECT_DEATH(RunKernel(1, 1,
                         [=] {
                           struct Tile {
                             int cells[4][8];
                             int after;
                           };
                           GetStaticSharedMemory<Tile>().cells[0][out_of_range_index] = 1;
                         }),
               "index 9 out of bounds");
}

TEST_F(EmulationTest, CountsSectors) {
  ResetMachine({.count_traffic = true});
  const int* values = AllocateDevice(2048);
  for (int stride : {1, 16}) {
    EXPECT_EQ(RunKernel(2, 64, [=] { CheckAccess(values, 8192, 4 * threadIdx.x * stride, 4, 4); }), kNoError);
  }
  EXPECT_THAT(GetRuntimeCounters().traffic,
              ElementsAre(testing::FieldsAre(16, 16, 8), testing::FieldsAre(128, 16, 64)));
}

}  // namespace
}  // namespace cuda_emulation
