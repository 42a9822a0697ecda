"""scikit-learn estimators over `solve`."""

from oddmodels.estimators.classifiers import ODDClassifier, SOCTClassifier
from oddmodels.estimators.cross_validated import ODDClassifierCV, ODDRegressorCV
from oddmodels.estimators.policy import ODDPolicy
from oddmodels.estimators.regressor import ODDRegressor
from oddmodels.estimators.tuned import TunedAlphaClassifier

__all__ = [
    "ODDClassifier",
    "ODDClassifierCV",
    "ODDPolicy",
    "ODDRegressor",
    "ODDRegressorCV",
    "SOCTClassifier",
    "TunedAlphaClassifier",
]
