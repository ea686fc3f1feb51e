"""Which of a run's changes are shown."""

import pandas as pd

from ecohealth.health.grading.change import Change, Period
from ecohealth.health.grading.tables import year_to_year
from ecohealth.output.handover import Handover, graded_years


def whole_period(handover: Handover) -> Period | None:
    """From the first year with grades to the last, if any unit can be compared over it."""
    years = graded_years(handover)
    period = (years[0], years[-1]) if years else None
    return period if period in handover.changes else None


def shown_changes(handover: Handover) -> dict[Period, Change]:
    """From each year to the next, and then over the whole period."""
    shown = dict(year_to_year(handover.units, handover.changes))
    if period := whole_period(handover):
        shown[period] = handover.changes[period]
    return shown


def whole_change(handover: Handover) -> pd.DataFrame | None:
    """`index_change` and each `share_<class>_change` over the whole period, by id."""
    if (period := whole_period(handover)) is None:
        return None
    change = handover.changes[period]
    return change.units.assign(index_change=change.index_change)
