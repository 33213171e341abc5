"""Credentials that manuals and standards print as examples. They are redacted like any other, and alarm nobody."""

from functools import cache

from toolledger.rules.scanning.fingerprints import fingerprint_of

_SAMPLES = {
    "Oracle's and SQLAlchemy's manuals": ["tiger", "tiger^5HHH"],
    "Python's and its libraries' manuals": ["sekrit", "a secret", "Drmhze6EPcv0fN_81Bj-nA", "dXNlcm5hbWU6cGFzc3dvcmQ="],
    "Pydantic's manual": ["IAmSensitive", "IAmSensitiveBytes"],
    "stock examples": ["hunter2", "doe", "password1", "password123"],
    "the published defaults of PostgreSQL's images, RabbitMQ, MinIO and Redis": [
        "postgres",
        "guest",
        "minioadmin",
        "foobared",
    ],
    "Stripe's manual": ["sk_test_4eC39HqLyjWDarjtT1zdp7dc"],
    "the manuals of database images": ["mysecretpassword", "my-secret-pw", "yourStrong(!)Password"],
    "RFC 2617 and 7617, HTTP authentication": ["open sesame", "Circle Of Life"],
    "RFC 5849, OAuth 1.0": [
        *("dpf43f3p2l4k3l03", "kd94hf93k423kf44", "hh5s93j4hdidpola", "hdhd0244k9j7ao03", "hfdp7dh39dks9884"),
        *("nnch734d00sl2jdk", "pfkkdhi9sl3r4s00", "9djdj82h48djs9d2", "kkk9d7dh3k39sjv7"),
    ],
    "RFC 6749, 6750 and 7009, OAuth 2.0": [
        *("gX1fBat3bV", "7Fjfp0ZBr1KtDRbnfVdmIw", "SplxlOBeZQQYbYS6WxSbIA", "2YotnFZFEjr1zCsicMWpAA", "A3ddj3w"),
        *("tGzv3JOkF0XG5Qx2TlKWIA", "mF_9.B5f-4.1JqM", "45ghiukldjahdnhzdauz"),
    ],
    "AWS's manuals": [
        *("AKIAIOSFODNN7EXAMPLE", "ASIAIOSFODNN7EXAMPLE", "AKIAI44QH8DHBEXAMPLE"),
        *("wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYzEXAMPLEKEY"),
        *("wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY", "je7MtGbClwBF/2Zp9Utk/h3yCo8nvbEXAMPLEKEY"),
    ],
    "Azure's storage emulator": [
        "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw=="
    ],
    "jwt.io": [
        "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.eyJzdWIiOiIxMjM0NTY3ODkwIiwibmFtZSI6IkpvaG4gRG9lIiwiaWF0IjoxNTE2MjM5MDIyfQ"
        ".SflKxwRJSMeKKF2QT4fwpMeJf36POk6yJV_adQssw5c"
    ],
}
# In the manuals' form-encoded answers, the scanner takes the separator with the value.
_ENDINGS = ("", "&")


@cache
def sample_fingerprints(key: bytes) -> frozenset[str]:
    """By fingerprint, as that is all that a stored finding has of its secret."""
    samples = (sample + ending for listed in _SAMPLES.values() for sample in listed for ending in _ENDINGS)
    return frozenset(fingerprint_of(key, sample.encode()) for sample in samples)
