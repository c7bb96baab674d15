"""What must hold after a case has met a fault."""

import json
import re

from harness import eventually

TIMES = re.compile(rb'"timings": ?\{[^}]*\}|[-+.e\d]+ seconds')


class Trial:
    def __init__(self, daemon, case):
        self.daemon, self.case = daemon, case
        case.prepare(daemon)
        self.kept = daemon.folders(case.kind)
        made = case.attempt(daemon)
        assert isinstance(made, str), made
        self.expected = self.contents(made)
        self.clean_up()

    def contents(self, made):
        """The document and the files, without the id and the times."""
        files = (self.daemon.data_dir / self.case.kind).glob(f"{made}/*")
        parts = {"document": json.dumps(self.case.document(self.daemon, made)).encode(),
                 **{path.name: path.read_bytes() for path in files}}
        return {name: TIMES.sub(b"", part.replace(made.encode(), b""))
                for name, part in parts.items()}

    def listed(self):
        items = self.daemon.get(f"/v1/{self.case.kind}")["items"]
        return [item["id"] for item in items if item["id"] not in self.kept]

    def check(self, outcome, code):
        """It either made just what it makes with no fault, or names the fault and left nothing."""
        if isinstance(outcome, str):
            contents = self.contents(outcome)
            assert contents.keys() == self.expected.keys()
            for name in contents:
                assert contents[name] == self.expected[name], name
        else:
            assert outcome["code"] == code and outcome["detail"], outcome
            for made in self.listed():
                assert self.case.kind == "jobs" and self.daemon.job(made)["error"] == outcome
            self.check_no_files()

    def check_unanswered(self):
        """The connection broke, so the request may have been carried out, but only in full."""
        for made in self.listed():
            error = self.case.kind == "jobs" and self.daemon.wait(made)["error"]
            self.check(error or made, "out_of_memory")

    def check_no_files(self):
        eventually(lambda: self.daemon.folders(self.case.kind) == self.kept, "files to be removed")

    def clean_up(self):
        for made in self.listed():
            assert self.daemon.request("DELETE", f"/v1/{self.case.kind}/{made}").status == 204
        self.check_no_files()
