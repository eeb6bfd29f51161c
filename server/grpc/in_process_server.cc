#include "server/grpc/in_process_server.h"

#include <chrono>
#include <utility>
#include <vector>

#include "core/base/status_macros.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "server/config/config_file.h"
#include "server/grpc/grpc_services.h"
#include "server/pipeline/self_test.h"

namespace riffle::server {
namespace {

struct InProcessServer {
  explicit InProcessServer(std::unique_ptr<Pipeline> owned) : pipeline(std::move(owned)) {
    grpc::ServerBuilder builder;
    builder.SetMaxReceiveMessageSize(-1);
    for (const auto& service : services) builder.RegisterService(service.get());
    server = builder.BuildAndStart();
    channel = server->InProcessChannel({});
  }
  ~InProcessServer() {
    pipeline->caches().store().Close();
    server->Shutdown(std::chrono::system_clock::now());
  }

  const std::unique_ptr<Pipeline> pipeline;
  const Entrance entrance = {.pipeline = *pipeline, .is_in_process = true};
  const std::vector<std::unique_ptr<grpc::Service>> services = MakeServices(entrance);
  std::unique_ptr<grpc::Server> server;
  std::shared_ptr<grpc::Channel> channel;
};

}  // namespace

absl::StatusOr<std::shared_ptr<grpc::Channel>> StartInProcess(const std::string& config_path) {
  RIFFLE_RETURN_IF_ERROR(RunSelfTest());
  RIFFLE_ASSIGN_OR_RETURN(v1::Config config, ReadConfig(config_path));
  config.clear_listeners();
  config.clear_callers();
  config.clear_limits();
  config.mutable_cache()->clear_folder();
  RIFFLE_ASSIGN_OR_RETURN(Snapshot::Pointer snapshot, Snapshot::Load(config));
  RIFFLE_ASSIGN_OR_RETURN(auto pipeline,
                          Pipeline::Create(std::move(snapshot), {.favours_throughput = true}));
  const auto server = std::make_shared<InProcessServer>(std::move(pipeline));
  return std::shared_ptr<grpc::Channel>(server, server->channel.get());
}

}  // namespace riffle::server
