"""The kills' campaign, but each kill is a power cut that loses writes which were not synced."""

import random

from answers import Answers
from command import run_campaign
from disk import PoweredDaemon
from kills import kill_under_load


def campaign(folder, start, cuts, clients, seed):
    chance = random.Random(seed)

    class Unlucky(PoweredDaemon):
        def kill(self):
            super().kill()
            survival = chance.choice([0, 0.1, 0.5, 0.9])
            self.lose_unsynced(lambda: chance.random() < survival)

    daemon = Unlucky(folder / "daemon", threads=2)
    answers = Answers(folder / "answers")
    try:
        kill_under_load(daemon.start(), answers, cuts, clients, seed)
    finally:
        daemon.stop()


if __name__ == "__main__":
    run_campaign(campaign, cuts=200, clients=6, seed=0)
