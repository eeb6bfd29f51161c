"""Prints public_keys.cc: python3 core/randen/make_public_keys.py > core/randen/public_keys.cc"""

KEY_BYTES = 16
TABLE_BYTES = 17 * 8 * KEY_BYTES
GUARD_BITS = 64

# Where the table that Abseil and google/randen share differs from pi, by offset.
DEVIATIONS = {1134: 0x18, 1454: 0xD8, 1584: 0xA6, 1654: 0x97, 1974: 0x0D, 2149: 0xA1}


def arctan_of_inverse(x: int, one: int) -> int:
    """Returns arctan(1 / x) in fixed point, by its Taylor series."""
    total, power, k = 0, one // x, 0
    while power:
        total += (-1) ** k * (power // (2 * k + 1))
        power //= x * x
        k += 1
    return total


def pi_fraction(size: int) -> bytearray:
    """Returns the first bytes after the point, by Machin's formula."""
    one = 1 << (8 * size + GUARD_BITS)
    pi = 16 * arctan_of_inverse(5, one) - 4 * arctan_of_inverse(239, one)
    return bytearray((pi % one >> GUARD_BITS).to_bytes(size, "big"))


def main() -> None:
    table = pi_fraction(TABLE_BYTES)
    for offset, byte in DEVIATIONS.items():
        table[offset] = byte
    print("// Written by make_public_keys.py. Each line is one key.\n")
    print('#include "core/randen/state.h"\n')
    print("namespace riffle {\n")
    print("const RandenKeys kPublicRandenKeys = {{")
    for start in range(0, TABLE_BYTES, KEY_BYTES):
        print("   ", *(f"{byte:#04x}," for byte in reversed(table[start : start + KEY_BYTES])))
    print("}};\n")
    print("}  // namespace riffle")


if __name__ == "__main__":
    main()
