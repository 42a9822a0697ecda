"""scikit-learn estimators over `solve`."""

from oddmodels.estimators.classifiers import ODDClassifier, SOCTClassifier
from oddmodels.estimators.policy import ODDPolicy
from oddmodels.estimators.regressor import ODDRegressor
from oddmodels.estimators.tuned import TunedAlphaClassifier

__all__ = ["ODDClassifier", "ODDPolicy", "ODDRegressor", "SOCTClassifier", "TunedAlphaClassifier"]
