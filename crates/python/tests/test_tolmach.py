import os
import threading
from pathlib import Path

import pytest
import sacrebleu
import tolmach

STARTER = Path(__file__).parents[3] / "corpora/starter"


def lines(name):
    return (STARTER / name).read_text(encoding="utf-8").splitlines()


def test_lists_and_files_give_the_same_model(tmp_path):
    languages = {"source_language": "fr", "target_language": "en"}
    quick = {"tune": {"rounds": 0}}
    listed = tolmach.train(
        lines("train.fr"), lines("train.en"), out=tmp_path / "a", settings=quick, **languages
    )
    tolmach.train(
        STARTER / "train.fr", str(STARTER / "train.en"), out=tmp_path / "b", settings=quick
    )
    filed = tolmach.Translator(tmp_path / "b")
    output = listed.translate(lines("test.fr"))
    assert output == filed.translate(STARTER / "test.fr") and filed.languages == ("fr", "en")
    assert listed.n_best(lines("test.fr")[0], 3)[0][0] == output[0]
    for metric, peer in [("bleu", sacrebleu.corpus_bleu), ("chrf", sacrebleu.corpus_chrf)]:
        found = tolmach.score(output, STARTER / "test.en", metric=metric).score
        assert found > 20 and found == pytest.approx(peer(output, [lines("test.en")]).score)


def test_documents_and_terms(tmp_path):
    translator = tolmach.Translator("en-tr", glossary={"apple": "alma"})
    assert translator.translate("A girl eats an apple.\n") == "Bir kız bir alma yiyor.\n"
    (tmp_path / "a.md").write_text("# The *apple*\n")
    translator.translate_file(tmp_path / "a.md", tmp_path / "b.md")
    assert (tmp_path / "b.md").read_text().lower() == "# *alma*\n"
    with pytest.raises(tolmach.Error, match="left alone"):
        translator.translate_file(tmp_path / "a.md", tmp_path / "a.md")


def test_links_and_language_models(tmp_path):
    source = ["la maison", "la fleur", "une maison", "une fleur"]
    target = ["the house", "the flower", "a house", "a flower"]
    assert tolmach.align(source, target)[2] == [(0, 0), (1, 1)]
    tolmach.LanguageModel.train(target, order=2).save(tmp_path / "lm")
    model = tolmach.LanguageModel(tmp_path / "lm")
    fluent, jumbled = model.score(["the house", "house the"])
    assert fluent > jumbled and model.perplexity(["the house"]) == pytest.approx(
        10 ** (-fluent / 3)
    )


def test_errors_are_exceptions(tmp_path):
    with pytest.raises(tolmach.Error, match="not a model"):
        tolmach.Translator(tmp_path)
    with pytest.raises(tolmach.Error, match="line by line"):
        tolmach.align(["a"], ["a", "b"])
    with pytest.raises(tolmach.Error, match="unknown field"):
        tolmach.train(["a"], ["b"], out=tmp_path / "m", settings={"speed": 1})
    with pytest.raises(TypeError):
        tolmach.Translator("en-tr").translate([1])


def test_other_threads_run_during_a_call(tmp_path):
    # The call cannot end until this thread has written to the pipe.
    pipe, found = tmp_path / "pipe", []
    os.mkfifo(pipe)
    call = threading.Thread(
        target=lambda: found.extend(tolmach.Translator("en-tr").translate(pipe))
    )
    call.start()
    pipe.write_text("A cat.\n")
    call.join()
    assert found == ["Bir kedi."]
