"""Prints how well and how quickly Compare and Dolos find the copies in labelled classes.

Times are the processor's, from texts to every pair's similarity, lexing or parsing included.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from labelled_classes import SETS
from sklearn.metrics import average_precision_score, roc_auc_score

import tilewave

DOLOS = "@dodona/dolos-lib@3.5.1"
HERE = Path(__file__).parent


def by_tilewave(texts):
    """Return the seconds, those of lexing, each pair's similarity, and the suggested threshold."""
    started = time.process_time()
    result = tilewave.compare(texts, backend="cpu")
    seconds, names = time.process_time() - started, np.array(result.names)
    pairs = map(frozenset, zip(names[result.a], names[result.b], strict=True))
    similarity = dict(zip(pairs, result.similarity, strict=True))
    return seconds, result.lexing_seconds, similarity, result.threshold


def by_dolos(texts, prefix):
    """Dolos's library suggests no threshold."""
    if not (prefix / "node_modules/@dodona/dolos-lib").exists():
        # Its ready-made binaries need a newer C++ library than many systems have.
        env = os.environ | {"npm_config_build_from_source": "true"}
        subprocess.run(["npm", "install", "--prefix", prefix, DOLOS], check=True, env=env)
    with tempfile.TemporaryDirectory() as folder:
        for name, text in texts.items():
            Path(folder, name).write_text(text, "utf-8")
        command = ["node", HERE / "dolos.mjs", prefix.resolve(), folder]
        answer = json.loads(subprocess.check_output(command))
    return answer["seconds"], 0, {frozenset(pair): x for *pair, x in answer["pairs"]}, np.inf


def describe(classes, tool):
    seconds, lexing, rows = 0, 0, []
    for texts, labels in classes:
        taken, lexed, values, threshold = tool(texts)
        seconds, lexing = seconds + taken, lexing + lexed
        rows += [(label, values.get(pair, 0), threshold) for pair, label in labels.items()]
    is_copy, values, thresholds = map(np.array, zip(*rows, strict=True))
    line = (
        f"{seconds:5.1f} s, ROC AUC {roc_auc_score(is_copy, values):.3f}, "
        f"average precision {average_precision_score(is_copy, values):.3f}"
    )
    if lexing:
        line += f"; lexing {lexing:.1f} s"
    if np.isfinite(thresholds).all():
        flagged = is_copy[values >= thresholds]
        line += f"; flags {flagged.sum()} of {is_copy.sum()} copies and {(~flagged).sum()} others"
    return line


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=SETS, default=list(SETS), metavar="SET", help=", ".join(SETS))
    add("--dolos", type=Path, metavar="DIR", help="also run Dolos, which npm installs there")
    settings = parser.parse_args()
    warnings.simplefilter("ignore", tilewave.TilewaveWarning)
    tools = {"Tilewave": by_tilewave}
    if settings.dolos:
        tools["Dolos"] = lambda texts: by_dolos(texts, settings.dolos)
    for name in settings.only:
        classes = SETS[name]()
        for label, tool in tools.items():
            print(f"{name:22}{label:10}{describe(classes, tool)}", flush=True)


if __name__ == "__main__":
    main()
