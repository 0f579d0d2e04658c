from dataclasses import dataclass, replace

import fairpromote


class DropProxiesOptions(fairpromote.Options):
    above: float = 0.2


@dataclass(frozen=True)
class Narrowed:
    model: fairpromote.Model
    kept: list[str]
    notes: list[str]

    def predict(self, people):
        return self.model.predict(replace(people, features=people.features[self.kept]))


class DropProxies(fairpromote.FittingMitigation):
    """Refits without the numeric features that correlate with a group."""

    name = "drop_proxies"
    Options = DropProxiesOptions
    group_aware = False  # it reads groups while fitting, but never when deciding about a person

    def fit(self, predictor, training):
        import pandas as pd  # here, since a plugin is imported on every run

        numbers, proxies = training.features.select_dtypes("number"), set()
        for attribute in training.attributes.values():
            for code in range(len(attribute.groups.names)):
                strength = numbers.corrwith(pd.Series(attribute.groups.codes == code)).abs()
                proxies.update(strength.index[strength > self.options.above])
        kept = [name for name in training.features if name not in proxies]
        if not kept:
            raise fairpromote.InputError("drop_proxies: every feature is a proxy. Raise `above`.")
        model = predictor.fit(replace(training, features=training.features[kept]))
        return Narrowed(model, kept, [f"Left out {name}." for name in sorted(proxies)])
