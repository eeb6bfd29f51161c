#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/aes/slowness.h"
#include "core/base/bytes.h"
#include "core/base/status_macros.h"
#include "core/randen/seeded_stream.h"
#include "core/randen/unseeded_stream.h"
#include "server/handlers/handlers.h"

namespace riffle::server {
namespace {

constexpr std::string_view kLargeSample =
    "Encrypt draws any number without repeats: `seq 0 999999 | riffle encrypt --domain N "
    "--engine ff1 --tweak TEXT` gives a million of the numbers below N, and each tweak another "
    "draw";

// Within the 4 MiB that gRPC clients accept by default.
constexpr uint64_t kMaxReplyBytes = 4'000'000;
// Some minutes of skipping.
constexpr uint64_t kMaxPosition = uint64_t{1} << 40;

constexpr double kByteNs = 0.5;
constexpr double kSampledValueNs = 50;
// The table of swapped entries.
constexpr size_t kSampledValueMemory = 64;

enum class Kind { kBytes, kIntegers, kDoubles, kSample };

struct Draw {
  size_t value_bytes() const { return kind == Kind::kBytes ? 1 : 8; }

  Kind kind;
  std::optional<IntegerRange> range;
};

absl::StatusOr<Draw> DrawFrom(Kind kind, const v1::Range& range) {
  RIFFLE_ASSIGN_OR_RETURN(const IntegerRange checked,
                          IntegerRange::Create(range.min(), range.max()));
  return Draw{kind, checked};
}

template <typename Request>
absl::StatusOr<Draw> StreamableDraw(const Request& request) {
  if (request.has_bytes()) return Draw{Kind::kBytes};
  if (request.has_doubles()) return Draw{Kind::kDoubles};
  if (request.has_integers()) return DrawFrom(Kind::kIntegers, request.integers());
  return absl::InvalidArgumentError("the request does not say what to draw, such as bytes");
}

template <typename T>
std::span<T> Resized(google::protobuf::RepeatedField<T>& field, size_t count) {
  field.Resize(static_cast<int>(count), 0);
  return {field.mutable_data(), count};
}

// Making one takes several system calls. Callers can share it, since it is
// unpredictable, and forgets each response before that leaves the thread.
absl::StatusOr<RandomStream*> ThreadsUnseededStream() {
  thread_local std::optional<UnseededStream> stream;
  if (!stream.has_value()) {
    RIFFLE_ASSIGN_OR_RETURN(stream, UnseededStream::Create());
  }
  return &*stream;
}

// The response that one call fills, and its generator if it has a seed. It wipes both.
class Source {
 public:
  // `seed` is null for none.
  static absl::StatusOr<std::unique_ptr<Source>> Open(Call& call, const v1::Seed* seed,
                                                      const Draw& draw, v1::RandomResponse& out) {
    auto source = std::make_unique<Source>(draw, out);
    if (seed == nullptr) return source;
    RIFFLE_ASSIGN_OR_RETURN(source->seeded_,
                            SeededStream::Create(AsBytes(seed->value()), seed->substream()));
    if (seed->position() > kMaxPosition) {
      return absl::InvalidArgumentError("the position is over the limit of 2^40; use substreams");
    }
    source->start_ = seed->position();
    RIFFLE_RETURN_IF_ERROR(call.Charge(0, source->start_));
    return source;
  }

  Source(const Draw& draw, v1::RandomResponse& out) : draw_(draw), out_(out) {}
  ~Source() { WipeResponse(); }

  // Fills the response with `count` values, unless it stops for want of effort.
  absl::Status Fill(Call& call, size_t count, Allowance& allowance) {
    const double byte_ns = kByteNs * AesSlowness();
    if (seeded_.has_value() && seeded_->position() < start_) {
      RIFFLE_RETURN_IF_ERROR(allowance.Spend(byte_ns * static_cast<double>(start_)));
      RIFFLE_RETURN_IF_ERROR(seeded_->SkipTo(start_, allowance.cancel()));
    }
    const size_t bytes = count * draw_.value_bytes();
    RIFFLE_RETURN_IF_ERROR(draw_.kind == Kind::kSample
                               ? allowance.Spend(kSampledValueNs + 8 * byte_ns, count)
                               : allowance.Spend(byte_ns, bytes));
    const size_t values = draw_.kind == Kind::kBytes ? 0 : count;
    RIFFLE_RETURN_IF_ERROR(call.Charge(values, bytes));
    RIFFLE_ASSIGN_OR_RETURN(RandomStream * stream,
                            seeded_.has_value() ? &*seeded_ : ThreadsUnseededStream());
    const absl::Status drawn = DrawInto(*stream, count, allowance);
    stream->ForgetOutput();
    RIFFLE_RETURN_IF_ERROR(drawn);
    if (seeded_.has_value()) out_.set_position(seeded_->position());
    Usage& usage = call.UsageOf(Operation::kRandom, nullptr, nullptr, "randen");
    usage.values += values;
    usage.bytes += bytes;
    return absl::OkStatus();
  }

