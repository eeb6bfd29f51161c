#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "client/table/csv_record.h"
#include "client/table/testing.h"
#include "client/table/text.h"

namespace riffle::table {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class CsvTest : public TableTest {
 protected:
  // Each % in `pattern` is a value of a chosen column, and nothing else may change.
  void ExpectRead(std::string_view pattern) {
    ExpectRoundTrip(absl::StrReplaceAll(pattern, {{"%", "123-45"}}),
                    absl::StrReplaceAll(pattern, {{"%", "678-90"}}));
  }

  // No % may reach the output or a message, whether or not bad values are blanked.
  void ExpectRefused(std::string_view pattern, std::string_view message_part) {
    SCOPED_TRACE(Printable(pattern));
    const std::string input = absl::StrReplaceAll(pattern, {{"%", "123-45"}});
    for (const OnError on_error : {OnError::kBlank, OnError::kStop}) {
      options.on_error = on_error;
      const absl::Status status = Transform(input).status();
      if (on_error == OnError::kStop) {
        EXPECT_THAT(status, Refused(message_part));
      }
      EXPECT_THAT(absl::StrCat(written, status.message(), testing::PrintToString(messages)),
                  Not(HasSubstr("123-45")));
    }
  }

  // The file is read, with one assumption, which --strict refuses.
  void ExpectAssumed(std::string_view pattern, const std::string& message_part) {
    ExpectRead(pattern);
    EXPECT_THAT(summary.assumptions, ElementsAre(HasSubstr(message_part)));
    options.is_strict = true;
    ExpectRefused(pattern, message_part);
    options.is_strict = false;
  }

