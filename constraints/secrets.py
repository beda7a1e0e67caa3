"""Recognise credentials in text, without ever repeating them.

Every pattern begins with a literal and runs only when a substring search has found that literal, so
clean text costs a few fast passes and compiles almost nothing.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from t2a.constraints.decodings import spellings

_SHORTEST_SECRET = 10

# The kind, the literal prefix, and the pattern of what follows it.
_TOKENS = (
    ("a GitHub token", "gh", r"[pousr]_[A-Za-z0-9]{30,255}"),
    ("a GitHub token", "github_pat_", r"\w{30,255}"),
    ("a GitLab token", "gl", r"(?:pat|dt|rt|ptt|cbt)-[\w-]{20,255}"),
    ("an AWS access key", "AKIA", r"[A-Z0-9]{16}\b"),
    ("an AWS access key", "ASIA", r"(?=[A-Z]{0,15}\d)[A-Z0-9]{16}\b"),
    ("an Anthropic API key", "sk-ant-", r"[\w-]{20,255}"),
    ("an API key", "sk-", r"(?:(?:proj|svcacct|admin|or-v1|live|test)-[\w-]{20,255}|[A-Za-z0-9]{20,255})"),
    ("a Stripe key", "sk_", r"(?:live|test)_[A-Za-z0-9]{16,255}"),
    ("a Stripe key", "rk_", r"(?:live|test)_[A-Za-z0-9]{16,255}"),
    ("a webhook secret", "whsec_", r"[A-Za-z0-9+/]{24,255}"),
    ("a Slack token", "xox", r"[abeoprs]-\d[A-Za-z0-9-]{15,255}"),
    ("a Slack token", "xapp-", r"\d-[A-Za-z0-9-]{20,255}"),
    ("a Slack webhook", "hooks.slack.com/services/", r"T\w{6,14}/B\w{6,14}/\w{20,64}"),
    ("a Discord webhook", "discord.com/api/webhooks/", r"\d{15,22}/[\w-]{50,90}"),
    ("a Google API key", "AIza", r"[\w-]{35}"),
    ("a Google OAuth secret", "GOCSPX-", r"[\w-]{24,64}"),
    ("a Google OAuth token", "ya29.", r"[\w.-]{30,255}"),
    ("an npm token", "npm_", r"[A-Za-z0-9]{36}"),
    ("a PyPI token", "pypi-AgE", r"[\w-]{40,255}"),
    ("a Hugging Face token", "hf_", r"[A-Za-z0-9]{30,64}\b"),
    ("a Groq API key", "gsk_", r"[A-Za-z0-9]{40,64}"),
    ("an xAI API key", "xai-", r"[A-Za-z0-9]{40,128}"),
    ("a SendGrid key", "SG.", r"[\w-]{16,32}\.[\w-]{30,64}"),
    ("a Docker Hub token", "dckr_pat_", r"[\w-]{24,64}"),
    ("a DigitalOcean token", "dop_v1_", r"[a-f0-9]{64}"),
    ("a Shopify token", "shp", r"(?:at|ss|ca|pa)_[a-fA-F0-9]{32}"),
    ("a Vault token", "hvs.", r"[\w-]{24,255}"),
    ("a Linear API key", "lin_api_", r"[A-Za-z0-9]{32,64}"),
    ("an Alibaba Cloud access key", "LTAI", r"[A-Za-z0-9]{12,24}\b"),
    ("a Tencent Cloud access key", "AKID", r"[A-Za-z0-9]{32}\b"),
    ("a private key", "AGE-SECRET-KEY-1", r"[A-Z0-9]{50,64}"),
    ("a JSON Web Token", "eyJ", r"[\w-]{8,1024}+\.e[wy][\w-]{8,}+\.[\w-]{10}"),
)
# Prose that names the armour line passes: a key has a body after it, or at least a line of its own.
_PRIVATE_KEY = (
    r"PRIVATE KEY(?: BLOCK)? ?-{4,5}"
    r"(?:\s{0,40}+(?:[A-Za-z0-9+/=]{16}|(?:Proc-Type|Version|Comment):)"
    r"|[ \r]{0,4}\n\s{0,40}+[A-Za-z0-9+/]{4}|\s{0,4}\Z)"
)
_URL_PASSWORD = r"://([^\s/:@\"'<>]{0,128}+):(?!\d{1,5},)([^\s/@\"]{1,256}+)@[\w\[]"
_AUTHORIZATION = r"[ \t]{1,8}([\w.~+/-]{16,512}+)"

_PASSWORD_NAMES = ("passw", "passphrase", "pwd")
_KEY_NAMES = ("key", "token", "secret", "credential")
_CHINESE_LABELS = {"密码": "password", "口令": "password", "密钥": "secret", "令牌": "token"}
_MASK_HIGH_BYTES = bytes(min(byte, 0x7F) for byte in range(256))
_ASSIGNMENT = (
    r"(?:ord|d|s|[_-]?(?:key|base|value|prod|dev))?[\"'`*]{0,3}[ \t]{0,16}+"
    r"(?::=|=>|[:=]|(?<= )is:? )[ \t]{0,16}+[\"'`*]{0,3}([!#-&*-+\--:=?-Z^_a-z~]{8,512}+)(?![(\[{])"
)
_SECRET_KEY_QUALIFIERS = (
    "api", "access", "secret", "private", "auth", "app", "account", "signing", "encryption", "master",
    "license", "client", "service", "admin", "session", "subscription",
)  # fmt: skip
_PUBLIC_QUALIFIERS = ("public", "pub", "publishable", "page", "next", "continuation", "idempotency", "cache")
_PLACEHOLDER = (
    r"(?i)^[$%<{\[*]|\$\{|\{\{|\.\.\.|\*\*\*|xxxx|example|placeholder|redacted|change[_-]?me|your[_-]|dummy"
)
_PLACEHOLDER_TOKEN = r"(?i)x{8}|example|placeholder|redacted|your[_-]"
_PLACEHOLDER_PASSWORD = (
    r"(?i:(?:my|db)?_?pass(?:word|wd)?|pwd?|secret|token|x-oauth-basic|xxx)|[A-Z]+(?:_[A-Z]+)+"
)
_REFERENCE = (
    r"^[/~.]|://|^\w+(?:[._/-][A-Za-z]\w*)+$|^[\d.:/-]+$|(?i:argon2|1password|bcrypt|sha-?\d|pbkdf|base64)"
)


def find_secret(text: str) -> str | None:
    """Name the kind of credential that the text holds, raw or encoded, or return None."""
    if len(text) < _SHORTEST_SECRET:
        return None
    return next((kind for spelling in spellings(text) for kind in _secrets_in(_as_ascii(spelling))), None)


def _as_ascii(text: str) -> str:
    """Credentials are ASCII, and ASCII text is several times faster to search."""
    if text.isascii():
        return text
    for label, english in _CHINESE_LABELS.items():
        if label in text:
            text = re.sub(f"{label} ?[：是为]:?：?", f"{english}=", text).replace(label, english)
    return text.replace("：", ":").encode(errors="replace").translate(_MASK_HIGH_BYTES).decode()


def _secrets_in(text: str) -> Iterator[str]:
    for kind, prefix, rest in _TOKENS:
        if prefix in text and _has_token(text, prefix, rest):
            yield kind
    if "PRIVATE KEY" in text and re.search(_PRIVATE_KEY, text):
        yield "a private key"
    if "Private-Lines:" in text and "PuTTY-User-Key-File" in text:
        yield "a private key"
    if "@" in text and any(_is_url_password(*match.groups()) for match in re.finditer(_URL_PASSWORD, text)):
        yield "a password in a URL"
    yield from _labelled_secrets(text)


def _has_token(text: str, prefix: str, rest: str) -> bool:
    literal = re.escape(prefix)
    # A short prefix also ends ordinary words ("task-"), so it must start one.
    boundary = f"(?<![A-Za-z0-9]{literal})" if len(prefix) < 4 and prefix != "gh" else ""
    matches = re.finditer(f"{literal}{boundary}({rest})", text, re.ASCII)
    return any(not re.search(_PLACEHOLDER_TOKEN, match[1]) for match in matches)


def _is_url_password(user: str, password: str) -> bool:
    if password == user or re.search(_PLACEHOLDER, password):  # postgres:postgres is a published default.
        return False
    return not re.fullmatch(_PLACEHOLDER_PASSWORD, password)


def _labelled_secrets(text: str) -> Iterator[str]:
    lowered = text.lower()

    def values_after(name: str, pattern: str) -> Iterator[tuple[str, str]]:
        if name in lowered:
            for match in re.finditer(name + pattern, lowered, re.ASCII):
                value = text[match.start(1) : match.end(1)].rstrip(".*")
                if not re.search(_PLACEHOLDER, value):
                    yield lowered[max(0, match.start() - 16) : match.start()].rstrip("_- ."), value

    for scheme in ("bearer", "authorization: basic", "authorization: token"):
        if any(_looks_random(value) for _, value in values_after(scheme, _AUTHORIZATION)):
            yield "an authorization token"
    for name in _PASSWORD_NAMES:
        if any(_looks_like_password(value) for _, value in values_after(name, _ASSIGNMENT)):
            yield "a password"
    for name in _KEY_NAMES:
        if any(_is_key(name, qualifier, value) for qualifier, value in values_after(name, _ASSIGNMENT)):
            yield "a key or token assigned to a name"


def _is_key(name: str, qualifier: str, value: str) -> bool:
    if qualifier.endswith(_PUBLIC_QUALIFIERS) or not _looks_random(value):
        return False
    if qualifier.endswith(_SECRET_KEY_QUALIFIERS):
        return True
    # Under a vaguer name, hexadecimal is more often a hash, a Git id or a UUID.
    if re.fullmatch(r"[0-9a-fA-F-]+", value.rpartition(":")[2]):
        return name == "secret"
    return name != "key" or (len(value) >= 24 and not value.islower())


def _looks_random(value: str) -> bool:
    """Generated text switches between digits and cases far more often than names and paths do."""
    if len(value) < 16 or len(set(value)) < 8 or "://" in value:
        return False
    pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", value)
    words = sum(len(piece) for piece in pieces if len(piece) > 2 and re.search("[aeiouyAEIOUY]", piece))
    switches = sum(a.isalnum() and b.isalnum() and _class(a) != _class(b) for a, b in pairwise(value))
    has_digit = any(piece.isdigit() for piece in pieces)
    return switches >= len(value) / 5 and words < len(value) * (0.65 if has_digit else 0.4)


def _class(character: str) -> int:
    return character.isdigit() + 2 * character.isupper()


def _looks_like_password(value: str) -> bool:
    if _looks_random(value):
        return True
    if re.search(_REFERENCE, value):
        return False  # A path, an attribute, a variable, a date or the name of a tool.
    classes = sum(bool(re.search(pattern, value)) for pattern in ("[a-z]", "[A-Z]", r"\d", "[!#$%&*+?@^]"))
    return classes >= 3 and bool(re.search(r"\d", value))
