import random
from concurrent.futures import ThreadPoolExecutor

import reticent
from harness import CATALOG, POLITICS, SENSITIVE, SPORT, TRAVEL, wait_for


def test_hundreds_share_and_one_who_never_did_gets_the_benefit(serve, tmp_path):
    rows = [f"{item},{category}\n" for item, (category,) in zip(CATALOG.ids, CATALOG.categories, strict=True)]
    (tmp_path / "items.csv").write_text("item,section\n" + "".join(rows))
    options = ["--catalog", "items.csv", "--sensitive", SENSITIVE, "--min-readers", 100]
    server, tastes = serve(*options), (SPORT[:6], TRAVEL[:6])

    def reader(number):
        device = reticent.Device(tmp_path / str(number), server=server.url)
        for item in [*random.Random(number).sample(tastes[number % 2], 4), POLITICS[0]]:
            device.record(item, seconds=40)
        device.sync()
        device.consent(True)
        return device.share()

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(reader, range(600)))
    server.kill()
    server = serve(*options, "--epoch", "1s")  # now the epoch is old enough to close
    wait_for(lambda: server.model.contents.epochs)

    assert (server.model.epsilon, server.model.delta) == (1, 1e-6)
    for taste in tastes:
        bystander = reticent.Device(tmp_path / taste[0], server=server.url)
        bystander.record(taste[0])
        bystander.record(taste[1])
        assert bystander.sync()
        assert {entry.item for entry in bystander.recommend(n=4)} == set(taste[2:])
        assert POLITICS[0] not in [entry.item for entry in bystander.recommend(n=10)]
        assert bystander.budget.contributions == 0
