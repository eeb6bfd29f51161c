#include "server/grpc/in_process_server.h"

#include <iostream>
#include <utility>

#include "core/base/status_macros.h"
#include "server/config/config_file.h"
#include "server/config/lock_file.h"
#include "server/grpc/dispatcher.h"
#include "server/handlers/methods.h"
#include "server/handlers/self_test.h"

namespace riffle::server {
namespace {

struct InProcessServer {
  explicit InProcessServer(std::unique_ptr<Pipeline> owned) : pipeline(std::move(owned)) {
    grpc::ServerBuilder builder;
    builder.SetMaxReceiveMessageSize(-1);
    dispatcher.Start(builder, pipeline->cpus());
    channel = dispatcher.InProcessChannel();
  }
  ~InProcessServer() {
    pipeline->Advance(Phase::kDraining);
    pipeline->caches().store().Close();
  }

  const std::unique_ptr<Pipeline> pipeline;
  Dispatcher dispatcher{{.pipeline = *pipeline, .methods = AllMethods(), .is_in_process = true}};
  std::shared_ptr<grpc::Channel> channel;
};

}  // namespace

absl::StatusOr<std::shared_ptr<grpc::Channel>> StartInProcess(const std::string& config_path,
                                                              bool uses_keys) {
  RIFFLE_RETURN_IF_ERROR(RunSelfTest());
  RIFFLE_ASSIGN_OR_RETURN(const v1::Config config, ReadConfig(config_path));
  RIFFLE_ASSIGN_OR_RETURN(Snapshot::Pointer snapshot,
                          LoadSnapshot(config_path, WithoutServing(config)));
  if (uses_keys && !snapshot->lock_file.empty()) {
    RIFFLE_ASSIGN_OR_RETURN(const LockChanges lock, EnforceLock(*snapshot, IfBusy::kWait));
    if (!lock.unguarded.ok()) {
      std::cerr << "riffle: " << lock.unguarded.message()
                << ", so a changed key would go unnoticed\n";
    }
  }
  RIFFLE_ASSIGN_OR_RETURN(auto pipeline,
                          Pipeline::Create(std::move(snapshot), {.favours_throughput = true}));
  const auto server = std::make_shared<InProcessServer>(std::move(pipeline));
  return std::shared_ptr<grpc::Channel>(server, server->channel.get());
}

}  // namespace riffle::server
