import numpy as np
import pandas as pd
import pytest

from reticent.data.graph import read_graph
from reticent.errors import DataError


def links(graph):
    ends = zip(graph.ids[graph.sources], graph.ids[graph.targets], strict=True)
    return dict(zip(ends, graph.weights.tolist(), strict=True))


@pytest.mark.parametrize(("name", "count"), [("filmtrust/trust.txt", 1853), ("ego-facebook/0.edges", 5038)])
def test_public_graphs_are_read_whole(public_data, name, count):
    graph = read_graph(public_data / name)
    written = {tuple(line.split()[:2]): 1 for line in (public_data / name).read_text().splitlines()}
    assert links(graph) == written
    assert len(graph.sources) == count
    assert graph.ids.is_unique().all()
    assert (graph.sources.dtype, graph.targets.dtype, graph.weights.dtype) == (np.int32, np.int32, np.float32)


@pytest.mark.parametrize(
    "text",
    [
        "ann,bo\nbo,cy\n",
        "source,target\nann,bo\nbo,cy\n",
        "Trustee;Truster\nbo;ann\n\n;\ncy;bo\n",
        "user_id,friend_id,since\nann,bo,2019\nbo,cy,2020\n",
        "node_1\tnode_2\nann\tbo\nbo\tcy\n",
        "Friends\n\nfrom,to,kind\nann,bo,work\nbo,cy,school\n",
        "# Friends\nann bo\nbo cy\n",
        "ann bo 1700000000\nbo cy 1700000001\n",
    ],
)
def test_an_edge_list_as_people_write_it(save, text):
    assert links(read_graph(save(text))) == {("ann", "bo"): 1, ("bo", "cy"): 1}


def test_direction_and_weights_are_kept_and_the_last_repeat_stands(save):
    graph = read_graph(save("007 7 0.5\n7 007 -1\n7 7 1\n007 7 0.25\n"))
    assert links(graph) == {("007", "7"): 0.25, ("7", "007"): -1}
    assert repr(graph) == "Graph(2 people, 2 links)"


def test_a_frame_of_integers_gives_ids_as_text():
    frame = pd.DataFrame({"a": [1, 2], "b": [2.0, 3.0], "w": [0.5, None]})
    assert links(read_graph(frame)) == {("1", "2"): 0.5, ("2", "3"): 1}


def test_a_broken_row_is_named_by_its_line(save):
    graph = read_graph(save("1,2,1\n2,,1\n3,1,much\n4,1,1\n"))
    assert list(links(graph)) == [("1", "2"), ("4", "1")]
    assert "line 2, line 3" in graph.notes[0]


@pytest.mark.parametrize(("text", "cause"), [("1\n2\n", "one column"), ("source,target\n", "no rows")])
def test_what_is_no_graph_is_refused(save, text, cause):
    with pytest.raises(DataError, match=cause):
        read_graph(save(text))
