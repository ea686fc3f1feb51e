"""The ideas that all assessments share: indicator, system, period, column, table and result."""
