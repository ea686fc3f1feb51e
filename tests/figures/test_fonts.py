import re
import warnings
from pathlib import Path

import geopandas as gpd
import matplotlib
import pytest
from drawn_figures import blank_axes, render
from made_up_rasters import edit, patchy, write_site
from matplotlib import font_manager
from real_runs import grid, health

import ecohealth
from ecohealth.errors import InputError
from ecohealth.output.figures.fonts import require_fonts


@pytest.fixture
def stale_font_list(monkeypatch):
    """matplotlib's list as it would be if made before any font was installed."""
    manager = font_manager.fontManager
    own = [
        font
        for font in manager.ttflist
        if Path(font.fname).is_relative_to(matplotlib.get_data_path())
    ]
    monkeypatch.setattr(manager, "ttflist", own)


@pytest.fixture
def no_system_fonts(stale_font_list, monkeypatch):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)


def test_without_a_chinese_font_the_error_says_what_to_install(no_system_fonts):
    with pytest.raises(InputError, match=r"昆明.*Windows.*macOS.*Linux.*fonts-noto-cjk"):
        require_fonts(["Dali", "昆明"])


@pytest.mark.filterwarnings("error::UserWarning")  # As for a missing glyph.
@pytest.mark.parametrize("language", ["en", "zh"])
def test_without_a_chinese_font_a_map_lacks_only_those_labels(
    no_system_fonts, tmp_path, caplog, language
):
    layer = grid(2).assign(name=["昆明", "第1区", "Dali", "Lijiang"], grade=1, year="2020年")
    path = tmp_path / "map.svg"
    ecohealth.write_map(layer, "grade", path, labels="name", kind="health", language=language)
    texts = re.findall(r">([^<]+)</text>", path.read_text("utf-8"))
    assert {"Dali", "Lijiang"} <= set(texts) and any("Weak" in text for text in texts)
    assert not re.search("[\u3400-\u9fff]", "".join(texts))
    assert texts.count("…") == 1  # The year.
    assert caplog.messages and all("fonts-noto-cjk" in message for message in caplog.messages)


@pytest.mark.filterwarnings("error::UserWarning")
def test_without_a_chinese_font_a_chinese_run_writes_everything(no_system_fonts, tmp_path, caplog):
    site = write_site(tmp_path, {2000: patchy((60, 90))})
    units = gpd.read_file(tmp_path / "units.gpkg")
    units.assign(label=[f"县{n}" for n in range(6)]).to_file(tmp_path / "units.gpkg")
    edit(site, 'id = "code"', 'id = "code"\nname = "label"')
    site.write_text('language = "zh"\nname = "云南"\n' + site.read_text("utf-8"), "utf-8")
    edit(site, "map_formats = []", 'map_formats = ["svg"]')
    assert ecohealth.check(site) == [] and "fonts-noto-cjk" in caplog.text
    caplog.clear()
    ecohealth.assess(site, output=tmp_path / "out")
    assert "fonts-noto-cjk" in caplog.text
    assert "县0" in (tmp_path / "out/results.csv").read_text("utf-8")
    assert "Ecosystem health grades" in (tmp_path / "out/maps/grade.svg").read_text("utf-8")


def test_english_needs_no_system_font(no_system_fonts, tmp_path):
    layer = grid(2).assign(
        name=["Pu'er", "Côte-d'Or", "Łódź", "a\tb\u200b"], fn1=[0.1, 0.2, 0.3, 1]
    )
    with warnings.catch_warnings(action="error", category=UserWarning):
        ecohealth.write_map(layer, "fn1", tmp_path / "map.pdf", labels="name")
    assert b"DejaVuSans" in (tmp_path / "map.pdf").read_bytes()


def test_a_font_installed_after_matplotlib_made_its_list_is_found(
    chinese_font, stale_font_list, tmp_path
):
    layer = grid(2).assign(grade=1)
    with warnings.catch_warnings(action="error", category=UserWarning):  # As for a missing glyph.
        ecohealth.write_map(layer, "grade", tmp_path / "map.pdf", kind="health", language="zh")
    assert (tmp_path / "map.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("has_shapes", [True, False])
def test_chinese_shows_on_the_users_own_axes(has_shapes, chinese_font):
    units = grid(2).assign(name=["昆明", "大理", "丽江", r"$\x$"])
    result = health(units if has_shapes else units.drop(columns="geometry"), language="zh")
    ax = result.plot(ax=blank_axes())
    with warnings.catch_warnings(action="error", category=UserWarning):
        render(ax.figure)
    assert ax.get_title("left") == "生态系统健康等级 · 2020"
