from sklearn.ensemble import ExtraTreesClassifier

import fairpromote


class MyModel(fairpromote.EstimatorPredictor):
    name = "my_model"

    def estimator(self):
        return ExtraTreesClassifier(min_samples_leaf=10)


fairpromote.evaluate("policy.yaml", "staff.csv", plugins=[MyModel]).raise_for_verdict()
