#include "core/randen/unseeded_stream.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <bit>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <functional>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "core/randen/testing/reference.h"
#include "core/testing/testing.h"

namespace riffle {
namespace {

using reference::Branches;
using reference::BranchesOf;
using ::testing::HasSubstr;
using Page = UnseededStream::Page;

static_assert(std::uniform_random_bit_generator<UnseededStream>);
static_assert(sizeof(Page) <= 4096 && sizeof(UnseededStream) <= 128);

#ifdef __SANITIZE_ADDRESS__
constexpr bool kIsSanitized = true;
#else
constexpr bool kIsSanitized = false;
#endif

template <typename T>
std::span<const uint8_t> BytesOf(const T& object) {
  return {reinterpret_cast<const uint8_t*>(&object), sizeof(object)};
}

// Whether any of the words that make up `served` is anywhere in `memory`.
bool HoldsAnyWord(std::span<const uint8_t> memory, std::span<const uint8_t> served) {
  for (size_t i = 0; i + 8 <= served.size(); i += 8) {
    if (memmem(memory.data(), memory.size(), &served[i], 8) != nullptr) return true;
  }
  return false;
}

// Whether running the permutation backwards from a stolen page finds any.
bool BacktrackingFinds(const Page& stolen, std::span<const uint8_t> served) {
  for (const size_t which : {0, 1}) {
    Branches state = BranchesOf(stolen.states, which);
    for (int step = 0; step < 4; ++step) {
      state = reference::Unpermute(stolen.keys, state);
      if (HoldsAnyWord(BytesOf(state), served)) return true;
    }
  }
  return false;
}

// A stream that has taken in its first entropy, so that its page predicts what follows.
UnseededStream Started(ReseedInterval interval = {}) {
  UnseededStream stream = UnseededStream::Create(interval).value();
  uint8_t first[RandenPair::kOutputBytes];
  stream.Fill(first);
  return stream;
}

TEST(UnseededStreamTest, ServesBothStatesUnderItsOwnKeys) {
  UnseededStream stream = Started();
  Page page = stream.ExposePageForTest();
  std::vector<uint8_t> expected(100 * RandenPair::kOutputBytes);
  Randen::Create()->Generate(page.keys, page.states, 100, expected.data());

  std::mt19937_64 random(1);
  for (size_t position = 0; position + 1508 < expected.size(); position += 8) {
    std::vector<uint8_t> bytes(random() % 1500);
    stream.Fill(bytes);
    ASSERT_EQ(ToHex(bytes), ToHex({&expected[position], bytes.size()}));
    position += bytes.size();
    ASSERT_EQ(stream.position(), RandenPair::kOutputBytes + position);
    ASSERT_EQ(ToHex(BytesOf(stream())), ToHex({&expected[position], 8}));
  }
}

TEST(UnseededStreamTest, StreamsShareNoKeyOrState) {
  std::set<reference::Block> blocks;
  for (int i = 0; i < 10; ++i) {
    const Page page = UnseededStream::Create()->ExposePageForTest();
    for (const auto& key : std::bit_cast<std::array<reference::Block, 136>>(page.keys)) {
      blocks.insert(key);
    }
    for (const auto& block : std::bit_cast<std::array<reference::Block, 32>>(page.states)) {
      blocks.insert(block);
    }
  }
  EXPECT_EQ(blocks.size(), 10 * (136 + 32));
}

TEST(UnseededStreamTest, ACopyNeitherHoldsNorRevealsServedBytes) {
  ASSERT_OK_AND_ASSIGN(UnseededStream stream, UnseededStream::Create());
  for (const size_t count : {8, 240, 472, 480, 488, 960, 5000}) {
    SCOPED_TRACE(count);
    std::vector<uint8_t> served(count);
    stream.Fill(served);
    EXPECT_TRUE(HoldsAnyWord(BytesOf(stream.ExposePageForTest()), served));

    stream.ForgetOutput();
    const Page stolen = stream.ExposePageForTest();
    EXPECT_FALSE(HoldsAnyWord(BytesOf(stolen), served));
    EXPECT_FALSE(HoldsAnyWord(BytesOf(stream), served));
    EXPECT_FALSE(BacktrackingFinds(stolen, served));
  }
}

TEST(UnseededStreamTest, WithoutTheFeedForwardBacktrackingWorks) {
  ASSERT_OK_AND_ASSIGN(UnseededStream stream, UnseededStream::Create());
  std::vector<uint8_t> served(400);
  stream.Fill(served);
  const Page before = stream.ExposePageForTest();
  stream.ForgetOutput();

  // XORing the old hidden blocks in again leaves the bare permutation.
  Page stolen = stream.ExposePageForTest();
  ASSERT_FALSE(BacktrackingFinds(stolen, served));
  for (size_t i = 0; i < RandenPair::kHiddenBytes; ++i) {
    stolen.states.bytes[i] ^= before.states.bytes[i];
  }
  EXPECT_FALSE(HoldsAnyWord(BytesOf(stolen), served));
  EXPECT_TRUE(BacktrackingFinds(stolen, served));
}

// Runs `work` on a new thread, and returns that thread's stack.
std::vector<uint8_t> StackAfter(std::function<void()> work) {
  std::vector<uint8_t> stack(size_t{128} << 10);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  EXPECT_EQ(pthread_attr_setstack(&attributes, stack.data(), stack.size()), 0);
  const auto run = [](void* function) -> void* {
    // Keeps the work's frames clear of those that end the thread.
    volatile uint8_t gap[16 << 10];
    gap[0] = 0;
    (*static_cast<std::function<void()>*>(function))();
    gap[1] = gap[0];
    return nullptr;
  };
  pthread_t thread;
  EXPECT_EQ(pthread_create(&thread, &attributes, run, &work), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  return stack;
}

TEST(UnseededStreamTest, LeavesNoOutputOrOldStateOnTheStack) {
  if (kIsSanitized) GTEST_SKIP() << "sanitizers lay out the stack in their own way";
  UnseededStream stream = Started();
  Page page = stream.ExposePageForTest();
  std::vector<uint8_t> bytes(1000);
  std::vector<double> doubles(100);
  const std::vector<uint8_t> stack = StackAfter([&] {
    stream.Fill(bytes);
    stream.FillDoubles(doubles);
    stream.ForgetOutput();
  });
  // The first state, and the four that those 1800 bytes came from.
  for (int i = 0; i < 5; ++i) {
    EXPECT_FALSE(HoldsAnyWord(stack, page.states.bytes)) << i;
    Randen::Create()->Generate(page.keys, page.states, 1, nullptr);
  }
  EXPECT_EQ(ToHex(page.states.bytes), ToHex(stream.ExposePageForTest().states.bytes));

  // The search does find what is left there.
  const auto leave_copy = [&] {
    RandenPair copy = page.states;
    asm volatile("" : : "r"(&copy) : "memory");
  };
  EXPECT_TRUE(HoldsAnyWord(StackAfter(leave_copy), page.states.bytes));
}

std::string KeysOf(const UnseededStream& stream) {
  return ToHex(stream.ExposePageForTest().keys.bytes);
}

TEST(UnseededStreamTest, ReseedsAfterItsBytesEvenWithinOneFill) {
  UnseededStream stream = Started({.bytes = RandenPair::kOutputBytes + 4800});
  Page page = stream.ExposePageForTest();
  std::vector<uint8_t> predicted(9600), bytes(9600);
  Randen::Create()->Generate(page.keys, page.states, 20, predicted.data());
  stream.Fill(bytes);
  EXPECT_EQ(ToHex({bytes.data(), 4800}), ToHex({predicted.data(), 4800}));
  EXPECT_FALSE(HoldsAnyWord(predicted, {&bytes[4800], 4800}));
  EXPECT_NE(KeysOf(stream), ToHex(page.keys.bytes));
}

TEST(UnseededStreamTest, ReseedsAfterItsTime) {
  ASSERT_OK_AND_ASSIGN(UnseededStream stream,
                       UnseededStream::Create({.time = std::chrono::milliseconds(1)}));
  const std::string keys = KeysOf(stream);
  usleep(30'000);
  stream();
  EXPECT_NE(KeysOf(stream), keys);
}

// What cloning a virtual machine does to two streams that have had the same calls.
void Clone(const UnseededStream& from, UnseededStream& to) {
  const_cast<Page&>(to.ExposePageForTest()) = from.ExposePageForTest();
}

std::vector<uint8_t> Next(UnseededStream& stream, size_t count) {
  std::vector<uint8_t> bytes(count);
  stream.Fill(bytes);
  return bytes;
}

TEST(UnseededStreamTest, ClonesDifferInTheirFirstDrawAndAfterEachReply) {
  ASSERT_OK_AND_ASSIGN(UnseededStream stream, UnseededStream::Create());
  ASSERT_OK_AND_ASSIGN(UnseededStream clone, UnseededStream::Create());
  for (const size_t count : {8, 480, 8, 5000}) {
    Clone(stream, clone);
    EXPECT_FALSE(HoldsAnyWord(Next(stream, count), Next(clone, count))) << count;
    stream.ForgetOutput();
    clone.ForgetOutput();
  }
  Clone(stream, clone);
  EXPECT_NE(stream(), clone());
}

TEST(UnseededStreamTest, ClonesPartWithinOneLongDraw) {
  UnseededStream stream = Started();
  UnseededStream clone = Started();
  Clone(stream, clone);
  const std::vector<uint8_t> bytes = Next(stream, UnseededStream::kMixBytes + 960);
  const std::vector<uint8_t> others = Next(clone, bytes.size());
  EXPECT_EQ(ToHex(std::span(bytes).first(960)), ToHex(std::span(others).first(960)));
  EXPECT_FALSE(HoldsAnyWord(std::span(bytes).last(960), std::span(others).last(960)));
}

// Starts a child with `start`, which is like fork, and returns its `draw()`.
uint64_t DrawnInChild(pid_t (*start)(), const std::function<uint64_t()>& draw) {
  int ends[2];
  EXPECT_EQ(pipe(ends), 0);
  const pid_t child = start();
  uint64_t word = 0;
  if (child == 0) {
    word = draw();
    _exit(write(ends[1], &word, sizeof(word)) < 0);
  }
  close(ends[1]);
  EXPECT_EQ(read(ends[0], &word, sizeof(word)), sizeof(word));
  close(ends[0]);
  EXPECT_EQ(waitpid(child, nullptr, 0), child);
  return word;
}

void ExpectChildrenDiffer(UnseededStream& stream, pid_t (*start)()) {
  stream();  // Leaves unread bytes for the children to inherit.
  const auto by_word = [&] { return stream(); };
  const auto by_fill = [&] {
    uint8_t bytes[8];
    stream.Fill(bytes);
    return std::bit_cast<uint64_t>(bytes);
  };
  const std::set<uint64_t> words = {DrawnInChild(start, by_word), DrawnInChild(start, by_word),
                                    DrawnInChild(start, by_fill), DrawnInChild(start, by_fill),
                                    stream()};
  EXPECT_EQ(words.size(), 5);
}

TEST(UnseededStreamTest, ReseedsAfterForkEvenIfThePageSurvives) {
  ASSERT_OK_AND_ASSIGN(UnseededStream stream, UnseededStream::Create());
  ExpectChildrenDiffer(stream, fork);
  madvise(const_cast<Page*>(&stream.ExposePageForTest()), sizeof(Page), MADV_KEEPONFORK);
  ExpectChildrenDiffer(stream, fork);
}

// The kernel's flags for the mapping that holds `address`.
std::string MappingFlags(const void* address) {
  std::ifstream maps("/proc/self/smaps");
  bool is_inside = false;
  for (std::string line; std::getline(maps, line);) {
    void *start, *end;
    if (std::sscanf(line.c_str(), "%p-%p", &start, &end) == 2) {
      is_inside = start <= address && address < end;
    } else if (is_inside && line.starts_with("VmFlags:")) {
      return line;
    }
  }
  return "";
}

bool SystemAllows(const std::function<int(void*, size_t)>& call) {
  void* page = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const bool is_allowed = call(page, 4096) == 0;
  munmap(page, 4096);
  return is_allowed;
}

TEST(UnseededStreamTest, ReseedsAfterABareClone) {
  if (!SystemAllows([](void* page, size_t size) { return madvise(page, size, MADV_WIPEONFORK); })) {
    GTEST_SKIP() << "this system has no MADV_WIPEONFORK";
  }
  ASSERT_OK_AND_ASSIGN(UnseededStream stream, UnseededStream::Create());
  ExpectChildrenDiffer(stream, []() -> pid_t { return syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0); });
}

TEST(UnseededStreamTest, StaysOutOfCoreDumpsAndSwap) {
  if (IsEmulated()) GTEST_SKIP() << "qemu makes up the flags in /proc/self/smaps";
  ASSERT_OK_AND_ASSIGN(const UnseededStream stream, UnseededStream::Create());
  const std::string flags = MappingFlags(&stream.ExposePageForTest());
  EXPECT_THAT(flags, HasSubstr(" dd"));
  // Sanitizers turn mlock into nothing.
  if (!kIsSanitized && SystemAllows(mlock)) {
    EXPECT_THAT(flags, HasSubstr(" lo"));
  }
}

}  // namespace
}  // namespace riffle
