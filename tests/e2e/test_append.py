"""A dataset that extends another."""

import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import ROOT, Daemon, chunk, eventually, request_head, to_csv

NAMES = ["x", "shop", "code", "y"]
MODEL = {"family": "logistic", "formula": "y ~ x + shop + factor(code)"}


def rows(count: int) -> list[list]:
    """Late rows bring a level that sorts first, and a second text for the number 7."""
    source = random.Random(0)
    return [[f"{source.gauss(0, 1):.3f}" if i % 997 else "",
             source.choice("amz" if 2 * i > count else "mz"),
             source.choice(["7", "8", "007"] if 2 * i > count else ["7", "8"]),
             source.randrange(2)] for i in range(count)]


def in_pieces(daemon: Daemon, table: list[list], ends: list[int]) -> list[dict]:
    """Every other piece has its columns in reverse."""
    datasets: list[dict] = []
    for first, end in zip([0, *ends], ends):
        step = -1 if len(datasets) % 2 else 1
        body = to_csv(NAMES[::step], (row[::step] for row in table[first:end]))
        base = {"extends": datasets[-1]["id"]} if datasets else {}
        datasets.append(daemon.post_dataset(body, **base).json(201))
    return datasets


def coreset(daemon: Daemon, dataset: dict) -> tuple:
    result = daemon.run("coreset", dataset=dataset["id"], model=MODEL)
    return result["indices"], result["weights"], daemon.file(result, "coreset.csv")


def delete(daemon: Daemon, dataset: dict) -> None:
    assert daemon.request("DELETE", f"/v1/datasets/{dataset['id']}").status == 204


def test_pieces_give_the_results_of_one_upload(shared_daemon: Daemon) -> None:
    table = rows(90000)
    last = in_pieces(shared_daemon, table, [1, 700, 40001, 40002, 49152, 90000])[-1]
    whole, = in_pieces(shared_daemon, table, [90000])
    assert (last["rows"], last["columns"]) == (90000, whole["columns"])
    assert coreset(shared_daemon, last) == coreset(shared_daemon, whole)


def test_any_may_be_deleted_and_the_last_frees_the_disk(daemon: Daemon) -> None:
    first, second, third = in_pieces(daemon, rows(900), [300, 600, 900])
    branch = daemon.post_dataset(to_csv(NAMES, rows(50)), extends=first["id"]).json(201)
    before = [coreset(daemon, dataset) for dataset in (third, branch)]
    delete(daemon, first)
    delete(daemon, second)
    daemon.restart()
    daemon.post_dataset("x\n1\n", extends=first["id"]).problem(404)
    assert [coreset(daemon, dataset) for dataset in (third, branch)] == before
    delete(daemon, third)
    assert sorted(daemon.folders("datasets")) == sorted([first["id"], branch["id"]])
    assert coreset(daemon, branch) == before[1]
    delete(daemon, branch)
    assert not daemon.folders("datasets")


def test_an_append_reads_and_stores_no_more_after_many(daemon: Daemon) -> None:
    def read_and_stored() -> tuple[int, int]:
        read = int(Path(f"/proc/{daemon.process.pid}/io").read_text().split()[1])
        return read, sum(path.stat().st_size for path in daemon.data_dir.glob("datasets/*/*"))

    def cost_of_one() -> list[int]:
        before = read_and_stored()
        chain.append(daemon.upload(body, extends=chain[-1]))
        return [after - earlier for earlier, after in zip(before, read_and_stored())]

    body = to_csv(NAMES, rows(100))
    chain = [daemon.upload(body)]
    early = [cost_of_one() for _ in range(5)][-1]
    for _ in range(150):
        chain.append(daemon.upload(body, extends=chain[-1]))
    late = min(cost_of_one() for _ in range(3))  # the catalogue's log is folded in now and then
    assert late[0] < 1.5 * early[0] and late[1] < 1.1 * early[1]


def test_a_kill_during_an_append_loses_nothing(daemon: Daemon) -> None:
    base, = in_pieces(daemon, rows(300), [300])
    before = coreset(daemon, base)
    headers = {"Content-Type": "text/csv", "Transfer-Encoding": "chunked"}
    with daemon.connect() as connection:
        connection.sendall(request_head("POST", f"/v1/datasets?extends={base['id']}", headers)
                           + chunk(to_csv(NAMES, rows(9)).encode()))
        eventually(lambda: list(daemon.data_dir.glob("datasets/*/.heir-*")))
        daemon.kill()
    daemon.start()
    assert list(daemon.folders("datasets")) == [base["id"]] and coreset(daemon, base) == before
    delete(daemon, base)
    assert not daemon.folders("datasets")


def test_appends_race_a_deletion(daemon: Daemon) -> None:
    base, = in_pieces(daemon, rows(300), [300])
    with ThreadPoolExecutor(8) as pool:
        sent = [pool.submit(daemon.post_dataset, to_csv(NAMES, rows(50)), extends=base["id"])
                for _ in range(16)]
        sent[0].result()
        delete(daemon, base)
    replies = [future.result() for future in sent]
    assert {reply.status for reply in replies} <= {201, 404}
    stored = [reply.json() for reply in replies if reply.status == 201]
    assert all(coreset(daemon, dataset) == coreset(daemon, stored[0]) for dataset in stored)


