import pandas as pd
import pytest

from reticent.errors import DataError, OutputError

SHOWN = [3, 1, 0, 1]


def shown(score, table, **options):
    """Renner's risk with no graph is the sum of the levels' shares."""
    return dict(score(table, "renner", **options).scores.rows())


@pytest.mark.parametrize(
    "table",
    [
        "Item 1,Item 2,Item 3\n1,1,1\n1,0,0\n0,0,0\n0,0,1\n",
        "1,1,1\n1,0,0\n0,0,0\n0,0,1\n",
        "0,1,2\n1,1,1\n1,0,0\n0,0,0\n0,0,1\n",
        "1 1 1 1\n2 1 0 0\n3 0 0 0\n4 0 0 1\n",
        "who,a,b,c\n1,1,1,1\n2,1,0,0\n3,0,0,0\n4,0,0,1\n",
        "name,email,phone\n1,1,1\n1,0,0\n0,0,0\n0,0,1\n",
        "member,q1,q2,\n1.0,1.0,1.0,\n1.0,,,\n0.0,NA,0.0,\n0.0,0.0,1.0,\n",
        ",a,b,c\n1,x,x,x\n2,x,,\n3,,,\n4,,,x\n",
        "Settings;;;\n;;;\nq1;q2;User ID;q3\nYes;TRUE;1;y\nyes;no;2;n\n\nNo;False;3;N\nno;no;4;yes\n",
        "id,role,job,city\n1,member,artist,Oslo\n2,member,,\n3,-,hidden,N/A\n4,,,Rome\n",
        "id,photo,posts,city\n1,Public,everyone,yes\n2,public,Only_Me,no\n3,private,,no\n4,nobody,only me,yes\n",
        "id,a,b,c\n1,1,1,1\n2,1,0,0\n2,1,0,0\n3,0,0,0\n4,0,0,1\n",
        "id,a,b,c\n1,1,1,1\n2,1,0,0\n3,0,0,0\n4,0,0,1\nTotal,2,1,2\n",
        "a,b,c,d\n0,1,1,1\n0,1,0,0\n0,0,0,0\n0,0,0,1\nTotal:,2,1,2\n,,,\n",
        pd.DataFrame({"a": [True, True, False, False], "b": [1, None, 0, 0], "c": ["yes", None, "no", "yes"]}),
    ],
)
def test_the_same_profiles_as_people_write_them(score, table):
    assert shown(score, table) == dict(zip("1234", SHOWN, strict=True))


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("name,city,job\nAnn,Oslo,\nBo,Rome,vet\n", {"Ann": 1, "Bo": 2}),
        ("job,city,name\n,Oslo,Ann\nvet,Rome,Bo\n", {"Ann": 1, "Bo": 2}),
        ("a,b\n0.00E+00,1e0\n\uff11,1\n", {"1": 1, "2": 2}),
        ("who,email,phone\n007,1,0\n7,1,1\n", {"007": 1, "7": 2}),
        ("ann,public,only me\nbo,only me,only me\n", {"ann": 1, "bo": 0}),
        ("city,job\nOslo,\nRome,vet\n", {"1": 1, "2": 2}),
        ("a,b\n0,0\n1,2\n2,2\n", {"1": 0, "2": 1.5, "3": 2}),
        ("user,city,smokes,age\nx,Oslo,no,0\ny,,,31\nz,,,45\n", {"x": 3, "y": 1, "z": 1}),
        ("user,city,city (privacy),job\nx,Oslo,only me,vet\ny,Rome,public,\n", {"x": 1, "y": 1}),
        ("a,b\nagree,strongly agree\nstrongly disagree,disagree\n", {"1": 5 / 3, "2": 1 / 3}),
    ],
)
def test_ids_levels_and_values_are_told_apart(score, table, expected):
    assert shown(score, table) == pytest.approx(expected)


def test_the_users_own_reading(score):
    table = "a,b,c\nniemand,alle,Freunde\nalle,Freunde,niemand\nalle,alle,alle\n"
    with pytest.raises(DataError, match="--levels"):
        score(table)
    assert list(shown(score, table, levels=["niemand", "freunde", "alle"]).values()) == [1.5, 1.5, 3]
    assert list(shown(score, "a,b\n0,\n1,0\n", values=True).values()) == [1, 2]
    assert shown(score, "a,b\n0,5\n1,7\n", user="b") == {"5": 0, "7": 1}


def test_snap_features_are_grouped_by_the_names_beside_them(score, tmp_path):
    path = tmp_path / "9.feat"
    path.write_text("1 1 0 1\n0 0 1 0\n")
    assert shown(score, path) == {"1": 2, "0": 1}
    names = ["gender;anonymized feature 0", "work;id;anonymized feature 1", "work;id;anonymized feature 2"]
    (tmp_path / "9.featnames").write_text("".join(f"{at} {name}\n" for at, name in enumerate(names)))
    assert score(path).attributes["attribute", "people"].rows() == [("gender", [1, 1]), ("work", [0, 2])]
    path.write_text("1 1 0\n")
    with pytest.raises(DataError, match="names 3 features"):
        score(path)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("user,a\nsecret1,friends\nsecret2,frends\nsecret3,public\n", "line 3, the cell under a is none"),
        ("user,a,b\nx,friends,friends\ny,public,ich\nz,public,ich\n", "line 3, the cell under b is none"),
        ("a,b\n0,1\n1,9\n1,0\n", "line 3, the cell under b is none"),
        ("a,b\n0,1\n1,-1\n1,0\n", "line 3, the cell under b is none"),
        ("a,b\n0.5,0.1\n0.0,0.25\n", "--levels"),
        ("user,a\nsecret,1\nsecret,0\n", "line 3 has the id of an earlier row"),
        ("user,a,A\nsecret,1,0\n", "same name"),
        ("secret1,Bath,HIV,vet\nBo,Bath,,cook\nCy,York,flu,\n", "--header or --no-header"),
        ("secrets,Bath,unknown,vet\nBo,Bath,31,cook\nCy,York,45,\n", "--header or --no-header"),
        ("Ann,Bath,secret@example.org\nBo,Hove,\nCy,York,\n", "--header or --no-header"),
        ("user\nsecret\n", "no attributes"),
        ("user,a,b\n", "no rows"),
        ("", "empty"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(score, table, cause):
    with pytest.raises(DataError, match=cause) as refusal:
        score(table)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("save", ["save", "save_changes", "save_report"])
@pytest.mark.parametrize("name", ["profiles.csv", "graph.csv"])
def test_no_result_is_saved_over_an_input(score, tmp_path, save, name):
    exposure = score("user,a\nx,1\ny,0\n", "renner", "x,y\n")
    with pytest.raises(OutputError, match="is an input"):
        getattr(exposure, save)(tmp_path / name)
