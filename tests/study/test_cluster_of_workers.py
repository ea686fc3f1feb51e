"""A Dask cluster of two worker processes gives the numbers that threads do."""

import pandas as pd
import pytest
from made_up_rasters import patchy, write_site

import ecohealth
from ecohealth import progress

distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", **options) as started:
        yield started


def test_a_run_is_the_same_though_a_worker_is_killed_partway(tmp_path, cluster):
    years = {year: patchy((6000, 200), seed=year, smooth=0.7) for year in (2000, 2010)}
    site = write_site(tmp_path, years, side=200)
    expected, killed = ecohealth.assess(site), []

    def kill_a_worker(label, done, total):
        if (label, done) == ("Land use 2010", 2) and total > 8:
            nanny = cluster.workers[0]
            nanny.auto_restart = False
            killed.append(nanny.process.process)
            cluster.sync(nanny.process.process.kill)

    token = progress.listener.set(kill_a_worker)
    try:
        found = ecohealth.assess(site, scheduler=cluster.scheduler_address)
    finally:
        progress.listener.reset(token)
    assert [process.is_alive() for process in killed] == [False]
    pd.testing.assert_frame_equal(found.units, expected.units, check_exact=True)
    for name, table in expected.tables.items():
        pd.testing.assert_frame_equal(found.tables[name], table, check_exact=True)

    (tmp_path / "landuse_2010.tif").write_bytes((tmp_path / "ndvi_2010.tif").read_bytes())
    with pytest.raises(ecohealth.InputError, match="not a class code"):
        ecohealth.metrics(tmp_path / "landuse_2010.tif", scheduler=cluster.scheduler_address)
