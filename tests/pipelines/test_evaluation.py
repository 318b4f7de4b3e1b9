from fastclust.io.outcome import Outcome, Row
from fastclust.io.results import write_clusters
from fastclust.pipelines.evaluation import evaluate


def test_what_was_not_scored_is_counted(tmp_path):
    rows = [Row("a", 0, "ok"), Row("é", 0, "ok"), Row("zeros"), Row("bad", status="skipped")]
    write_clusters(Outcome("vectors", rows), tmp_path)
    (tmp_path / "truth.csv").write_text("id,label\na,x\né,x\nzeros,y\ngone,y", "utf-16")
    found = evaluate(tmp_path, tmp_path / "truth.csv")
    assert found.scores.f == 1
    assert found.coverage() == (
        "Scored 3 rows, without 1 skipped. The result lacks 1 of the truth's, such as 'gone'."
    )
