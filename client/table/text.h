#ifndef RIFFLE_CLIENT_TABLE_TEXT_H_
#define RIFFLE_CLIENT_TABLE_TEXT_H_

#include "core/document/text.h"

// The words for text that this package shares with core/document.
namespace riffle::table {

using document::AppendLowercase;
using document::AppendUtf8;
using document::AsciiPrefix;
using document::CutAfterLineBreak;
using document::FindControlOr;
using document::FindLineBreak;
using document::HighSurrogate;
using document::IsAscii;
using document::IsBlank;
using document::IsHighSurrogate;
using document::IsLowSurrogate;
using document::JoinSurrogates;
using document::kByteOrderMark;
using document::kNotFound;
using document::kNotUtf8;
using document::LowSurrogate;
using document::Printable;
using document::Quoted;
using document::Refusal;
using document::SkipLineBreak;
using document::TakeCodePoint;

}  // namespace riffle::table

#endif  // RIFFLE_CLIENT_TABLE_TEXT_H_
