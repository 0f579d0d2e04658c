from sklearn.ensemble import ExtraTreesClassifier

import fairpromote


class MyModel(fairpromote.EstimatorPredictor):
    name = "my_model"

    def estimator(self):
        return ExtraTreesClassifier(min_samples_leaf=10)


def fairpromote_predictors():
    return [MyModel]
