"""Which values in a copied file are masked, and that fingerprints find them."""

import pytest

from gateway.toolkit.fingerprints import SOUGHT_ONE_BY_ONE, Fingerprints, fingerprint
from gateway.toolkit.masking import Masker, spellings_of
from gateway.toolkit.secret_values import secrets_in_file

RANDOM = "9f8Kq2Zx7Lm4Tb1Vc6Ns3Hd5"


def masker(text):
    mask = Masker()
    spellings = (each for secret in secrets_in_file(text) for each in spellings_of(secret))
    mask.fingerprints = Fingerprints(map(fingerprint, spellings))
    return mask


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("\ufeffDB_PASSWORD=swordfish\r\nPORT=1\r\n", "swordfish"),
        ("export API_KEY = 'two words & more' # old", "two words & more"),
        ("SESSION_SECRET=keyboard-cat # rotate it", "keyboard-cat"),
        ("# OLD_TOKEN=retired-one", "retired-one"),
        ("STRIPE_SECRET_LIVE=correct-horse-7", "correct-horse-7"),
        ('{"db":{"host":"x","dbPassword":"pa\\"ss wörd"}}', 'pa"ss wörd'),
        ("smtp:\n  pass: hunter22\n", "hunter22"),
        ("define('DB_PASSWORD', 'swordfish');", "swordfish"),
        ("DATABASE_URL=postgres://app:p%40ssw0rd!@db/app", "p@ssw0rd!"),
        ("DB=Server=db;User Id=sa;Password=Str0ng!pw;", "Str0ng!pw"),
        ("//registry.example.com/:_authToken=opaque-value", "opaque-value"),
        ("machine example.com login sam password swordfish", "swordfish"),
        (f"WHATEVER={RANDOM}", RANDOM),
        (f"HOOK=https://hooks.example.com/a/{RANDOM}?x=1", RANDOM),
        (f"{RANDOM}\n", RANDOM),
    ],
)
def test_a_secret_is_masked_by_itself(text, secret):
    assert masker(text)(f"it is {secret}.") == "it is [secret]."


def test_harmless_values_are_left_alone():
    text = """
        PORT=3000
        DEBUG=true
        NODE_ENV=development
        API_URL=https://api.example.com/v2/accounts
        AUTH_PROVIDER=keycloak
        TOKEN_TTL=86400000
        TOKEN_URL=https://login.example.com/oauth2/token
        SORT_KEY=created_at
        PRIVATE_KEY_PATH=./certs/server2.pem
        MAX_TOKENS=100000
        MODEL=claude-sonnet-4-5-20250929
        HANDLER=createOAuth2AuthorizationHandler
        POSTGRES_PASSWORD=postgres
        DB_USER=shopfront
        DB_PASSWORD=shopfront
        JWT_SECRET=changeme
        API_TOKEN=${OTHER_TOKEN}
        SENTRY_TOKEN=
        NEXT=something
        TOKEN_EXPIRY=15 minutes
        AUTH_EMAIL=first.lastname@example.com
        COOKIE_DOMAIN=app.staging.example.com
        REQUIRE_PASSWORD=always
        GOOGLE_APPLICATION_CREDENTIALS=service-account.json
    """
    assert secrets_in_file(text) == []


@pytest.mark.parametrize("others", [0, 2 * SOUGHT_ONE_BY_ONE])
def test_fingerprints_find_other_spellings_and_leave_near_misses(others):
    mask = masker("PASSWORD=a/b c*d-efg" + "".join(f"\nTOKEN={n:03}-other" for n in range(others)))
    assert mask("a%2Fb%20c%2Ad-efg, a/b c\\*d-efg, a/b c*d-efh") == "[secret], [secret], a/b c*d-efh"
