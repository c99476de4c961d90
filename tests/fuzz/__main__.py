"""python -m tests.fuzz CORPUS_FOLDER [libFuzzer's options]"""

import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["blitd"]):
    from tests.fuzz.parsers import SEEDS, check

corpus = Path(sys.argv[1])
corpus.mkdir(parents=True, exist_ok=True)
for number, seed in enumerate(SEEDS):
    (corpus / f"seed-{number}").write_bytes(seed)
atheris.Setup(sys.argv, check)
atheris.Fuzz()
