#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "client/table/testing.h"
#include "client/table/text.h"

namespace riffle::table {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;

class JsonLinesTest : public TableTest {
 protected:
  JsonLinesTest() : TableTest(Kind::kJsonLines) {}

  // Each % in `pattern` is a value at a chosen path, and nothing else may change.
  void ExpectRead(std::string_view pattern) {
    ExpectRoundTrip(absl::StrReplaceAll(pattern, {{"%", "\"123-45\""}}),
                    absl::StrReplaceAll(pattern, {{"%", "\"678-90\""}}));
  }

  static std::string Line(std::string_view spelling) {
    return absl::StrCat(R"({"ssn":")", spelling, "\"}");
  }
};

TEST_F(JsonLinesTest, KeepsEveryOtherByte) {
  ExpectRead("\xEF\xBB\xBF{ \"ssn\" :\t% }\r\n\n  \n\xEF\xBB\xBF{\"ssn\":%}\r{\"ssn\":%}");
  ExpectRead(R"({"a":[1.50,-0e+1,123456789012345678901234,NaN,true,{}],"b":"\/\ud800\\","ssn":%})");
  ExpectRead(R"({"x":{"ssn":"1"},"y":"\"ssn\":\"2\"","ssn2":"3","ssn":%})");
}

TEST_F(JsonLinesTest, FindsEverySpellingOfAPath) {
  for (const char* path : {"user.ssn", "$.user[*].ssn", ".User[].ssn[]"}) {
    Choose({path});
    ExpectRead(R"({"user":{"ssn":%,"ssn":%},"user":{"SSN ":%,"\u0073sn":%},"ssn":"1"})");
  }
  ExpectRead(R"([{"user":[{"ssn":[%,[%],null]},false,"","N/A"]},{"user.ssn":%}])");
}

TEST_F(JsonLinesTest, LeavesNullsAndEmptyStrings) {
  ExpectRead("{\"ssn\":null}\n{\"ssn\":\"\"}\n{\"ssn\":NaN}\n{}\nnull\n{\"ssn\":%}\n");
  EXPECT_THAT(summary, FieldsAre(6, 1, 0, testing::IsEmpty()));
  ExpectRead("");
}

TEST_F(JsonLinesTest, NumbersStayNumbers) {
  options.on_error = OnError::kBlank;
  EXPECT_THAT(Transform(R"({"ssn":123})"),
              Refused(R"(line 1, field "ssn": the value is a JSON number)"));
  options.on_error = OnError::kStop;
  options.columns[0].traits.keeps_json_number = true;
  ExpectRoundTrip(R"({"ssn":[123,-40,"5"]})", R"({"ssn":[678,-95,"0"]})");
  EXPECT_THAT(Transform(R"({"ssn":51})"), Refused("its result is not"));
}

TEST_F(JsonLinesTest, TokensKeepTheirValuesEscapes) {
  ExpectRoundTrip(Line(R"(Jos\u00e9 é)"), Line(R"(Wbf\u00f1 ñ)"));
  ExpectRoundTrip(Line(R"(\u00C9\u0031\"\/\n/\u0040\\)"), Line(R"(\u00D8\u0036\"\/\n/\u0040\\)"));
  ExpectRoundTrip(Line(R"(\ud83d\ude00😀)"), Line(R"(\ud834\udd1e𝄞)"));
  // This token has no hex letter, so the rest of the file gives their case.
  ExpectRoundTrip(Line(R"(\u00C9)") + "\n" + Line(R"(\u004A)"),
                  Line(R"(\u00D8)") + "\n" + Line(R"(\u0057)"));
}

TEST_F(JsonLinesTest, EscapesSurviveAChangeOfLengthOrAreRefused) {
  MakeResult("10/2/1999");
  EXPECT_THAT(Transform(Line(R"(1\/2\/2000)")), IsOkAndHolds(Line(R"(10\/2\/1999)")));
  EXPECT_THAT(Transform(Line(R"(\u0031/2/2000)")),
              Refused("escapes that its result could not keep"));
  options.columns[0].traits.new_punctuation = "\\";
  EXPECT_THAT(Transform(""), Unfit("need an escape"));
}

TEST_F(JsonLinesTest, GeneratedSpellingsRoundTrip) {
  std::mt19937_64 random(3);
  for (const bool upper : {false, true}) {
    const auto spell = [&](const std::string& character, bool is_escaped) -> std::string {
      std::string_view rest = character;
      const uint32_t c = document::TakeCodePoint(rest);
      if (is_escaped) return upper ? absl::StrFormat("\\u%04X", c) : absl::StrFormat("\\u%04x", c);
      return absl::StrReplaceAll(character, {{"\"", "\\\""}, {"\\", "\\\\"}, {"\n", "\\n"}});
    };
    const std::vector<std::string> characters = {"7", "j", "é", "Ж", "\"", "\\", "\n", "/", "u"};
    std::string plain, tokens;
    for (int line = 0; line < 1000; ++line) {
      std::string value = "1", token = "6";
      for (int i = random() % 6; i > 0; --i) {
        const std::string& character = characters[random() % characters.size()];
        const bool is_escaped = random() % 2;
        value += spell(character, is_escaped);
        token += spell(Mirror({character}).text, is_escaped);
      }
      plain += Line(value) + "\n";
      tokens += Line(token) + "\n";
    }
    options.chunk_bytes = 100;
    EXPECT_THAT(Transform(plain), IsOkAndHolds(tokens));
    EXPECT_THAT(Transform(tokens), IsOkAndHolds(plain));
  }
}

