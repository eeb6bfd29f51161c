#include "core/format/testing/validators.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <bit>
#include <ctime>
#include <map>
#include <regex>

#include "absl/log/log.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"

namespace riffle {
namespace {

using Text = const std::string&;

std::string Trim(Text text) { return std::string(absl::StripAsciiWhitespace(text)); }

std::string Alphanumerics(std::string text) {
  std::erase_if(text, [](char c) { return !absl::ascii_isalnum(c); });
  return absl::AsciiStrToUpper(text);
}

// Every digit becomes 0, every small letter a and every capital A.
std::string Shape(std::string text) {
  std::ranges::replace_if(text, absl::ascii_isdigit, '0');
  std::ranges::replace_if(text, absl::ascii_islower, 'a');
  std::ranges::replace_if(text, absl::ascii_isupper, 'A');
  return text;
}

bool PassesLuhn(Text card) {
  int sum = 0;
  const std::string digits = Alphanumerics(card);
  for (size_t i = 0; i < digits.size(); ++i) {
    const int digit = digits[digits.size() - 1 - i] - '0';
    sum += i % 2 == 0 ? digit : "0246813579"[digit] - '0';
  }
  return sum % 10 == 0;
}

bool AgreeOn(Text pattern, Text a, Text b) { return Matches(a, pattern) == Matches(b, pattern); }

bool PhoneStaysValid(Text value, Text token) {
  const auto bare = [](Text text) {
    return absl::StrReplaceAll(text,
                               {{" ", ""}, {"-", ""}, {".", ""}, {"(", ""}, {")", ""}, {"/", ""}});
  };
  return std::ranges::all_of(
      std::array{R"((\+?1|001)?([2-9](?!11)\d\d){2}\d{4}([xXeE].*)?)", R"([2-9](?!11)\d{6})",
                 R"(\+[1-9]\d{6,14})", R"(0[1-9].*)", R"(00[1-9].*)", R"(\+44[1-9].*)",
                 R"(\+353.*)"},
      [&](const char* pattern) { return AgreeOn(pattern, bare(value), bare(token)); });
}

// HTML's rule for an email input, with any letter beyond ASCII, and RFC 5322's on dots.
bool IsEmail(Text text) {
  const std::string letter = "A-Za-z0-9\u00AA-\U0002FFFF";
  const std::string atom = "[" + letter + "!#$%&'*+/=?^_`{|}~-]+";
  const std::string label = "[" + letter + "]([" + letter + "-]{0,61}[" + letter + "])?";
  return Matches(text, atom + "(\\." + atom + ")*@" + label + "(\\." + label + ")*");
}

// Returns the date as YYYY-MM-DD if the C library reads it and finds it in the calendar.
std::optional<std::string> ReadDate(const FormatOptions& options, std::string text) {
  std::string pattern = options.pattern.value_or("YYYY-MM-DD");
  if (pattern == "us" || pattern == "european") {
    text = absl::StrReplaceAll(text, {{"-", "/"}, {".", "/"}});
    pattern = pattern == "us" ? "MM/DD/YYYY" : "DD/MM/YYYY";
  }
  pattern = absl::StrReplaceAll(pattern, {{"YYYY", "%Y"},
                                          {"YY", "%y"},
                                          {"MMMM", "%B"},
                                          {"MMM", "%b"},
                                          {"MM", "%m"},
                                          {"M", "%m"},
                                          {"DD", "%d"},
                                          {"D", "%d"}});
  std::tm read{};
  const char* end = strptime(text.c_str(), pattern.c_str(), &read);
  if (end == nullptr || *end != '\0') return std::nullopt;
  if (pattern.ends_with("%y")) read.tm_year = 30 + (read.tm_year + 70) % 100;  // 1930 to 2029.
  std::tm carried = read;
  timegm(&carried);
  if (carried.tm_mday != read.tm_mday) return std::nullopt;
  return absl::StrFormat("%04d-%02d-%02d", read.tm_year + 1900, read.tm_mon + 1, read.tm_mday);
}

bool DateStaysValid(const FormatOptions& options, Text value, Text token) {
  const std::optional<std::string> date = ReadDate(options, token);
  return date >= options.min_date.value_or("1900-01-01") &&
         date <= options.max_date.value_or("2099-12-31") &&
         (!options.keep_year || date->starts_with(ReadDate(options, value).value().substr(0, 4)));
}

// The Unicode blocks of one script have one name.
std::string_view ScriptOf(wchar_t code) {
  static const std::map<wchar_t, std::string_view> blocks = {
      {0x0000, "ASCII"},    {0x0080, "Latin"},      {0x02B0, ""},       {0x0370, "Greek"},
      {0x0400, "Cyrillic"}, {0x0530, ""},           {0x0590, "Hebrew"}, {0x0600, "Arabic"},
      {0x0700, ""},         {0x0900, "Devanagari"}, {0x0980, ""},       {0x1E00, "Latin"},
      {0x1F00, ""},         {0x3005, "Han"},        {0x3006, ""},       {0x3040, "Hiragana"},
      {0x30A0, "Katakana"}, {0x3100, ""},           {0x3400, "Han"},    {0xA000, ""},
      {0xAC00, "Hangul"},   {0xD7B0, ""},           {0xF900, "Han"},    {0xFB00, ""},
      {0x20000, "Han"}};
  return std::prev(blocks.upper_bound(code))->second;
}

// Returns the address's bits as 0s and 1s, or nothing if the C library refuses it.
std::string AddressBits(int family, Text text) {
  std::array<uint8_t, 16> bytes{};
  if (inet_pton(family, text.c_str(), bytes.data()) != 1) return "";
  std::string bits;
  for (size_t i = 0; i < 128; ++i) {
    bits += static_cast<char>('0' + (bytes[i / 8] >> (7 - i % 8) & 1));
  }
  return bits;
}

bool AddressStaysValid(int family, const FormatOptions& options, Text value, Text token) {
  const auto bits = [&](Text text) {
    if (family == AF_INET6 || !options.zero_padded) return AddressBits(family, text);
    std::string plain;
    for (size_t i = 0; i < 16; i += 4) {
      absl::StrAppend(&plain, i > 0 ? "." : "", std::stoi(text.substr(i, 3)));
    }
    return AddressBits(family, plain);
  };
  return !bits(token).empty() &&
         bits(token).starts_with(bits(value).substr(0, options.keep_prefix_bits.value_or(0)));
}

bool IsIban(Text text) {
  const std::string iban = Alphanumerics(text);
  std::string decimal;
  for (const char c : iban.substr(4) + iban.substr(0, 4)) {
    absl::StrAppend(&decimal, absl::ascii_isdigit(c) ? c - '0' : c - 'A' + 10);
  }
  int remainder = 0;
  for (const char c : decimal) remainder = (10 * remainder + c - '0') % 97;
  return remainder == 1 && Matches(iban, R"([A-Z]{2}(?!00|01|99)\d\d[A-Z\d]{11,30})");
}

bool UuidStaysValid(Text value, Text token) {
  const std::string before = Alphanumerics(value);
  const std::string after = Alphanumerics(token);
  return Matches(after, "[0-9A-F]{32}") && after[12] == before[12] &&
         AgreeOn(".{16}[89AB].*", before, after) && AgreeOn(".{16}[CD].*", before, after);
}

}  // namespace

std::wstring Widen(std::string_view text) {
  std::wstring wide;
  for (const unsigned char byte : text) {
    const int ones = std::countl_one(byte);
    if (ones != 1) wide += L'\0';
    wide.back() = wide.back() << 6 | (byte & (0x7F >> ones));
  }
  return wide;
}

bool Matches(std::string_view text, const std::string& pattern) {
  static std::map<std::string, std::wregex> compiled;
  auto found = compiled.find(pattern);
  if (found == compiled.end()) found = compiled.emplace(pattern, Widen(pattern)).first;
  return std::regex_match(Widen(text), found->second);
}

bool StaysValid(std::string_view format, const FormatOptions& options, Text value, Text token) {
  const bool has_same_shape = Shape(value) == Shape(token);
  const bool has_same_scripts =
      value.size() == token.size() &&
      std::ranges::equal(Widen(value), Widen(token), {}, ScriptOf, ScriptOf);
  if (format == "digits") return has_same_shape;
  if (format == "ssn") {
    return has_same_shape && AgreeOn(R"((?!000|666|9)\d{3}(?!00)\d\d(?!0000)\d{4})",
                                     Alphanumerics(value), Alphanumerics(token));
  }
  if (format == "card") {
    return has_same_shape &&
           (PassesLuhn(value) != PassesLuhn(token)) == options.fail_luhn.has_value();
  }
  if (format == "phone") return has_same_shape && PhoneStaysValid(value, token);
  if (format == "email") return has_same_scripts && IsEmail(Trim(token));
  if (format == "date") return DateStaysValid(options, Trim(value), Trim(token));
  if (format == "text") {
    const auto ascii_shape = [](std::string text) {
      std::erase_if(text, [](char c) { return !absl::ascii_isascii(c); });
      return Shape(text);
    };
    return has_same_scripts && ascii_shape(value) == ascii_shape(token);
  }
  if (format == "ipv4" || format == "ipv6") {
    return AddressStaysValid(format == "ipv4" ? AF_INET : AF_INET6, options, Trim(value),
                             Trim(token));
  }
  if (format == "iban") {
    return has_same_shape && IsIban(token) &&
           Alphanumerics(token).starts_with(Alphanumerics(value).substr(0, 2));
  }
  if (format == "uuid") return UuidStaysValid(value, token);
  if (format == "integer") {
    int64_t number = 0;
    return absl::SimpleAtoi(token, &number) && absl::StrCat(number) == Trim(token) &&
           number >= options.min.value_or(0) && number <= options.max;
  }
  if (format == "alphabet") {
    const std::wstring alphabet = Widen(*options.alphabet);
    return std::ranges::equal(Widen(value), Widen(token), [&](wchar_t before, wchar_t after) {
      return std::ranges::count(alphabet, before) > 0 ? std::ranges::count(alphabet, after) > 0
                                                      : after == before;
    });
  }
  if (format == "regex") {
    return Matches(token, *options.pattern) || Matches(Trim(token), *options.pattern);
  }
  LOG(FATAL) << "no validator for " << format;
}

}  // namespace riffle