  std::vector<std::string> ValuesOf(std::string_view input) {
    std::vector<std::string> values;
    transform = [&](const Cell& cell) {
      values.emplace_back(cell.value);
      return Mirror(cell);
    };
    EXPECT_OK(Transform(input));
    transform = Mirror;
    return values;
  }
};

TEST_F(CsvTest, FindsTheDelimiter) {
  ExpectRead("id,ssn\n1;2,%\n");
  ExpectRead("id;ssn;sum\n1;%;2,50\n");
  ExpectRead("a,b\tssn\n1\t%\n");
  ExpectRead("id | ssn\n1 | %\n");
  ExpectRead("sep=:\r\nid:ssn\r\n1:%\r\n");
  ExpectRead("\xEF\xBB\xBF\"sep=;\"\nid;ssn\n1;%\n");
  ExpectRead("ssn\n%\n\n%");
  options.delimiter = '^';
  ExpectRead("id^ssn\n1^%\n");
}

TEST_F(CsvTest, KeepsLineEndsAndEmptyRows) {
  ExpectRead("id,ssn\r\n1,%\r\n\r\n2,%");
  ExpectRead("id,ssn\r1,%\r\r2,%\r");
  ExpectRead("\n\nid,ssn\n1,%\r\n,\n   \n,,,\n2,%\r\n\x1A");
  ExpectRead("id,ssn");
}

TEST_F(CsvTest, KeepsQuoting) {
  ExpectRead("\xEF\xBB\xBF\"ssn\",\"note\"\n\"%\",\"a,\r\n\"\"b\"\"\n\"\n%,\"\"\n");
  ExpectRead("note,ssn\n5\" nail,%\n\"5\" nail,%\n\"\"\"\",%\n");
  ExpectRead("name, ssn\n \"Doe, Jane\" , \"%\" \n");
  ExpectRead("id,ssn\n1,\"\"\"%\"\",\n%\"\n2,%\"%\n3,=\"%\"\n");
  ExpectRead("id,address,ssn\n1,\"12 Main St, Flat 4\nSpringfield, IL\",%\n");
}

TEST_F(CsvTest, SendsValuesWithoutTheirQuoting) {
  EXPECT_THAT(ValuesOf("ssn\n\"a \"\"b\"\"\"\n 12 \n=\"007\"\n"),
              ElementsAre("a \"b\"", " 12 ", "007"));
}

TEST_F(CsvTest, LeavesEmptyCellsAndNulls) {
  ExpectRead("id,ssn\n1,\n2,\"\"\n3,  \n4,\\N\n5,NULL\n6,%\n\n");
  EXPECT_THAT(summary, FieldsAre(6, 1, 0, IsEmpty()));
  // A profile that takes the word must hide it.
  ExpectRoundTrip("ssn\nNone\n", "ssn\nAbar\n");
}

TEST_F(CsvTest, MatchesHeadersLoosely) {
  Choose({"card_number", "prénom"});
  ExpectRead(" PRÉNOM ,id,\"Card\nNumber\"\n%,1,%\n");
  ExpectRead("Card\u00A0number,cardNumber2,Prénom\n%,1,%\n");
  ExpectRead("Card Number,card_number,prénom\n1,%,%\n");
}

TEST_F(CsvTest, ChoosesAmongDuplicateHeaders) {
  ExpectRefused("ssn,id,ssn\n%,1,%\n", R"(heads columns 1 and 3; choose as in "ssn#1")");
  Choose({"ssn#2"});
  ExpectRead("ssn,id,SSN\n0,1,%\n");
  Choose({"ssn", "#2"});
  ExpectRefused("id,ssn\n1,%\n", "chosen twice");
}

TEST_F(CsvTest, ChoosesByNumberWithNoHeader) {
  Choose({"#2"});
  ExpectRead("1;%;2,5\n2;%;3\n");
  EXPECT_THAT(summary.assumptions, IsEmpty());
  ExpectAssumed("1;%;2,5\n2;%;3\n3;%;4,5\n", R"(the delimiter is ";")");
  ExpectRefused("%,%;%\n", R"(could be "," or ";"; give --delimiter)");
  ExpectRefused("%\n", "row 1 has only 1");
}

TEST_F(CsvTest, CopiesTitles) {
  ExpectRead("Customer report,,\n,,\nssn,id,x\n%,1,2\n");
  ExpectRead("# Exported: 2024-01-31, 10:00\n# Source: x\nid,ssn,x\n1,%,2\n");
  ExpectRead("SSN\nExported:;2024-01-31\nid;ssn;x\n1;%;2\n");
  ExpectRead("Customers, third quarter\na,ssn,c,d\n1,%,3,4\n");
  ExpectRead("Person,,Bank,\nid,ssn,x,y\n1,%,2,3\n");
  ExpectRead("SSN,Payroll\na,b,c,ssn\n1,2,3,%\n");
  ExpectRead("Payroll\n\nssn\n%\n");
}

TEST_F(CsvTest, RefusesDataAboveTheHeader) {
  for (const std::string_view above : {"1,%,2", ",%,", "%", "#1,%,2", "Alice,%", "Alice;%;Smith",
                                       "\"Report\n1,%,2\n\"", "1,2,%,3"}) {
    ExpectRefused(absl::StrCat(above, "\nid,ssn,x\n1,%,2\n"), "row 1 is above the header in row 2");
  }
  ExpectRefused("Jane Doe\nssn\n%\n", "remove it if it is a title");
  options.title_rows = 1;
  ExpectRead("1,2,3\nid,ssn,x\n1,%,2\n");
}

TEST_F(CsvTest, CopiesRepeatedHeaders) {
  ExpectRead("id,ssn\n1,%\n\xEF\xBB\xBF\"ID\",\"SSN\"\n2,%\n");
  EXPECT_EQ(summary.rows, 2);
  ExpectRefused("id,ssn\n1,%\nssn,id\n%,2\n", "row 3: another header");
  // Here the header is also a value, and a token.
  ExpectRoundTrip("ssn\nssn\n", "ssn\nffa\n");
  ExpectRoundTrip(",ssn\n,ssn\n", ",ssn\n,ffa\n");
}

TEST_F(CsvTest, AllowsADelimiterAtTheEndOfEveryRow) {
  ExpectRead("id,ssn\n1,%,\n2,%,\n");
  ExpectRead("id,ssn,\n1,%\n2,%\n");
  ExpectRefused("id,ssn\n1,%,\n2,%,\n3,x,%\n", "row 4: the row has 3 cells where the table has 2");
}

TEST_F(CsvTest, RefusesRaggedRows) {
  ExpectRefused("name,ssn,x\nAl,%,\nDoe,Jane,%,\n", "row 3: the row has 4 cells");
  ExpectRefused("id,x,ssn\n1,\"a\nb\",%\n2,%\n", "row 3 (line 4): the row has 2 cells");
  ExpectRefused("id,ssn\n1,%\n2;%\n", "has 1 cell where");
}

TEST_F(CsvTest, RefusesStrayQuotes) {
  ExpectRefused("name,ssn\n\"Al,%\nBo,%\n", "row 2: a quote opens a cell and is not closed");
  ExpectRefused("name,ssn\n\"Al,%\n\"Bo\",%\n", "row 2: a quote opens");
  ExpectRefused("ssn,\"name\n%,Al\n", "row 1: a quote opens");
  ExpectRefused("id,ssn\n1,\"1\"%\n", "text follows the cell's closing quote");
  ExpectRefused("name,ssn\n\"Al,%\nBo\",%\n", "row 2: its rows or cells end in one place");
  options.dialect = Dialect::kCsv;
  ExpectRefused("name,ssn\n\"Al,%\nBo\",%\n", "row 2: a quoted cell holds lines that look like");
  ExpectRefused("ssn,x\n%,\"a\n%,b\n\n%,5\"\n", "lines that look like rows");
  ExpectRefused("ssn,\"x\n%,5\"\n%,6\n", "row 1: a quoted cell");
  options.dialect.reset();
  options.trust_quotes = true;
  ExpectRead("x,ssn\n\"a,1\nb\",%\n");
}

TEST_F(CsvTest, RefusesJoinedFilesWhoseHeadersDiffer) {
  ExpectRefused("name,ssn\nAl,%\nname,note,ssn\nBo,x,%\n", "row 1 and row 3 could each be");
  ExpectRefused("name,ssn\nAl,%name,ssn\nBo,%\n", "row 1 and row 2 could each be");
  ExpectRefused("name;ssn\nAl;%\nname,note,ssn\nBo,x,%\n", "row 1 and row 3 could each be");
  ExpectRefused("a,b,ssn\n1,2,%\nssn,c,d,e\n%,1,2\n",
                "row 3: another header starts here, unlike the one in row 1");
  Choose({"a", "ssn"});
  ExpectRefused("a,b,ssn\n%,1,%\na,ssn,b\n%,%,2\n", "row 3: another header");
}

TEST_F(CsvTest, DoubtsARowWithAHeaderInAnotherColumn) {
  ExpectRead("kind,ssn\nssn,%\n");
  EXPECT_THAT(summary.assumptions, IsEmpty());
  ASSERT_OK(Transform("id,ssn\nssn,town\n"));
  EXPECT_THAT(summary.assumptions, ElementsAre(HasSubstr("that row 2 is data")));
  ExpectRefused("id,ssn\nssn,town!\n%,Paris\n", "row 2: another header");
}

TEST_F(CsvTest, SaysWhatItAssumed) {
  ExpectAssumed("Payroll\nid,ssn\n1,%\n", "above the header in row 2 is a title");
  ExpectAssumed("id,ssn\n1,%,\n", "each row has a trailing delimiter");
  ExpectAssumed("id,ssn,\n1,%\n", "the header has a trailing delimiter");
  ExpectAssumed("x,ssn\n\"Doe, Jo\",%\n\"Flat 4, Main St\nLeeds\",%\n", "that row 3 is one row");
  options.is_strict = true;
  ExpectRead("sep=;\n\nid;ssn\n1;%\n");
  options.title_rows = 1;
  ExpectRead("Payroll\nid,ssn\n1,%\n");
}

TEST_F(CsvTest, WithNoHeaderARaggedRowEndsTheRun) {
  Choose({"#2"});
  ExpectRefused("Diaz,Ana,%\nBo,%\n", "it may be the first row that is wrong");
}

TEST_F(CsvTest, ReadsAnExportOfOneColumnOrNoRows) {
  for (const Dialect dialect : {Dialect::kUnquoted, Dialect::kPostgres, Dialect::kMysql}) {
    options.dialect = dialect;
    Choose({"ssn"});
    ExpectRead("ssn\n%, %\n");
    Choose({"#1"});
    ExpectRead("%\n%, %\n");
    ExpectAssumed("%,a\n%,b\n", R"(the delimiter is ",")");
    options.delimiter = '\t';
    ExpectRead("%, %\n%, %\n");
    EXPECT_THAT(summary.assumptions, IsEmpty());
    options.delimiter.reset();
  }
  EXPECT_THAT(Transform(""), IsOkAndHolds(""));
}

TEST_F(CsvTest, ABadValueWithABackslashNamesTheDialect) {
  EXPECT_THAT(Transform("ssn\n1\\n!\n"), Refused("bad value; give --dialect"));
  EXPECT_THAT(Transform("ssn\n!\n").status().message(), Not(HasSubstr("--dialect")));
}

TEST_F(CsvTest, NoResultTurnsItsRowIntoTheHeader) {
  EXPECT_THAT(Transform("id,ssn\nID,ffa\n"), Refused("would make its row read as the header"));
  ExpectRoundTrip("id,ssn\nid,1\nx,ffa\n", "id,ssn\nid,6\nx,ssn\n");
}

TEST_F(CsvTest, RefusesOnlyWhatAnotherDialectFitsAndSplitsOtherwise) {
  ExpectRefused("a,b,ssn\n1\\,2,%,\"x,y\"\n1,2,%\n", "--dialect");
  ExpectRead("dir,ssn\nC:\\a\\,%\nC:\\b\\,%\n");
  ExpectRead("x,ssn\n\"a\nb\",%\n\\N,%\n");
  Choose({"#2"});
  ExpectRefused("a\\,b,%\nc\\,d,%\n", "row 1: its rows or cells end");
  ExpectRefused("\"a\\\"\",\"b\",%\n", "--dialect");
  ExpectRefused("\"a\t%\tb\"\tc\n", "--dialect");
  ExpectRead("a\\,%\nb,%\n");
  ExpectRead("\"Doe, Jane\",%\n\"Roe, Rick\",%\n");
  ExpectRead("\\N,%\r2,%\r");
  options.dialect = Dialect::kCsv;
  ExpectRead("a\\,%,c\n");
}

TEST_F(CsvTest, ReadsPostgres) {
  options.dialect = Dialect::kPostgres;
  ExpectRead("a,b\tssn\n\"x\\\\\t%\n\\\t,\t\"%\\n\\\\%\r\n\\\n\t\\N\n\\.\n");
  ExpectRead("a|ssn\nb\\||%\\|%\n");
  EXPECT_THAT(ValuesOf("ssn\n1\\b\\f\\n\\r\\t\\v\\\\\\,\n\\\\N\n\\101\\x4a\\303\\251\n=\"1\"\n"),
              ElementsAre("1\b\f\n\r\t\v\\,", "\\N", "AJé", "=\"1\""));
  ExpectRoundTrip("ssn\n\\101\\x4a\\0611\\7\n", "ssn\n\\116\\x57\\0666\\7\n");
  EXPECT_THAT(Transform("ssn\n\\q\n"), Refused("escapes that its result could not keep"));
  MakeResult("a\tb\\");
  EXPECT_THAT(Transform("ssn\tx\n1\t2\n"), IsOkAndHolds("ssn\tx\na\\tb\\\\\t2\n"));
}

TEST_F(CsvTest, ReadsMysqlWithOrWithoutEnclosingQuotes) {
  options.dialect = Dialect::kMysql;
  Choose({"#2"});
  ExpectRead("\"a\t%\\\n%\n\rb\t\\N\nc\"\t%\\\t\\0\n");
  ExpectRead("\"a\\\",\",\"%,\\\"\\\n\"\r\n\\N,\"%\n%\"\r\n");
  ExpectRead("\"a,1\nb\",\"%\"\r\n");
  EXPECT_THAT(ValuesOf("1\t\"a\"\n2\tb\\0\\Z\\\\\n"),
              ElementsAre("\"a\"", std::string("b\0\x1A\\", 4)));
  EXPECT_THAT(ValuesOf("1\t\"a\"\n2\t\\N\n3\t\"b\"\"\\\"\"\n"), ElementsAre("a", "b\"\""));
  EXPECT_THAT(ValuesOf("1,\"a\"\n2,NULL\n"), ElementsAre("a", "NULL"));
  EXPECT_THAT(ValuesOf("1,\"a\n2,b\"\n"), ElementsAre("\"a", "b\""));
  Choose({"ssn"});
  EXPECT_THAT(ValuesOf("id,ssn\n1,\"2\"\n"), ElementsAre("2"));
  Choose({"#2"});
  options.on_error = OnError::kBlank;
  EXPECT_THAT(Transform("1\t!\n"), IsOkAndHolds("1\t\\N\n"));
}

TEST_F(CsvTest, ReadsUnquotedText) {
  options.dialect = Dialect::kUnquoted;
  ExpectRead("x|ssn\n\"a\\|\"%\nb\"|%\\\n");
}

TEST_F(CsvTest, TakesOffASpreadsheetsMarksWhereTheProfileRefusesThem) {
  EXPECT_THAT(ValuesOf("ssn\n'1\n\"=\"\"2\"\"\"\n"), ElementsAre("'1", "=\"2\""));
  transform = [](const Cell& cell) {
    return absl::ascii_isdigit(cell.value[0]) ? Mirror(cell) : Outcome{false, "no"};
  };
  ExpectRead("ssn\n'%\n%\n\"=\"\"%\"\"\"\n");
  ExpectRefused("ssn\n'%!\n", "bad value");
  ExpectRefused("ssn\n%\n(1 row)\n", "psql's count of rows");
}

TEST_F(CsvTest, LeavesTheWordsOfNullAndNeverMakesOne) {
  options.nulls = {"none", "678-90"};
  ExpectRoundTrip("ssn\nnone\n\"none\"\n none\nNone\n", "ssn\nnone\n\"none\"\n none\nAbar\n");
  ExpectRefused("ssn\n%\n", "the token equals a word of --null");
}

TEST_F(CsvTest, ExplainsAMissingHeaderWithoutQuotingTheFile) {
  ExpectRefused("", "the file is empty");
  ExpectRefused("Al,%\nBo,%\n", "choose a column by number");
  ExpectRefused("id,Customer SSN\n1,%\n", "column 2 of row 1 has a similar name");
  ExpectRefused("id:ssn\n1:%\n", "may need --delimiter");
  ExpectRefused("{\"id\":1,\"ssn\":\"%\"}\n", "give --jsonl");
  Choose({"a\x1B[2J\n"});
  ExpectRefused("id,x\n", R"("a\x1b[2J\x0a")");
}

TEST_F(CsvTest, BlanksAndCounts) {
  const std::string input = "Title\nid,ssn\n1,\"1!\"\n2,12\n3,4,5\n4,!\n";
  EXPECT_THAT(Transform(input), Refused(R"(standard input: row 3, column "ssn": bad value)"));
  options.on_error = OnError::kBlank;
  options.chunk_bytes = 1;
  EXPECT_THAT(Transform(input), IsOkAndHolds("Title\nid,ssn\n1,\"\"\n2,67\n,\n4,\n"));
  EXPECT_THAT(summary, FieldsAre(4, 1, 3, ElementsAre(HasSubstr("title"))));
  EXPECT_THAT(messages, ElementsAre(HasSubstr("row 3, column"), HasSubstr("row 5: the row has"),
                                    AllOf(HasSubstr("row 6"), HasSubstr("bad value"))));
}

TEST_F(CsvTest, PassesTweaksAndVersions) {
  Choose({"a", "b"});
  options.columns[1].takes_tweak = false;
  options.tweak_column = "tenant";
  options.version_column = "v";
  transform = [](const Cell& cell) {
    return Outcome{true, absl::StrCat(cell.column, cell.tweak.value_or("none"), cell.key_version)};
  };
  EXPECT_THAT(Transform("b,a,Tenant,v\nx,x, north,2\nx,x,\"south\",\n"),
              IsOkAndHolds("b,a,Tenant,v\n1none2,0north2, north,2\n1none0,0south0,\"south\",\n"));
  EXPECT_THAT(Transform("a,b,tenant,v\nx,x,,1\n"), Refused(R"(column "a": the row has no tweak)"));
  for (const char* version : {"0", "-1", "1.0", "4294967296"}) {
    EXPECT_THAT(Transform(absl::StrCat("a,b,tenant,v\nx,x,t,", version)), Refused("key version"));
  }
  options.tweak_column = "A";
  EXPECT_THAT(Transform("a,b,v\n"), Refused("must stay as it is"));
}

TEST_F(CsvTest, WritesTheNewKeyVersion) {
  Choose({"a", "b"});
  options.version_column = "v";
  options.new_key_version = 10;
  transform = [](const Cell& cell) { return Outcome{true, absl::StrCat("was", cell.key_version)}; };
  EXPECT_THAT(Transform("a,v,b\nx, 2,x\n,\"3\",x\nx,,x\n"),
              IsOkAndHolds("a,v,b\nwas2, 10,was2\n,\"10\",was3\nwas0,10,was0\n"));
}

TEST_F(CsvTest, FillsAnEmptyKeyVersion) {
  options.version_column = "v";
  options.default_key_version = 2;
  transform = [](const Cell& cell) { return Outcome{true, absl::StrCat("by", cell.key_version)}; };
  EXPECT_THAT(Transform("v,ssn,x\n,x,a\n\\N,x,a\n1,x,a\n,,a\n"),
              IsOkAndHolds("v,ssn,x\n2,by2,a\n2,by2,a\n1,by1,a\n,,a\n"));
}

TEST_F(CsvTest, RefusesProfilesThatDoNotFit) {
  options.columns[0].traits.new_punctuation = ".;";
  EXPECT_OK(Transform("id,ssn\n"));
  EXPECT_THAT(Transform("id;ssn\n"), Unfit("gain the character ;"));
  options.columns[0].traits.may_start_formula = true;
  EXPECT_THAT(Transform("id,ssn\n"), Unfit("formula"));
}

TEST_F(CsvTest, ChecksEachResult) {
  for (const char* result : {"a,b", "a\nb", " \"a", "\\N", "=1", "@a", "", " ", "\xFF"}) {
    MakeResult(result);
    EXPECT_THAT(Transform("id,ssn\n1,2\n"), Refused(R"(row 2, column "ssn": the result)"))
        << result;
  }
  MakeResult("+2");
  EXPECT_OK(Transform("ssn\n+1\n"));
}

TEST_F(CsvTest, GeneratedTablesRoundTrip) {
  std::mt19937_64 random(1);
  const auto pick = [&](const std::vector<std::string>& from) {
    return from[random() % from.size()];
  };
  Choose({"c", "a"});
  options.trust_quotes = true;
  for (int table = 0; table < 400; ++table) {
    const std::string delimiter = pick({",", ";", "\t", "|"});
    std::string plain = pick({"", "\xEF\xBB\xBF"}) + pick({"", "Café report\n\n"});
    absl::StrAppend(&plain, "A", delimiter, "b", delimiter, "\"c\"", delimiter, "été");
    std::string tokens = plain;
    for (int cell = 0, cells = 4 * (random() % 8); cell < cells; ++cell) {
      std::string value;
      for (int i = random() % 5; i > 0; --i) {
        value += pick({"7", "x", "é ", " ", "\"", "\n", "\r", ",", ";", "\t", "|", "42"});
      }
      const bool is_quoted = random() % 2 || value.find_first_of("\"\r\n" + delimiter) != kNotFound;
      const std::string before = cell % 4 == 0 ? pick({"\n", "\r\n", "\r", "\n\n"}) : delimiter;
      const auto spell = [&](const std::string& text) {
        return before +
               (is_quoted ? '"' + absl::StrReplaceAll(text, {{"\"", "\"\""}}) + '"' : text);
      };
      plain += spell(value);
      tokens += spell(cell % 2 == 0 ? Mirror({value}).text : value);
    }
    const std::string encoding =
        pick({"UTF-8", "UTF-16LE", "UTF-16BE", plain[0] == '\xEF' ? "UTF-8" : "WINDOWS-1252"});
    plain = Convert(plain, encoding.c_str());
    tokens = Convert(tokens, encoding.c_str());
    options.chunk_bytes = 1 + random() % 40;
    ASSERT_THAT(Transform(plain), IsOkAndHolds(tokens)) << Printable(plain);
    ASSERT_THAT(Transform(tokens), IsOkAndHolds(plain));
  }
}

// If the two disagreed, a chunk could start within a quoted cell.
TEST(CsvRecordTest, CutsFallWhereTheParserEndsRecords) {
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 8000; ++trial) {
    const Grammar grammar = {static_cast<Dialect>(trial % 4)};
    std::string text;
    while (text.size() < 20) text += "\"\", a\r\n\\"[random() % 8];
    text += "z";
    CsvRecord record;
    size_t end = 0;
    for (size_t at_least = 1; at_least <= text.size(); ++at_least) {
      while (end < at_least) end = grammar.Parse(text, end, record);
      ASSERT_EQ(grammar.FindCut(text, at_least), end < text.size() ? end : kNotFound) << text;
      const size_t early = grammar.FindCut(text.substr(0, random() % text.size()), at_least);
      ASSERT_TRUE(early == end || early == kNotFound) << text;
    }
  }
}

}  // namespace
}  // namespace riffle::table