 private:
  absl::Status DrawInto(RandomStream& stream, size_t count, const Allowance& allowance) {
    // A response of the same size is overwritten.
    if (count != std::exchange(last_count_, count)) WipeResponse();
    switch (draw_.kind) {
      case Kind::kBytes:
        out_.mutable_data()->resize(count);
        stream.Fill(AsWritableBytes(*out_.mutable_data()).first(count));
        break;
      case Kind::kIntegers:
        stream.FillIntegers(*draw_.range, Resized(*out_.mutable_integers(), count));
        break;
      case Kind::kDoubles:
        stream.FillDoubles(Resized(*out_.mutable_doubles(), count));
        break;
      case Kind::kSample:
        return stream.FillSample(*draw_.range, Resized(*out_.mutable_integers(), count),
                                 allowance.cancel());
    }
    return absl::OkStatus();
  }

  void WipeResponse() {
    Wipe(out_.mutable_data()->data(), out_.data().size());
    Wipe(out_.mutable_integers()->mutable_data(), out_.integers().size() * sizeof(int64_t));
    Wipe(out_.mutable_doubles()->mutable_data(), out_.doubles().size() * sizeof(double));
  }

  const Draw draw_;
  v1::RandomResponse& out_;
  std::optional<SeededStream> seeded_;
  uint64_t start_ = 0;
  size_t last_count_ = 0;
};

}  // namespace

absl::StatusOr<Job> HandleGenerate(Call& call, const v1::GenerateRequest& request,
                                   v1::RandomResponse& response) {
  RIFFLE_ASSIGN_OR_RETURN(const Draw draw,
                          request.has_shuffle()  ? DrawFrom(Kind::kSample, request.shuffle())
                          : request.has_sample() ? DrawFrom(Kind::kSample, request.sample())
                                                 : StreamableDraw(request));
  const uint64_t limit = kMaxReplyBytes / draw.value_bytes();
  uint64_t count = request.count();
  if (request.has_shuffle()) {
    if (count != 0 && count - 1 != draw.range->width()) {
      return absl::InvalidArgumentError("a shuffle has its whole range; for fewer, take a sample");
    }
    count = std::min(draw.range->width(), limit) + 1;
  }
  if (draw.kind == Kind::kSample) RIFFLE_RETURN_IF_ERROR(draw.range->CheckSampleSize(count));
  if (count > limit) {
    return absl::InvalidArgumentError(
        absl::StrCat("the request is over the limit of ", limit,
                     draw.kind == Kind::kBytes ? " bytes" : " numbers", " in a reply; ",
                     draw.kind == Kind::kSample ? kLargeSample : "use Stream"));
  }
  RIFFLE_RETURN_IF_ERROR(call.Reserve(
      count * (2 * draw.value_bytes() + (draw.kind == Kind::kSample ? kSampledValueMemory : 0))));
  RIFFLE_ASSIGN_OR_RETURN(
      auto source,
      Source::Open(call, request.has_seed() ? &request.seed() : nullptr, draw, response));
  return [&call, count, source = std::move(source)](Allowance& allowance) {
    return source->Fill(call, count, allowance);
  };
}

absl::StatusOr<Job> HandleStream(Call& call, const v1::StreamRequest& request,
                                 v1::RandomResponse& response) {
  RIFFLE_ASSIGN_OR_RETURN(const Draw draw, StreamableDraw(request));
  RIFFLE_RETURN_IF_ERROR(call.Reserve(kStreamMemoryBytes));
  RIFFLE_ASSIGN_OR_RETURN(
      auto source,
      Source::Open(call, request.has_seed() ? &request.seed() : nullptr, draw, response));
  return [&, chunk = kStreamChunkBytes / draw.value_bytes(), left = request.count(),
          source = std::move(source)](Allowance& allowance) mutable {
    const size_t count = request.has_count() ? std::min(left, chunk) : chunk;
    RIFFLE_RETURN_IF_ERROR(source->Fill(call, count, allowance));
    left -= count;
    call.set_next(!request.has_count() || left > 0 ? Call::Next::kMore : Call::Next::kEnd);
    return absl::OkStatus();
  };
}

}  // namespace riffle::server
