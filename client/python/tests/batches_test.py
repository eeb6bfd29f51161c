import pickle
import traceback

import pytest

from riffle import CallError, Item, ItemError, Reason, Seed

SSN, TOKEN = "123-45-6789", "670-74-3892"


def reasons(batch):
    return {error.index: error.reason for error in batch.errors}


def test_batch_is_split_by_count(client):
    values = [f"{number:016}" for number in range(20_500)]
    values[10_001] = "x"
    batch = client.tokenize_batch("digits", iter(values))
    assert len(batch) == len(values) and reasons(batch) == {10_001: Reason.INVALID_CHARACTER}
    for index in (0, 9_999, 10_000, 10_002, -1):
        assert batch[index] == client.tokenize("digits", values[index])
    assert len(batch.profiles) == 1


def test_batch_is_split_by_size(client):
    blocks = [bytes([number]) * 65_536 for number in range(50)]
    assert list(client.decrypt_blocks(client.encrypt_blocks(blocks))) == blocks


def test_each_bad_item_fails_alone(client):
    bad = ["", "123-45-678x", b"123\xff", "123\ud800", "1" * (3 << 20), Item(SSN, tweak="\udc80")]
    batch = client.tokenize_batch("ssn", [SSN, *bad, SSN.encode(), Item(SSN, profile="nope")])
    assert reasons(batch) == {
        1: Reason.EMPTY_VALUE,
        2: Reason.INVALID_CHARACTER,
        3: Reason.INVALID_UTF8,
        4: Reason.INVALID_UTF8,
        5: Reason.TOO_LONG,
        6: Reason.INVALID_UTF8,
        8: Reason.UNKNOWN_PROFILE,
    }
    assert batch.errors[1].position == 11
    assert batch.or_none() == [TOKEN, *[None] * 6, TOKEN, None]
    assert batch.key_versions == [1, *[0] * 6, 1, 0]
    for read in (list, lambda batch: batch[2], lambda batch: batch.versions(2)):
        with pytest.raises(ItemError):
            read(batch)


def test_bad_integers_and_blocks_fail_alone(client):
    batch = client.encrypt(10, [-1, 7, 10, 1 << 64])
    assert batch.or_none() == [None, 4, None, None]
    assert set(reasons(batch).values()) == {Reason.OUT_OF_RANGE}
    assert set(reasons(client.encrypt_blocks([b"x", bytes(16), bytes(3 << 20)]))) == {0, 2}
    assert reasons(client.prf("bch", [bytes(8), bytes(9)])) == {1: Reason.WRONG_LENGTH}


@pytest.mark.parametrize(
    ("mistake", "kind"),
    [
        (lambda client, secret: client.tokenize("ssn", secret + "x"), ItemError),
        (lambda client, secret: client.tokenize("ssn", secret + "\ud800"), ItemError),
        (lambda client, secret: client.tokenize("ssn", secret.encode() + b"\xff"), ItemError),
        (lambda client, secret: client.tokenize("ssn", int(secret)), TypeError),
        (lambda client, secret: client.tokenize("ssn", "1", tweak=int(secret)), TypeError),
        (lambda client, secret: client.tokenize("nope", secret), CallError),
        (lambda client, secret: client.tokenize_batch("ssn", secret), TypeError),
        (
            lambda client, secret: client.tokenize_batch("ssn", [], tweak=secret + "\ud800"),
            ValueError,
        ),
        (lambda client, secret: client.encrypt(10, [secret]), TypeError),
        (lambda client, secret: client.encrypt_blocks([secret]), TypeError),
        (lambda client, secret: client.random_bytes(1, seed=secret), TypeError),
    ],
)
def test_errors_hold_no_plaintext(client, mistake, kind):
    secret = "987654320"
    with pytest.raises(kind) as caught:
        mistake(client, secret)
    error = caught.value
    assert secret not in "".join(traceback.format_exception(error)) + repr(error)
    assert secret not in repr(error.__context__)
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


def test_reprs_hold_no_plaintext(client):
    shown = repr(
        [client.detokenize_batch("ssn", [TOKEN]), Item(SSN, tweak=SSN), Seed(SSN.encode())]
    )
    assert SSN not in shown and "TokenBatch of 1" in shown


