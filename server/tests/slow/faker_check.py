"""Synthetic values from all of Faker's locales: how many are refused, restored and still valid."""

import datetime
import ipaddress
import random
import uuid
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import email_validator
import faker
import phonenumbers
import schwifty
import stdnum.luhn
import stdnum.util
from faker.config import AVAILABLE_LOCALES

COUNT = 10_000
MOST_REFUSED = 0.001
LINE_SEPARATORS = "\n \"#&'(),-./:;*\u00b0\u00b7\u05f3\u05f4\u060c\u0640\u200c\u200d\u2013\u2019"
# The validator refuses the domains that are reserved for examples.
email_validator.SPECIAL_USE_DOMAIN_NAMES.clear()


@dataclass
class Field:
    name: str
    profile: dict
    draw: Callable
    # Raises, or returns False, for an invalid value.
    check: Callable | None = None
    locales: list | None = None
    # Whether the check rests on a list that changes, and so has no target.
    is_advisory: bool = False

    def is_valid(self, value, locale):
        try:
            return self.check(value, locale) is not False
        except (ValueError, phonenumbers.NumberParseException):
            return False


def is_phone(value, locale):
    return phonenumbers.is_valid_number(phonenumbers.parse(value, locale.partition("_")[2]))


def is_email(value, _):
    email_validator.validate_email(value, check_deliverability=False)


def timestamp(fake):
    zone = fake.random_element(
        [None, datetime.UTC, datetime.timezone(datetime.timedelta(hours=-5))]
    )
    time = fake.date_time(zone, end_datetime=datetime.datetime(2025, 1, 1))
    return time.isoformat(
        fake.random_element("T "), fake.random_element(["auto", "seconds", "milliseconds"])
    )


def ip(fake):
    return fake.random_element([fake.ipv4, fake.ipv6])(network=fake.boolean(20))


def long_phone(fake):
    while sum(map(str.isdigit, number := fake.phone_number())) < 7:
        pass
    return number


def iban(fake):
    """Faker also makes some up for countries that have none, such as Thailand."""
    number = fake.iban()
    if len(number) < 15:
        raise AttributeError("the locale has no IBAN")
    return number


def national_iban(fake):
    country = fake.random_element(["BE", "ES", "FI", "FR", "IT", "NO", "PT"])
    return str(schwifty.IBAN.random(country, random=fake.random, use_registry=False))


def national_id(scheme, module, locale, draw):
    validate = stdnum.util.get_cc_module(*module.split(".")).validate
    profile = {"format": "national_id", "scheme": scheme}
    return Field(scheme, profile, draw, lambda value, _: validate(value), [locale])


def nhs_number(fake):
    """Faker has none, so this draws digits until they pass."""
    while not stdnum.util.get_cc_module("gb", "nhs").is_valid(
        number := fake.numerify("### ### ####")
    ):
        pass
    return number


def aadhaar(fake):
    """Faker's own have Luhn's check digit, and not Verhoeff's."""
    while not stdnum.util.get_cc_module("in", "aadhaar").is_valid(
        number := fake.numerify("$### #### ####")
    ):
        pass
    return number


def is_card(value, _):
    return stdnum.luhn.is_valid(value)


