#include "server/pipeline/intake.h"

namespace riffle::server {

void Intake::Enter(Reader& reader, Time now) {
  const MutexLock lock(mutex_);
  reader.since_ = now;
  reader.place_ = readers_.insert(readers_.end(), &reader);
  reader.StartRead();
}

bool Intake::Leave(Reader& reader) {
  const MutexLock lock(mutex_);
  if (!reader.place_.has_value()) return false;
  readers_.erase(*reader.place_);
  reader.place_.reset();
  return true;
}

void Intake::RefuseOlder(Time time, const absl::Status& status) {
  std::list<Reader*> refused;
  {
    const MutexLock lock(mutex_);
    while (!readers_.empty() && readers_.front()->since_ <= time) {
      readers_.front()->place_.reset();
      refused.splice(refused.end(), readers_, readers_.begin());
    }
  }
  for (Reader* reader : refused) reader->Refuse(status);
}

}  // namespace riffle::server
