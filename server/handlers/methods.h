#ifndef RIFFLE_SERVER_HANDLERS_METHODS_H_
#define RIFFLE_SERVER_HANDLERS_METHODS_H_

#include <span>

#include "server/pipeline/method.h"

namespace riffle::server {

// AllMethods returns every RPC that Riffle serves, and HealthMethods those of gRPC's health.
std::span<const Method> AllMethods();
std::span<const Method> HealthMethods();

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_HANDLERS_METHODS_H_