FIELDS = [
    Field("name", {"format": "text"}, lambda f: f.name()),
    Field("city", {"format": "text"}, lambda f: f.city()),
    Field(
        "street", {"format": "text", "separators": LINE_SEPARATORS}, lambda f: f.street_address()
    ),
    Field("address", {"format": "sealed"}, lambda f: f.address()),
    Field("note", {"format": "sealed"}, lambda f: f.text()),
    Field("email", {"format": "email"}, lambda f: f.free_email(), is_email),
    Field("phone", {"format": "phone"}, lambda f: f.phone_number(), is_phone, is_advisory=True),
    Field(
        "phone of 7 digits or more, keep_first: 3",
        {"format": "phone", "keep_first": 3},
        long_phone,
        is_phone,
        is_advisory=True,
    ),
    Field(
        "date",
        {"format": "date"},
        lambda f: f.date_object(datetime.datetime(2025, 1, 1)).isoformat(),
        lambda v, _: datetime.date.fromisoformat(v),
    ),
    Field(
        "timestamp",
        {"format": "timestamp"},
        timestamp,
        lambda v, _: datetime.datetime.fromisoformat(v),
    ),
    Field(
        "ip",
        {"format": "ip", "keep_values": ["0.0.0.0/0", "::/0"]},
        ip,
        lambda v, _: ipaddress.ip_network(v),
    ),
    Field(
        "uuid",
        {"format": "uuid"},
        lambda f: f.random_element([str.lower, str.upper])(f.uuid4()),
        lambda v, _: uuid.UUID(v).version == 4,
    ),
    Field("card", {"format": "card"}, lambda f: f.credit_card_number(), is_card),
    Field(
        "card, all hidden",
        {"format": "card", "keep_first": 0, "keep_last": 0},
        lambda f: f.credit_card_number(),
        is_card,
    ),
    Field("iban", {"format": "iban"}, iban, lambda v, _: schwifty.IBAN(v)),
    Field(
        "iban, national_check",
        {"format": "iban", "national_check": True},
        national_iban,
        lambda v, _: schwifty.IBAN(v, validate_bban=True),
    ),
    national_id("br_cpf", "br.cpf", "pt_BR", lambda f: f.cpf()),
    national_id("br_cnpj", "br.cnpj", "pt_BR", lambda f: f.cnpj()),
    national_id("ca_sin", "ca.sin", "en_CA", lambda f: f.ssn()),
    national_id("es_dni", "es.nif", "es_ES", lambda f: f.random_element([f.nif, f.nie])()),
    national_id("gb_nhs", "gb.nhs", "en_GB", nhs_number),
    national_id("in_aadhaar", "in.aadhaar", "en_IN", aadhaar),
    national_id("nl_bsn", "nl.bsn", "nl_NL", lambda f: f.ssn()),
    national_id("pl_pesel", "pl.pesel", "pl_PL", lambda f: f.pesel()),
    national_id("se_personnummer", "se.personnummer", "sv_SE", lambda f: f.ssn(long=f.boolean())),
]


def draw_values(field, fakers):
    """Takes the locales in turn, but for those that lack the field."""
    locales, drawn = list(field.locales or fakers), []
    while len(drawn) < COUNT:
        locale = locales[len(drawn) % len(locales)]
        try:
            drawn.append((field.draw(fakers[locale]), locale))
        except AttributeError:
            locales.remove(locale)
    return drawn


def measure(client, profile, field, drawn):
    """Returns a row of the table, and whether it meets the targets."""
    results = client.call("Tokenize", [value for value, _ in drawn], profile=profile).results
    taken = [
        (*pair, r.value) for pair, r in zip(drawn, results, strict=True) if not r.HasField("error")
    ]
    back = client.values("Detokenize", [token for _, _, token in taken], profile=profile)
    restored = sum(value == again for (value, _, _), again in zip(taken, back, strict=True))
    refused = 1 - len(taken) / COUNT
    row = f"| {field.name} | {refused:.2%} | {restored / len(taken):.2%} |"
    is_met = refused < MOST_REFUSED and restored == len(taken)
    if field.check is None:
        return f"{row} | |", is_met
    verdicts = [
        field.is_valid(token, locale)
        for value, locale, token in taken
        if field.is_valid(value, locale)
    ]
    row += f" {len(verdicts) / len(taken):.2%} | {sum(verdicts) / len(verdicts):.2%} |"
    return row, is_met and (field.is_advisory or all(verdicts))


def test_ordinary_values_are_taken_restored_and_still_valid(site):
    with warnings.catch_warnings(action="ignore"):
        fakers = {locale: faker.Faker(locale) for locale in AVAILABLE_LOCALES}
    faker.Faker.seed(1)
    random.seed(1)
    site.configure(profiles=[field.profile | {"name": f"p{i}"} for i, field in enumerate(FIELDS)])
    client = site.start().client
    print(f"\n{COUNT:,} values a field, from {len(fakers)} locales")
    print("| Field | Refused | Restored | Valid values | Their tokens valid |")
    print("| --- | --- | --- | --- | --- |")
    missed = []
    for i, field in enumerate(FIELDS):
        row, is_met = measure(client, f"p{i}", field, draw_values(field, fakers))
        print(row)
        if not is_met:
            missed.append(field.name)
    assert not missed
