#ifndef RIFFLE_CORE_FORMAT_LETTER_TABLE_H_
#define RIFFLE_CORE_FORMAT_LETTER_TABLE_H_

#include <cstdint>

namespace riffle {

// The code points from `first` to `last`, `step` apart. If they have capitals,
// each is `to_upper` away from its small letter.
struct LetterRun {
  char32_t label;
  char32_t first;
  char32_t last;
  int32_t to_upper = 0;
  uint32_t step = 1;
};

// WARNING: frozen. Any change to a class changes tokens.
//
// A class is the runs with one label, which are adjacent and ascend. All its
// letters, capitals too, take as many bytes of UTF-8, and either all or none of
// them are in Windows-1252. Either all or none have capitals, which is why ß and ς
// are in small classes of their own.
inline constexpr LetterRun kLetterRuns[] = {
    {'a', 'a', 'z', -32},
    {'0', '0', '9'},
    // Latin letters of Windows-1252.
    {'e', 0x00E0, 0x00F6, -32},
    {'e', 0x00F8, 0x00FE, -32},
    {'e', 0x00FF, 0x00FF, 121},
    {'e', 0x0153, 0x0153, -1},
    {'e', 0x0161, 0x0161, -1},
    {'e', 0x017E, 0x017E, -1},
    {'s', 0x00DF, 0x00DF},
    {'s', 0x0192, 0x0192},
    {'o', 0x00AA, 0x00AA},
    {'o', 0x00BA, 0x00BA},
    // Turkish ğ and ı. İ serves as the capital of ı, which no other token should inherit.
    {'i', 0x011F, 0x011F, -1},
    {'i', 0x0131, 0x0131, -1},
    // Other Latin letters of two bytes.
    {'l', 0x0101, 0x011D, -1, 2},
    {'l', 0x0121, 0x012F, -1, 2},
    {'l', 0x0135, 0x0137, -1, 2},
    {'l', 0x013A, 0x013E, -1, 2},
    {'l', 0x0142, 0x0148, -1, 2},
    {'l', 0x014B, 0x0151, -1, 2},
    {'l', 0x0155, 0x015F, -1, 2},
    {'l', 0x0163, 0x0177, -1, 2},
    {'l', 0x017A, 0x017C, -1, 2},
    {'l', 0x0199, 0x0199, -1},
    {'l', 0x01A1, 0x01A1, -1},
    {'l', 0x01B0, 0x01B0, -1},
    {'l', 0x01CE, 0x01DC, -1, 2},
    {'l', 0x01E5, 0x01EB, -1, 2},
    {'l', 0x01F5, 0x01F5, -1},
    {'l', 0x01F9, 0x01F9, -1},
    {'l', 0x0219, 0x021B, -1, 2},
    {'l', 0x0253, 0x0253, -210},
    {'l', 0x0254, 0x0254, -206},
    {'l', 0x0257, 0x0257, -205},
    {'l', 0x0259, 0x0259, -202},
    {'l', 0x025B, 0x025B, -203},
    // Latin letters of three bytes, Vietnamese among them.
    {'v', 0x1E01, 0x1E95, -1, 2},
    {'v', 0x1EA1, 0x1EF9, -1, 2},
    // Greek, then its letters without a capital of their own.
    {'g', 0x03AC, 0x03AC, -38},
    {'g', 0x03AD, 0x03AF, -37},
    {'g', 0x03B1, 0x03C1, -32},
    {'g', 0x03C3, 0x03CB, -32},
    {'g', 0x03CC, 0x03CC, -64},
    {'g', 0x03CD, 0x03CE, -63},
    {'f', 0x0390, 0x0390},
    {'f', 0x03B0, 0x03B0},
    {'f', 0x03C2, 0x03C2},
    // Russian, then other Cyrillic.
    {'c', 0x0430, 0x044F, -32},
    {'c', 0x0451, 0x0451, -80},
    {'u', 0x0450, 0x0450, -80},
    {'u', 0x0452, 0x045F, -80},
    {'u', 0x0491, 0x04BF, -1, 2},
    {'u', 0x04C2, 0x04CE, -1, 2},
    {'u', 0x04CF, 0x04CF, -15},
    {'u', 0x04D1, 0x04F5, -1, 2},
    {'u', 0x04F9, 0x04F9, -1},
    // Hebrew letters and points.
    {'h', 0x05D0, 0x05EA},
    {'n', 0x05B0, 0x05B9},
    {'n', 0x05BB, 0x05BC},
    {'n', 0x05C1, 0x05C2},
    // Arabic letters, those of Persian, Urdu and others, vowel marks, and both sets of digits.
    {'r', 0x0621, 0x063A},
    {'r', 0x0641, 0x064A},
    {'p', 0x0671, 0x0674},
    {'p', 0x0679, 0x06D3},
    {'p', 0x06D5, 0x06D5},
    {'w', 0x064B, 0x0652},
    {'1', 0x0660, 0x0669},
    {'2', 0x06F0, 0x06F9},
    // Devanagari letters, signs and digits. The nukta can merge with the letter before it
    // under normalization, so it is apart from the common signs.
    {'d', 0x0905, 0x0939},
    {'m', 0x0901, 0x0903},
    {'m', 0x093E, 0x094D},
    {'q', 0x093C, 0x093D},
    {'3', 0x0966, 0x096F},
    // Han: common, rare, and of four bytes.
    {'z', 0x3005, 0x3005},
    {'z', 0x4E00, 0x9FA5},
    {'x', 0x3400, 0x4DB5},
    {'x', 0xFA0E, 0xFA0F},
    {'x', 0xFA11, 0xFA11},
    {'x', 0xFA13, 0xFA14},
    {'x', 0xFA1F, 0xFA23, 0, 2},
    {'x', 0xFA24, 0xFA24},
    {'x', 0xFA27, 0xFA29},
    {'y', 0x20000, 0x2A6D6},
    // Hiragana, rare hiragana, katakana and Hangul.
    {'j', 0x3041, 0x3093},
    {'b', 0x3094, 0x3096},
    {'b', 0x309D, 0x309E},
    {'t', 0x30A1, 0x30F6},
    {'t', 0x30FC, 0x30FC},
    {'k', 0xAC00, 0xD7A3},
};

}  // namespace riffle

#endif  // RIFFLE_CORE_FORMAT_LETTER_TABLE_H_
