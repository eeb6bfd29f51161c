#ifndef RIFFLE_CLIENT_TABLE_REWRITER_H_
#define RIFFLE_CLIENT_TABLE_REWRITER_H_

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "client/table/encoding.h"
#include "client/table/syntax.h"
#include "client/table/table.h"

namespace riffle::table {

struct RewrittenChunk {
  // In the file's encoding. Not to be written if `fatal` is set.
  std::string bytes;
  Summary summary;
  std::vector<Failure> blanked;
  std::optional<Failure> fatal;
  ParsedChunk parsed;
  // Whether results brought UTF-8 into a file that had been all ASCII.
  bool assumes_utf8 = false;
};

// Parses a chunk, transforms its values and puts it together again. Each thread has
// its own, which reuses its buffers. The arguments must outlive it.
class Rewriter {
 public:
  Rewriter(const Options& options, const Syntax& syntax, Transformer& transformer)
      : options_(options), syntax_(syntax), transformer_(transformer) {}

  // Rewrite replaces `out`. It returns an error only if the transformer does.
  absl::Status Rewrite(std::string_view chunk, const Charset& charset, RewrittenChunk& out);

 private:
  // Add puts a slot in the batch, which is bounded however long a record is.
  void Add(Slot slot, RewrittenChunk& out);
  // Flush transforms the batch, appends it to the output and empties it.
  void Flush(RewrittenChunk& out);
  absl::Status Transform(std::span<const Cell> cells, std::vector<Outcome>& outcomes);
  // TransformMarked tries again, without a spreadsheet's marks, the values that were refused.
  absl::Status TransformMarked();
  // Appends what replaces `slot`. `outcome` is null if it was not sent.
  void Replace(const Slot& slot, const Outcome* outcome, RewrittenChunk& out) const;

  // These return a problem, as in syntax.h.
  std::string_view CompleteCell(const Settings& settings, Cell& cell) const;
  std::string_view CheckText(std::string_view text) const;
  std::string_view AppendResult(const Slot& slot, std::string_view result,
                                RewrittenChunk& out) const;

  const Options& options_;
  const Syntax& syntax_;
  Transformer& transformer_;
  Charset charset_;
  absl::Status status_;
  // How much of the chunk has reached the output.
  const char* copied_ = nullptr;
  std::vector<Slot> slots_;
  std::vector<Cell> cells_;
  size_t cell_bytes_ = 0;
  std::vector<Outcome> outcomes_;
};

}  // namespace riffle::table

#endif  // RIFFLE_CLIENT_TABLE_REWRITER_H_
