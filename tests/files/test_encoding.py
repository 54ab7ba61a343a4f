"""Files in Unicode and in legacy code pages, with the detector and without it."""

import pytest
from files.saving import needs_detector, read, text

from gmm_core.files import UnknownEncoding
from gmm_core.files.reading import encoding as encoding_module

# Keyed by a label that both Python and browsers know.
NAMES = {
    "windows-1252": ["Größe der Fische", "Länge für Männer"],
    "windows-1250": ["Výška žáků ve třídě", "Hmotnost děvčat"],
    "windows-1251": ["Рост учеников", "Масса тела"],
    "windows-1253": ["Ύψος των μαθητών", "Βάρος σώματος"],
    "windows-1254": ["Öğrenci ağırlığı", "Yaş dağılımı"],
    "windows-1255": ["גובה הילדים בכיתה", "משקל הגוף"],
    "windows-1256": ["طول الطلاب", "وزن الجسم"],
    "tis-620": ["ความสูงของนักเรียน", "น้ำหนัก"],
    "koi8-r": ["Рост учеников", "Масса тела"],
    "ibm866": ["Рост учеников", "Масса тела"],
    "gbk": ["学生的身高", "学生的体重"],
    "big5": ["學生的身高", "學生的體重"],
    "shift_jis": ["生徒の身長", "生徒の体重"],
    "euc-jp": ["生徒の身長", "生徒の体重"],
    "euc-kr": ["학생들의 키", "학생들의 몸무게"],
}


def encode_table(names, encoding):
    return text([names, [1.5, 20.5], [2.5, 31.5], [4.5, 27.5]]).encode(encoding)


@pytest.fixture
def no_detector(monkeypatch):
    monkeypatch.setattr(encoding_module, "HAS_DETECTOR", False)


@needs_detector
@pytest.mark.parametrize(("encoding", "names"), NAMES.items(), ids=NAMES)
def test_a_code_page_is_detected(encoding, names):
    assert list(read(encode_table(names, encoding))) == names


@pytest.mark.parametrize(("encoding", "names"), NAMES.items(), ids=NAMES)
def test_without_the_detector_a_code_page_is_asked_for(encoding, names, no_detector):
    content = b"# title\n" + encode_table(names, encoding)
    with pytest.raises(UnknownEncoding, match="Line 2 of this file is not Unicode"):
        read(content)
    assert list(read(content, encoding=encoding)) == names


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_is_read_with_the_detector_or_without(encoding, request):
    content = encode_table(["身高", "体重"], encoding)
    assert list(read(content)) == ["身高", "体重"]
    request.getfixturevalue("no_detector")
    assert list(read(content)) == ["身高", "体重"]