TEST_F(JsonLinesTest, BlanksWhatItCannotTransform) {
  Choose({"a.b"});
  options.on_error = OnError::kBlank;
  EXPECT_THAT(Transform(R"({"a":{"b":{"c":"123"}}}
{"a":{"b":[true,"1!","\ud800"]}}
{"a":"{\"b\":\"123\"}"}
{"a":{"b":"123"},}
"123")"),
              IsOkAndHolds(R"({"a":{"b":null}}
{"a":{"b":[null,null,null]}}
{"a":null}
{}
{})"));
  EXPECT_THAT(messages, ElementsAre(HasSubstr(R"(line 1, field "a.b": the value is an object)"),
                                    HasSubstr("true or false"), HasSubstr("bad value"),
                                    HasSubstr("damaged character"), HasSubstr("needs an object"),
                                    HasSubstr("line 4: not JSON Lines at character 18"),
                                    HasSubstr("expected an object")));
}

TEST_F(JsonLinesTest, DoesNotBlankPastAValueOfSeveralLines) {
  Choose({"a.b"});
  options.on_error = OnError::kBlank;
  EXPECT_THAT(Transform("{\"a\":{\"b\":\"1\"}}\n{\"a\": [\n  {\"b\": \"123\"}\n]}\n"),
              Refused("line 2: the line ends within a JSON value"));
}

TEST_F(JsonLinesTest, RefusesWhatIsNotJson) {
  for (const char* line :
       {"id,ssn", "{'ssn':1}", R"({"a":01})", R"({"a":1.})", R"({"a":1}{})", R"({"a":"\x"})",
        R"({"a":"\u12"})", R"({"a" 1})", R"({"a":[1 2]})", "{\"a\":\"\t\"}", R"(["123"])"}) {
    EXPECT_THAT(Transform(line), Refused("line 1: not JSON Lines at character")) << line;
  }
  EXPECT_THAT(Transform(std::string(100'000, '[')), Refused("nested too deeply"));
  EXPECT_THAT(Transform("{\n  \"ssn\": \"1\"\n}\n"), Refused("spread over lines"));
  const std::string whole = R"({"ssn":"1\u0032\\","b":[null,{"c":-1.5}]})";
  for (size_t size = 1; size < whole.size(); ++size) {
    EXPECT_THAT(Transform(whole.substr(0, size)), Refused("line 1: "));
  }
}

TEST_F(JsonLinesTest, APathThatMatchesNothingLetsNothingOut) {
  std::string input;
  for (int i = 0; i < 100; ++i) input += "{\"snn\":\"123\"}\n";
  options.chunk_bytes = 50;
  EXPECT_THAT(Transform(input), Refused(R"(nothing matches the path "ssn")"));
  EXPECT_EQ(written, "");
  EXPECT_THAT(Transform(input + Line("1")), IsOkAndHolds(input + Line("6")));

  options.max_record_bytes = 500;
  EXPECT_THAT(Transform(input + Line("1")), Refused("write to a file with --output"));
  EXPECT_EQ(written, "");
  options.input = folder.Write("in", input + Line("1"));
  options.output = folder.Path("out");
  EXPECT_OK(RunOnFiles());
  EXPECT_EQ(folder.Read("out"), input + Line("6"));
}

TEST_F(JsonLinesTest, PassesTweaksAndVersions) {
  options.tweak_column = "org.id";
  options.version_column = "v";
  transform = [](const Cell& cell) {
    return Outcome{true, absl::StrCat(*cell.tweak, cell.key_version)};
  };
  EXPECT_THAT(Transform(R"({"ssn":"x","org":{"id":"\u0061"},"v":2})"),
              IsOkAndHolds(R"({"ssn":"a2","org":{"id":"\u0061"},"v":2})"));
  EXPECT_THAT(Transform(R"({"ssn":"x","org":{"id":7},"v":null})"),
              IsOkAndHolds(R"({"ssn":"70","org":{"id":7},"v":null})"));
  EXPECT_THAT(Transform(R"({"ssn":"x","v":1})"), Refused("no tweak"));
  EXPECT_THAT(Transform(R"({"ssn":"x","org":[{"id":1},{"id":2}],"v":1})"), Refused("not a single"));
  EXPECT_THAT(Transform(R"({"ssn":"x","org":{"id":1}})"), Refused(R"(matches the path "v")"));
}

TEST_F(JsonLinesTest, WritesTheNewKeyVersion) {
  options.version_column = "v";
  options.new_key_version = 10;
  options.needs_version_field = true;
  transform = [](const Cell& cell) { return Outcome{true, absl::StrCat("was", cell.key_version)}; };
  EXPECT_THAT(Transform(R"({"ssn":"x","v":2,"ssn":"y"}
{"v":"3","ssn":"x"}
{"ssn":"x","v":null}
{})"),
              IsOkAndHolds(R"({"ssn":"was2","v":10,"ssn":"was2"}
{"v":"10","ssn":"was3"}
{"ssn":"was0","v":10}
{})"));
  EXPECT_THAT(Transform(Line("x")), Refused("no field for its key version"));
}

TEST_F(JsonLinesTest, FillsAnEmptyKeyVersion) {
  options.version_column = "v";
  options.default_key_version = 2;
  transform = [](const Cell& cell) { return Outcome{true, absl::StrCat("by", cell.key_version)}; };
  EXPECT_THAT(Transform(R"({"ssn":"x","v":null}
{"v":"","ssn":"x"}
{"ssn":"x","v":1}
{"ssn":null,"v":null})"),
              IsOkAndHolds(R"({"ssn":"by2","v":2}
{"v":"2","ssn":"by2"}
{"ssn":"by1","v":1}
{"ssn":null,"v":null})"));
}

TEST_F(JsonLinesTest, AScalarInThePathsWayIsABadValue) {
  Choose({"a.b"});
  for (const char* line : {R"({"a":"1"})", R"({"a":[1]})", R"({"a":[{"b":"1"},["2"]]})"}) {
    EXPECT_THAT(Transform(line), Refused("the path needs an object")) << line;
  }
}

TEST_F(JsonLinesTest, StoredTokensOpenPastAScalarInThePathsWay) {
  Choose({"a.b"});
  options.output_is_plaintext = true;
  const std::string_view tokens = R"([{"a":{"b":"1"}},{"a":"gone"}])";
  EXPECT_THAT(Transform(tokens), IsOkAndHolds(R"([{"a":{"b":"6"}},{"a":"gone"}])"));
  EXPECT_THAT(summary.assumptions, ElementsAre(HasSubstr("line 1 has no token")));
  options.is_strict = true;
  EXPECT_THAT(Transform(tokens), Refused("line 1 has no token"));
  options.nulls = {"gone"};
  EXPECT_OK(Transform(tokens));
}

TEST_F(JsonLinesTest, AnEmptyListExcusesAPathUnlessOtherKeysStandThere) {
  Choose({"a.b.c"});
  ExpectRead("{\"a\":{\"x\":1}}\n{\"a\":{\"b\":[]}}\n{\"a\":null}\n");
  options.chunk_bytes = 1;
  EXPECT_THAT(Transform("{\"a\":{\"b\":[]}}\n{\"a\":{\"b\":[{\"d\":1}]}}\n"),
              Refused("nothing matches"));
  EXPECT_THAT(Transform("{\"a\":{\"d\":1}}\n{\"a\":[]}\n"), Refused("nothing matches"));
}

TEST_F(JsonLinesTest, HexLettersOfBothCasesAreRefusedButOpen) {
  const std::string line = Line(R"(\u00e9\u00C9)");
  EXPECT_THAT(Transform(line), Refused("escapes that its result could not keep"));
  options.output_is_plaintext = true;
  EXPECT_THAT(Transform(line), IsOkAndHolds(Line(R"(\u00f1\u00d8)")));
}

TEST_F(JsonLinesTest, ALineOfManyValuesGoesInBatches) {
  options.tweak_column = "t";
  std::string plain = R"({"ssn":[)", tokens = plain;
  for (int i = 0; i < 10'000; ++i) {
    plain += R"("1",true,)";
    tokens += R"("6",null,)";
  }
  options.on_error = OnError::kBlank;
  const std::string end = R"(null],"t":"late"})";
  EXPECT_TRUE(Transform(plain + end).value() == tokens + end);
  EXPECT_EQ(summary.failures, 10'000);
  EXPECT_EQ(messages.size(), 100);
  EXPECT_THAT(Transform(plain + end + "x\n" + R"({"ssn":"1","t":1})"),
              IsOkAndHolds("{}\n"
                           R"({"ssn":"6","t":1})"));
}

TEST_F(JsonLinesTest, RefusesBadPaths) {
  Choose({"a..b"});
  EXPECT_THAT(Transform(""), Refused("empty key"));
  Choose({"a.b", "A"});
  EXPECT_THAT(Transform(""), Refused("overlap"));
}

}  // namespace
}  // namespace riffle::table
