import pytest

import goldenspec as gs

RIGHT_AND_WRONG = {
    "date": ("2024-02-29", "2023-02-29"),
    "date-time": ("2024-01-02T03:04:05Z", "2024-01-02 03:04"),
    "time": ("03:04:05+01:00", "25:00:00Z"),
    "duration": ("P1DT2H", "1 day"),
    "email": ("a@example.com", "a b@"),
    "idn-email": ("é@example.com", "@"),
    "hostname": ("example.com", "-a b"),
    "idn-hostname": ("bücher.example", "a b"),
    "ipv4": ("192.0.2.1", "192.0.2"),
    "ipv6": ("2001:db8::1", "2001:::1"),
    "uri": ("https://example.com/a", "example.com/a"),
    "uri-reference": ("../a", "a b"),
    "iri": ("https://example.com/é", "é"),
    "iri-reference": ("../é", "a\\b"),
    "uri-template": ("/a/{b}", "/a/{b"),
    "uuid": ("123e4567-e89b-12d3-a456-426614174000", "123e4567"),
    "json-pointer": ("/a/0", "a"),
    "relative-json-pointer": ("1/a", "/a"),
    "regex": ("a+", "(a"),
}


@pytest.mark.parametrize("dialect", [{}, {"$schema": "http://json-schema.org/draft-07/schema#"}])
@pytest.mark.parametrize("name", RIGHT_AND_WRONG)
def test_every_standard_format_is_checked(jsonl, name, dialect):
    path = jsonl(*({"input": "a", "x": value} for value in (*RIGHT_AND_WRONG[name], 7)))
    schema = {**dialect, "properties": {"x": {"format": name}}}
    problems = gs.lint(path, schema=schema, ignore=["few-goldens", "near-duplicate"])
    assert [(p.line, p.code, p.path) for p in problems] == [(2, "schema", "x")]
