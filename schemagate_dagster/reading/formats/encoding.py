"""Which encoding a text file is in. The whole file is looked at, since the first odd byte may be on its last line."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from schemagate_dagster.domain.errors import Unreadable

_CHUNK = 2**22
_EVIDENCE = 2**15
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_WESTERN = ("äöüßé", "àâçéèêëîïôùûüœ", "áéíóúñüºª¿¡", "áâãàçéêíóôõúºª", "àèéìòù", "åäöé", "æøåé", "áéíóúæöð", "ý", "þ")
_CENTRAL = ("ąćęłńóśźż", "áčďéěíňóřšťúůýž", "áäčďéíĺľňóôŕšťúýž", "áéíóöőúüű", "ăâîşţ", "čćđšž")
# In order of preference: a later one must explain the file better to be chosen.
_ALPHABETS = {
    "cp1252": _WESTERN,
    "iso8859-15": _WESTERN,
    "cp1250": _CENTRAL,
    "iso8859-2": _CENTRAL,
    "cp1254": ("çğıöşüâİ",),
    "cp1257": ("ąčęėįšųūž", "āčēģīķļņšūž"),
    "cp850": _WESTERN,
    "mac-roman": _WESTERN,
}
_SIGNS = "£€¥§°±²³µ·«»½¼¾©®™“”„‘•…×"
_JOINERS = "’–—\xa0´"
UNDECODED = re.compile("[\udc80-\udcff]")


def detect(file: Path) -> str:
    with file.open("rb") as stream:
        start = stream.read(4096)
    if wide := wide_encoding(start):
        return wide
    if _is_utf8(file):
        return "utf-8"
    evidence = _words_beyond_ascii(file)
    text = evidence.decode("utf-8", "surrogateescape")
    broken = len(UNDECODED.findall(text))
    sound = len(re.findall("[^\0-\x7f]", text)) - broken
    return "utf-8" if sound >= broken or start.startswith(codecs.BOM_UTF8) else _code_page(evidence)


def wide_encoding(start: bytes) -> str | None:
    """UTF-16 or UTF-32, by the mark or by the zero bytes in every other place."""
    for mark, name in _MARKS:
        if start.startswith(mark):
            return name
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 8 and min(even, odd) < max(even, odd) / 10:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def as_utf8(file: Path, encoding: str, size: int = _CHUNK) -> Iterator[bytes]:
    """The file in pieces, without its mark. Bytes that do not decode stay invalid, so that their rows can be named."""
    try:
        "".encode(encoding)
        name = codecs.lookup(encoding).name
    except LookupError:
        raise Unreadable(f"'{encoding}' is not a known encoding. Try utf-8, utf-16 or cp1252.") from None
    codecs.register_error("schemagate", _keep_invalid)
    decoder = codecs.getincrementaldecoder(name)("schemagate")
    for at, chunk in enumerate(_chunks(file, size)):
        if name not in ("utf-8", "utf-8-sig"):
            chunk = decoder.decode(chunk).encode("utf-8", "surrogateescape")
        yield chunk if at else chunk.removeprefix(codecs.BOM_UTF8)
    yield decoder.decode(b"", final=True).encode("utf-8", "surrogateescape")


def without_controls(block: bytes) -> bytes:
    """Windows text that was converted as Latin-1 has control characters where its dashes, quotes and euros were."""
    return re.sub(
        rb"\xc2[\x80-\x9f]", lambda found: found[0][1:].decode("cp1252", "ignore").encode() or found[0], block
    )


def printable(text: str) -> str:
    """With undecoded bytes shown as the replacement character."""
    return UNDECODED.sub("\ufffd", text)


def _keep_invalid(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return "\udcff", error.end


def _chunks(file: Path, size: int = _CHUNK) -> Iterator[bytes]:
    with file.open("rb") as stream:
        while chunk := stream.read(size):
            yield chunk


def _is_utf8(file: Path) -> bool:
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        for chunk in _chunks(file):
            decoder.decode(chunk)
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        return False
    return True


def _words_beyond_ascii(file: Path) -> bytes:
    found = bytearray()
    for chunk in _chunks(file):
        if not chunk.isascii():
            end = 0
            # No character of two bytes is cut, and its second byte may be any from `@` on.
            for match in re.finditer(rb"(?:[\x80-\xff]+[ 0-9@-~]{0,20}){1,200}", chunk):
                found += chunk[max(match.start() - 2, end) : match.end()] + b"\n"
                end = match.end()
                if len(found) > _EVIDENCE:
                    return bytes(found)
    return bytes(found)


def _code_page(evidence: bytes) -> str:
    if _is_japanese(evidence):
        return "cp932"
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", evidence)]
    if sum(run for run in runs if run >= 4) > max(sum(runs) / 2, 7):
        # Whole words outside ASCII: not a Latin script.
        from charset_normalizer import from_bytes

        scripts = ["cp1251", "koi8_r", "cp866", "cp1253", "cp1255", "cp1256", "cp932", "gb18030", "big5", "cp949"]
        best = from_bytes(evidence, cp_isolation=scripts).best()
        return best.encoding if best else scripts[0]
    places = Counter(re.findall(rb"(?s)(?=(.[\x80-\xff].))", b" " + evidence))
    # ISO 8859-15 has the euro where cp1252 has `¤`, which nobody writes, and nothing where it has its dashes.
    has_euro = b"\xa4" in evidence and not re.search(rb"[\x80-\x9f]", evidence)
    names = [name for name in _ALPHABETS if name != ("cp1252" if has_euro else "iso8859-15")]
    return max(names, key=lambda name: _explained(places, name) * (1.08 if name == names[0] else 1))


def _is_japanese(evidence: bytes) -> bool:
    """Shift JIS pairs high bytes with Latin letters, so by its bytes alone it passes for accented words."""
    try:
        text = evidence.decode("cp932")
    except UnicodeDecodeError:
        return False
    if not re.search(rb"[^\0-\x7f\x91-\x97]", evidence):  # only the quotes and dashes of cp1252
        return False
    wide = re.findall("[^\0-\x7f｡-ﾟ]", text)
    if not wide:  # Half-width kana, as banks write them, show by voicing marks that all stand where they can.
        return (
            bool(re.search("[ｱ-ｿ]", text))
            and len(re.findall("[ｳｶ-ﾄ]ﾞ|[ﾊ-ﾎ][ﾞﾟ]", text)) == len(re.findall("[ﾞﾟ]", text)) > 0
        )
    words = re.findall("(?<![a-z])[\u3000-\u9fff！-～]+(?![a-z])", text)
    everyday = sum(char.encode("cp932") < b"\x99" for word in words for char in word)  # kana, and kanji of level 1
    return everyday >= 0.75 * len(wide) and any(len(word) > 1 for word in words)


def _explained(places: Counter[bytes], encoding: str) -> float:
    """How many of the odd bytes are a sign, or a letter of one language, where such a thing would stand."""
    letters: Counter[str] = Counter()
    signs = 0.0
    for place, count in places.items():
        before, char, after = list(place.decode(encoding, "replace"))
        in_word = before.isalpha() and after.isalpha()
        if char in _JOINERS or (char in _SIGNS and not in_word):
            signs += count * (0.6 if char in _SIGNS[3:] and (before.isalpha() or after.isalpha()) else 1)
        elif char.isalpha() and not (char.isupper() and before.islower()):
            alone = not (before.isalpha() or after.isalpha())
            letters[char if char == "İ" else char.lower()] += count * (1 if alone else 2)
    known = [letters[char] for char in set("".join(_ALPHABETS[encoding]))]
    one_language = max(sum(letters[char] for char in alphabet) for alphabet in _ALPHABETS[encoding])
    # Names from several languages meet in one file, so the other letters count for something too.
    return signs + (one_language + 0.7 * (sum(known) - one_language)) / 2