@pytest.mark.parametrize(("piece", "column", "words"), [
    ("x\n1\n", "g", "lacks the column"), ("x,G\n1,a\n", "g", "nearest is 'G'"),
    ("x,g,z\n1,a,2\n", "z", "extra column"), ("x,g\n1,a\nfew,a\n", "x", "'few' on line 3"),
    ("x,g\n1,5\n1,6\n1,7\n1,8\n", "g", "would change its type")])
def test_other_columns_are_named(shared_daemon: Daemon, piece: str, column: str,
                                 words: str) -> None:
    base = shared_daemon.upload("x,g\n1,a\n2,b\n3,b\n")
    reply = shared_daemon.post_dataset(piece, extends=base)
    assert reply.problem(422, None, words)["column"] == column


def test_a_piece_is_read_as_its_base_was(shared_daemon: Daemon) -> None:
    base = shared_daemon.upload("x;land;late;code\n1,5;NA;;A1\n-999;DE;;B2\n", na="-999", keep="NA")
    dataset = shared_daemon.post_dataset("x;land;late;code\n2,125;NA;a;07\n-999;NA;b;\n",
                                         extends=base).json(201)
    x, *texts = dataset["columns"]
    assert (x["missing"], x["range"]["max"], dataset["extends"]) == (2, 2.125, base)
    assert [c["levels"] for c in texts] == [["DE", "NA"], ["a", "b"], ["07", "A1", "B2"]]
    assert "'code' held only text" in dataset["warnings"][0]


def test_a_dataset_of_the_first_format_can_be_extended(tmp_path) -> None:
    daemon = Daemon(tmp_path)
    shutil.unpack_archive(ROOT / "tests" / "e2e" / "stores" / "1.tar.gz", daemon.data_dir)
    daemon.start()
    try:
        [old] = daemon.get("/v1/datasets")["items"]
        new = daemon.post_dataset("id,age,income,town,visits\n" + "7,50,30,Aba,40\n" * 20,
                                  extends=old["id"]).json(201)
        result = daemon.run("coreset", dataset=new["id"], algorithm="uniform", size=139,
                            model={"family": "poisson", "formula": "visits ~ income + town"})
        kept = daemon.table(result, "coreset.csv")
    finally:
        daemon.stop()
    assert new["columns"][3]["levels"] == ["Aba", "Bern", "Cork", "Åre"] and result["rows"] == 139
    assert {row["id"] for row in kept if row["town"] == "Aba"} == {"7"}
    assert all(row["id"] == f"{int(row['.row']):05}" for row in kept if row["town"] != "Aba")


def test_the_client_appends(shared_daemon: Daemon, tmp_path) -> None:
    base = shared_daemon.upload("x,g\n1,a\n")
    (tmp_path / "more.csv").write_text("g,x\nNA,2\n")
    done = shared_daemon.client("upload", tmp_path / "more.csv", "--extends", base, "--keep", "NA")
    assert done.returncode == 0, done.stderr
    newest = shared_daemon.get("/v1/datasets", limit=1)["items"][0]
    assert (newest["rows"], newest["columns"][1]["levels"]) == (2, ["NA", "a"])


def test_the_client_goes_on_from_the_last_piece_that_was_stored(daemon: Daemon, tmp_path) -> None:
    table = rows(2000)
    paths = [tmp_path / f"part-{i:02}.csv" for i in range(40)]
    for i, path in enumerate(paths):
        path.write_text(to_csv(NAMES, table[50 * i:50 * i + 50]))
    paths[1].write_text("A title\n" + paths[1].read_text())
    whole = paths[36].read_text()
    paths[36].write_text(whole[:whole.rindex(",")])

    broken = daemon.client("upload", *paths, "--name", "shops", "--quiet")
    [kept] = daemon.get("/v1/datasets")["items"]
    assert (kept["name"], kept["rows"]) == ("unfinished, up to part-35.csv", 1800)
    assert broken.returncode == 2 and not broken.stdout
    warning, failure = broken.stderr.split("bcore-client: ")
    assert "part-01.csv" in warning and "title" in warning
    assert "part-36.csv" in failure and f"--extends {kept['id']}" in failure

    paths[36].write_text(whole)
    done = daemon.client("upload", *paths[36:], "--name", "shops", "--extends", kept["id"])
    assert done.returncode == 0, done.stderr
    [made, _] = daemon.get("/v1/datasets")["items"]
    assert (made["id"], made["name"]) == (done.stdout.split()[0], "shops")
    at_once = daemon.upload(to_csv(NAMES, table))
    first, second = (daemon.run("coreset", dataset=dataset, model=MODEL)["weights"]
                     for dataset in (made["id"], at_once))
    assert first == second
