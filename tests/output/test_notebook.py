from xml.etree import ElementTree

from real_runs import AWKWARD, health, prefectures, survey

GRADES = ["1 Weak", "2 Relatively weak", "3 Ordinary", "4 Relatively well", "5 Well"]


def table_of(html):
    return [[cell.text or "" for cell in row] for row in ElementTree.fromstring(html).iter("tr")]


def test_the_first_rows_show_as_text_with_the_runs_notices():
    run = health(prefectures(awkward=True), name="<b>")
    html = run._repr_html_()
    headings, *rows = table_of(html)
    assert headings[:4] == ["Name", "Year", "Grade", "Health index"]
    assert [row[0] for row in rows[:5]] == AWKWARD
    first = run.units.iloc[0]
    assert rows[0][1:4] == ["2000", GRADES[first["grade"] - 1], f"{first['index']:.3f}"]
    assert rows[15][2:4] == ["", ""]
    for words in ("&lt;b&gt;", "Simulated", "first 20 of 48", "First notice.", "are relative"):
        assert words in html


def test_a_survey_shows_its_groups_in_chinese():
    headings, first, *_ = table_of(survey(located=False, language="zh")._repr_html_())
    assert headings == ["编号", "组别", "等级", "稳定性评分", "最弱指标"]
    assert first[:3] == ["Q00", "natural", "1 稳定"]
