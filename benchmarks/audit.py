"""What each attack finds on two public logs, and how long the whole command takes."""

import json
import subprocess
import sys
import time

from common import DATA, LOGS, print_heading, print_row

ATTACKS = {"membership": "auc", "sybil": "accuracy", "related_items": "accuracy", "empirical_epsilon": "lower_bound"}
RUNS = {
    "ml-100k": [DATA / "ml-100k" / "u.data", "--people", DATA / "ml-100k" / "u.user"],
    "globo": [LOGS["globo"]],
}


def audited(arguments):
    start = time.perf_counter()
    command = [sys.executable, "-m", "reticent", "audit", *arguments, "--json", "--quiet"]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout), time.perf_counter() - start


def cell(finding, measure):
    if not finding["ran"]:
        return "–"
    low, high = finding["interval"]
    return f"{finding[measure]:.2f}" + (f" ({low:.2f}–{high:.2f})" if high and low < high else "")


def main():
    results = {name: audited(arguments) for name, arguments in RUNS.items()}
    print_heading("Log", "Re-identified", "With 2 known", "With 4", "Without dates", "Gender, AUC", "Seconds")
    for name, (found, seconds) in results.items():
        details = found["reidentification"]["details"]
        fewer = (f"{details[key]['value']:.2f}" for key in ("with 2 known", "with 4 known", "without dates"))
        gender = cell(found["attribute_inference"][0], "auc")
        print_row(name, cell(found["reidentification"], "rate"), *fewer, gender, f"{seconds:.0f}")

    print_heading("Log", "Model", "Membership, AUC", "Sybil", "Baseline", "Related items", "Baseline", "ε at least")
    for name, (found, _) in results.items():
        for model in found["recommenders"]:
            membership, sybil, related, epsilon = (cell(model[key], measure) for key, measure in ATTACKS.items())
            baselines = [f"{model[key]['baseline']['value']:.2f}" for key in ("sybil", "related_items")]
            print_row(name, f"`{model['model']}`", membership, sybil, baselines[0], related, baselines[1], epsilon)

    print_heading("Defence on ml-100k", "Gender, AUC")
    for name, figure in results["ml-100k"][0]["attribute_inference"][0]["details"].items():
        print_row(name, figure["value"])


if __name__ == "__main__":
    main()
