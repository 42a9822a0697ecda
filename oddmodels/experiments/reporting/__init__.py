"""Reporting on a run folder."""

from oddmodels.experiments.reporting.report import write_report

__all__ = ["write_report"]
