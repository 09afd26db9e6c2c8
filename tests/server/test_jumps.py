from reticent.data.catalog import Catalog


def test_the_dashboard_names_an_item_that_a_flood_has_lifted(start, magazine):
    readers = magazine[0].group_by("user").agg("item")["item"].cast(list[str]).to_list()
    catalog = Catalog([*magazine[1]["item"].cast(str), "<planted>"], None, None)
    site = start(catalog=catalog, sensitive="none", epsilon=8)
    for epoch in range(2):
        site.store(readers[3000 * epoch :][:3000])
        site.next_day()
    assert site.status["jumps"] == []
    assert "Unusual jumps" not in site.http.get("/dashboard", headers=site.token).text

    site.store(readers[6000:9000] + [["<planted>"]] * 900)
    site.next_day()
    (jump,) = site.status["jumps"]
    assert jump["item"] == "<planted>"
    model = site.model.contents
    assert model.popularity[model.numbers["<planted>"]] <= sorted(model.popularity)[-10]
    assert "<td>&lt;planted&gt;</td>" in site.http.get("/dashboard", headers=site.token).text
