import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest

import fairpromote
from fairpromote.errors import InputError
from fairpromote.plugins.predictors.fellow.encoder import TitleEncoder
from fairpromote.plugins.predictors.fellow.titles import FieldClassifier
from tests.plugins.predictors.fellow.academy import AS_OF, TOPICS, academy, studied

torch, transformers = map(pytest.importorskip, ("torch", "transformers"))
WORLD = academy(120)
ROWS = WORLD.careers.loc[WORLD.careers.index.repeat(WORLD.careers["papers"])].reset_index(drop=True)
_RANDOM = np.random.default_rng(0)
PAPERS = ROWS[["author_id", "year", "field"]].assign(
    paper_id=ROWS.index, title=[" ".join(_RANDOM.choice(TOPICS[field], 3)) for field in ROWS["field"]]
)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoder")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *TOPICS["theory"], *TOPICS["systems"]]
    transformers.BertTokenizer(vocab={word: at for at, word in enumerate(words)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(words), **sizes)).save_pretrained(folder)
    return folder


def train(cli, folder, encoder, papers=PAPERS, *more):
    papers.to_csv(folder / "papers.csv", index=False)
    return cli("fields", folder / "papers.csv", "--encoder", encoder, "--out", folder / "fields.json", *more)


def by_title(folder):
    files = {"papers": "papers.csv", "authorships": "papers.csv", "field_classifier": "fields.json"}
    options = {"model": "logistic"} | {key: str(folder / name) for key, name in files.items()}
    return WORLD.changed(careers=WORLD.careers.drop(columns="field")).policy(folder, options)


def candidates(policy):
    study = studied(policy)[1]
    return study.of_judged(study.features)


def test_titles_recover_the_fields_and_later_ones_are_not_read(cli, tmp_path, encoder):
    assert train(cli, tmp_path, encoder, PAPERS, "--as-of", AS_OF).code == 0
    stated, told = candidates(WORLD.policy(tmp_path, {"model": "logistic"})), candidates(by_title(tmp_path))
    np.testing.assert_allclose(told["share_in_theory"], stated["share_in_theory"], atol=0.25)
    rewritten = PAPERS.assign(title=PAPERS["title"].where(PAPERS["year"] <= AS_OF, "disk proof"))
    train(cli, tmp_path, encoder, rewritten[::-1], "--as-of", AS_OF)
    pd.testing.assert_frame_equal(candidates(by_title(tmp_path)), told, check_exact=True)


def test_a_titles_vector_is_the_same_beside_a_longer_one(encoder):
    alone, padded = (
        TitleEncoder(str(encoder)).encode(pd.Series(titles))
        for titles in (["proof"], ["disk " * 200, "proof"])
    )
    np.testing.assert_allclose(alone[0], padded[1], atol=1e-6)


def test_a_pretrained_encoder_knows_words_that_the_labels_lack(cli, tmp_path):
    words = {
        "language": ["parsing", "translation", "grammar", "sentences", "dialogue"],
        "vision": ["images", "cameras", "pixels", "video", "object detection"],
        "security": ["malware", "passwords", "attacks", "firewalls", "intrusion"],
    }
    titles = pd.DataFrame(
        [(f"A study of {word}", field) for field in words for word in words[field]],
        columns=["title", "field"],
    )
    titles.to_csv(tmp_path / "titles.csv", index=False)
    ran = cli("fields", tmp_path / "titles.csv", "--out", tmp_path / "fields.json")
    assert (ran.code, ran.err) == (0, "")
    classifier = FieldClassifier.read(tmp_path / "fields.json")
    assert re.fullmatch("[0-9a-f]{40}", classifier.revision)
    unseen = pd.Series(["Verbs and nouns in Finnish", "Sharper photographs", "Stopping hackers"])
    assert np.take(classifier.fields, classifier.scores(unseen).argmax(axis=1)).tolist() == list(words)


@pytest.mark.parametrize(
    ("papers", "message"),
    [
        (PAPERS.assign(field="one"), "are in 1 fields"),
        (PAPERS.assign(field=["rare", *PAPERS["field"][1:]]), "too few titles for 'rare'"),
        (PAPERS.drop(columns="title"), "no column 'title'"),
    ],
)
def test_bad_labels(cli, tmp_path, encoder, papers, message):
    ran = train(cli, tmp_path, encoder, papers)
    assert ran.code == 2
    assert message in ran.err
    assert not (tmp_path / "fields.json").exists()


def test_pickled_weights_are_refused(cli, tmp_path, encoder):
    transformers.BertModel.from_pretrained(encoder).config.save_pretrained(tmp_path)
    torch.save({}, tmp_path / "pytorch_model.bin")
    ran = train(cli, tmp_path, tmp_path)
    assert ran.code == 2
    assert "safetensors" in ran.err


def test_an_encoder_that_changed_since_training_is_refused(cli, tmp_path, encoder):
    copy = shutil.copytree(encoder, tmp_path / "encoder")
    train(cli, tmp_path, copy)
    torch.manual_seed(1)
    transformers.BertModel(transformers.BertConfig.from_pretrained(copy)).save_pretrained(copy)
    with pytest.raises(InputError, match="not the encoder that the field classifier was trained on"):
        candidates(by_title(tmp_path))


def test_the_recorded_revision_is_the_one_asked_for(monkeypatch):
    asked = []

    def cached_file(name, file, revision):
        asked.append((name, revision))
        raise OSError("no such commit")

    monkeypatch.setattr(transformers.utils, "cached_file", cached_file)
    layer = {"fields": ["a", "b"], "weights": [[0], [1]], "intercepts": [0, 0]}
    with pytest.raises(InputError, match="no such commit"):
        FieldClassifier(encoder="some/model", revision="abc", **layer).scores(pd.Series(["title"]))
    assert asked == [("some/model", "abc")]


def test_a_classifier_stored_without_a_revision_gives_the_same_fields(cli, tmp_path, encoder):
    train(cli, tmp_path, encoder)
    expected, path = candidates(by_title(tmp_path)), tmp_path / "fields.json"
    stored = json.loads(path.read_text())
    path.write_text(
        json.dumps({key: stored[key] for key in ("version", "encoder", "fields", "weights", "intercepts")})
    )
    pd.testing.assert_frame_equal(candidates(by_title(tmp_path)), expected)


def test_a_file_that_is_no_classifier(tmp_path):
    (tmp_path / "fields.json").write_text(
        '{"encoder": "x", "fields": ["a"], "weights": [], "intercepts": []}'
    )
    with pytest.raises(InputError, match="not a field classifier"):
        fairpromote.evaluate(by_title(tmp_path))


def test_acl_venues_can_be_told_from_titles(cli, tmp_path, validation_data):
    papers = pd.read_csv(validation_data / "acl" / "papers.csv")
    venues = ["LREC", "EMNLP", "Workshop On Speech And Natural Language"]
    papers[papers["venue"].isin(venues)].groupby("venue").head(60).to_csv(tmp_path / "acl.csv", index=False)
    ran = cli("fields", tmp_path / "acl.csv", "--field", "venue", "--out", tmp_path / "fields.json")
    accuracy, guess = map(float, re.findall(r"0\.\d{3}", ran.out.splitlines()[-1]))
    assert accuracy > guess + 0.2
