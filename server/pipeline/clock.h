#ifndef RIFFLE_SERVER_PIPELINE_CLOCK_H_
#define RIFFLE_SERVER_PIPELINE_CLOCK_H_

#include <chrono>
#include <functional>

namespace riffle::server {

using Time = std::chrono::steady_clock::time_point;
// Thread-safe. Tests supply their own.
using TimeSource = std::function<Time()>;

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_PIPELINE_CLOCK_H_
