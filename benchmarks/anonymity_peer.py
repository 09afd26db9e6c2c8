"""anjana on adult, for `anonymity.py`, which runs this in an environment of anjana's own. Prints the seconds."""

import json
import sys
import time
from pathlib import Path

import pandas as pd
from anjana.anonymity import k_anonymity, l_diversity, t_closeness

SUPPRESSION_PERCENT = 5

folder, out = Path(sys.argv[1]), sys.argv[2]
quasi, sensitive, demands = json.loads(sys.argv[3])
started = time.perf_counter()
table = pd.read_csv(folder / "adult.csv", sep=";", dtype=str)[[*quasi, sensitive]]
files = {name: folder / "hierarchies" / f"adult_hierarchy_{name}.csv" for name in quasi}
hierarchies = {name: dict(pd.read_csv(file, sep=";", header=None, dtype=str)) for name, file in files.items()}
if "l" in demands:
    table = l_diversity(table, [], quasi, sensitive, demands["k"], demands["l"], SUPPRESSION_PERCENT, hierarchies)
elif "t" in demands:
    table = t_closeness(table, [], quasi, sensitive, demands["k"], demands["t"], SUPPRESSION_PERCENT, hierarchies)
else:
    table = k_anonymity(table, [], quasi, demands["k"], SUPPRESSION_PERCENT, hierarchies)
table.to_csv(out, index=False)
print(time.perf_counter() - started)
