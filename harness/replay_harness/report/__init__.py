"""report.html: one file that needs no network. Its bytes are part of a run's format."""

from replay_harness.report.details import trial_details
from replay_harness.report.page import render_report

__all__ = ["render_report", "trial_details"]
