#ifndef RIFFLE_SERVER_DAEMON_H_
#define RIFFLE_SERVER_DAEMON_H_

#include "server/config/reloader.h"

namespace riffle::server {

// RunDaemon serves until SIGTERM or SIGINT, then drains. SIGHUP reloads. Call it
// before any thread has started. It returns the exit status, having logged any error.
int RunDaemon(const Flags& flags);

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_DAEMON_H_
