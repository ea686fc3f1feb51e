"""The stability assessment: from a survey of quadrats to scored groups."""