def test_tweaks(client):
    a, b = (client.tokenize("tenant", "1234567890123456", tweak=tweak) for tweak in "ab")
    assert a != b and client.detokenize("tenant", b, tweak="b") == "1234567890123456"
    items = [a, Item(b, tweak="b"), Item(TOKEN, profile="ssn", tweak="")]
    assert list(client.detokenize_batch("tenant", items, tweak="a")) == ["1234567890123456"] * 2 + [
        SSN
    ]
    assert list(client.retokenize_batch("tenant", [a], tweak="a", to_tweak="b")) == [b]
    assert reasons(client.tokenize_batch("tenant", ["1"])) == {0: Reason.MISSING_TWEAK}


def test_key_versions(client):
    newer = client.tokenize("ssn", SSN, key_version=2)
    assert newer != TOKEN and client.detokenize("ssn", newer, key_version=2) == SSN
    moved = client.retokenize_batch("ssn", [TOKEN], to_key_version=2)
    assert (list(moved), moved.key_versions) == ([newer], [2])
    assert client.tokenize_batch("ssn", [SSN], all_versions=True).versions(-1) == {
        1: TOKEN,
        2: newer,
    }
    stored = [Item(TOKEN, key_version=1), Item(newer, key_version=2)]
    assert list(client.detokenize_batch("ssn", stored)) == [SSN, SSN]
    as_digits = client.retokenize_batch("ssn", [TOKEN], to_profile="digits")[0]
    assert as_digits == client.tokenize("digits", SSN)
    assert client.encrypt(10**6, [7], key_version=2)[0] != client.encrypt(10**6, [7])[0]


def test_fingerprints(client):
    (use,) = client.tokenize_batch("ssn", []).profiles
    assert {info.name: info.fingerprint for info in client.list_profiles()}[
        "ssn"
    ] == use.fingerprint
    assert client.tokenize("ssn", SSN, fingerprints=[use.fingerprint]) == TOKEN
    with pytest.raises(CallError, match="FAILED_PRECONDITION"):
        client.tokenize("ssn", SSN, key_version=2, fingerprints=[use.fingerprint])


def test_reveal_constant_time_and_stats(client):
    assert client.detokenize("card", "4242421125404242", reveal_last=4) == "*" * 12 + "4242"
    assert client.detokenize("card", "4242421125404242", reveal_last=0) == "*" * 16
    batch = client.tokenize_batch("digits", ["0042"], constant_time=True)
    assert batch.constant_time and batch[0] == "4168"
    assert not client.tokenize_batch("digits", ["0042"]).constant_time
    assert client.encrypt(10, [7], constant_time=True).constant_time
    assert client.cache_stats().budget_bytes > 0


def test_masks_sealed_values_and_pseudonyms(client):
    name = client.tokenize("text", "Ana Li")
    assert client.detokenize("text", name, reveal_mask=True) == "A** L*"
    assert list(client.detokenize_batch("text", [name], reveal_mask=True)) == ["A** L*"]
    with pytest.raises(ValueError, match="not both"):
        client.detokenize("text", name, reveal_mask=True, reveal_last=4)

    longest = "x" * 65_536
    assert client.detokenize("sealed", client.tokenize("sealed", longest)) == longest

    pseudonym = client.prf("hmac-sha256", [b"ana@example.org"], as_messages=True)[0]
    assert pseudonym.hex() == "b7539d504de927401a50667df908b6d75a88cb8668e167cd94468946ecfc0550"


def test_a_call_under_a_key_can_pin_it(client):
    calls = [
        lambda **pin: client.encrypt(10, [1], **pin),
        lambda **pin: client.decrypt_blocks([bytes(16)], **pin),
        lambda **pin: client.prf("bch", [bytes(8)], **pin),
    ]
    (known,) = {call().fingerprint for call in calls}
    for call in [*calls, lambda **pin: client.keystream("bch", bytes(12), 1, **pin).read()]:
        assert call(fingerprint=known)
        with pytest.raises(CallError, match=f"has the fingerprint {known}"):
            call(fingerprint="00")
