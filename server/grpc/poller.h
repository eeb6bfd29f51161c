#ifndef RIFFLE_SERVER_GRPC_POLLER_H_
#define RIFFLE_SERVER_GRPC_POLLER_H_

#include <cstdlib>

namespace riffle::server {

// gRPC's default poller passes each call from thread to thread. Its older one reads,
// handles and answers a call on one, which is quicker. Nothing else depends on the choice.
//
// PreferOlderPoller must come before any thread or use of gRPC. It leaves a user's
// setting alone, even an empty one. A gRPC without these names logs them and goes on.
inline void PreferOlderPoller() {
  setenv("GRPC_EXPERIMENTS", "-event_engine_client,-event_engine_listener", /*replace=*/0);
}

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_GRPC_POLLER_H_
