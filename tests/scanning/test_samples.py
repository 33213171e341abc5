import pytest


@pytest.mark.parametrize(
    ("text", "severity"),
    [
        ('create_engine("postgresql://scott:tiger@localhost/test")', "low"),
        ("Authorization: Basic czZCaGRSa3F0MzpnWDFmQmF0M2JW", "low"),
        ("Authorization: Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ==", "low"),
        ("aws_access_key_id = AKIAIOSFODNN7EXAMPLE", "low"),
        ("https://jo%40email.com:a%20secret@example.com:1234/", "low"),
        ('create_engine("postgresql://scott:tiger-Zx81kq@localhost/test")', "high"),
    ],
)
def test_a_manuals_sample_is_redacted_and_ranked_low(scanner, text, severity):
    [finding] = [finding for finding in scanner.scan(text).findings if finding.scanner == "secret"]

    assert (finding.severity, finding.redacted) == (severity, True)
