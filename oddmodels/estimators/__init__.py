"""scikit-learn classifiers over `solve`."""

from oddmodels.estimators.classifiers import ODDClassifier, SOCTClassifier
from oddmodels.estimators.tuned import TunedAlphaClassifier

__all__ = ["ODDClassifier", "SOCTClassifier", "TunedAlphaClassifier"]
