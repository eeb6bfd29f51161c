#include "server/pipeline/intake.h"

#include <algorithm>
#include <vector>

namespace riffle::server {

void Intake::Enter(Reader& reader, Kind kind, std::string_view caller) {
  const MutexLock lock(mutex_);
  reader.kind_ = kind;
  reader.since_ = clock_();
  reader.lane_ = &lanes_[caller];
  reader.list_ = kind == Kind::kCall ? &reader.lane_->waiting : &without_turn_;
  reader.place_ = reader.list_->insert(reader.list_->end(), &reader);
  kind == Kind::kCall ? GiveTurns(*reader.lane_) : reader.StartRead();
}

bool Intake::Leave(Reader& reader) {
  std::list<Reader*> left;
  const MutexLock lock(mutex_);
  if (reader.list_ == nullptr) return false;
  Move(reader, left);
  reader.list_ = nullptr;
  GiveTurns(*reader.lane_);
  return true;
}

bool Intake::IsEmpty() {
  const MutexLock lock(mutex_);
  return in_turn_.empty() && without_turn_.empty();
}

void Intake::EndLongTurns() {
  const MutexLock lock(mutex_);
  const Time now = clock_();
  while (!in_turn_.empty() && now - in_turn_.front()->since_ >= kTurnTime) {
    Reader& reader = *in_turn_.front();
    Move(reader, without_turn_);
    GiveTurns(*reader.lane_);
  }
}

bool Intake::Refuse(std::initializer_list<Kind> kinds, Whose whose, std::chrono::nanoseconds age,
                    const absl::Status& status) {
  std::list<Reader*> refused;
  {
    const MutexLock lock(mutex_);
    const Time now = clock_();
    std::vector<Reader*> reading(in_turn_.begin(), in_turn_.end());
    reading.insert(reading.end(), without_turn_.begin(), without_turn_.end());
    std::erase_if(reading, [&](const Reader* reader) {
      return std::ranges::count(kinds, reader->kind_) == 0 || now - reader->since_ < age;
    });
    for (Reader* reader : reading) {
      if (whose == Whose::kLatestCallers && reader->lane_ != reading.back()->lane_) continue;
      Move(*reader, refused);
      reader->list_ = nullptr;
    }
    for (Reader* reader : refused) GiveTurns(*reader->lane_);
  }
  for (Reader* reader : refused) reader->Refuse(status);
  return !refused.empty();
}

void Intake::Move(Reader& reader, std::list<Reader*>& list) {
  if (reader.list_ == &in_turn_) --reader.lane_->turns;
  if (&list == &in_turn_) ++reader.lane_->turns;
  list.splice(list.end(), *reader.list_, reader.place_);
  reader.list_ = &list;
}

void Intake::GiveTurns(Lane& lane) {
  while (!lane.waiting.empty() && (lane.turns == 0 || in_turn_.size() < max_turns_())) {
    Reader& reader = *lane.waiting.front();
    Move(reader, in_turn_);
    reader.since_ = clock_();
    reader.StartRead();
  }
}

}  // namespace riffle::server
