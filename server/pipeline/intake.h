#ifndef RIFFLE_SERVER_PIPELINE_INTAKE_H_
#define RIFFLE_SERVER_PIPELINE_INTAKE_H_

#include <list>
#include <optional>

#include "absl/status/status.h"
#include "core/base/mutex.h"
#include "server/pipeline/clock.h"

namespace riffle::server {

// The RPCs that are waiting for a request. It settles whether the request or a
// refusal came first. Thread-safe.
class Intake {
 public:
  class Reader {
   protected:
    ~Reader() = default;

   private:
    friend class Intake;

    // It runs under the intake's lock.
    virtual void StartRead() = 0;
    virtual void Refuse(const absl::Status& status) = 0;

    Time since_;
    std::optional<std::list<Reader*>::iterator> place_;
  };

  // Enter starts the read.
  void Enter(Reader& reader, Time now);
  // Leave returns false if the reader has been refused, and so must do nothing more.
  bool Leave(Reader& reader);
  // RefuseOlder refuses each reader that entered at `time` or before.
  void RefuseOlder(Time time, const absl::Status& status);

 private:
  // It guards the readers' fields too.
  Mutex mutex_;
  std::list<Reader*> readers_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_PIPELINE_INTAKE_H_
