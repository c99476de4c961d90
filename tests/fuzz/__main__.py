"""python -m tests.fuzz parsers|programs CORPUS_FOLDER [libFuzzer's options]"""

import sys
from importlib import import_module
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["blitd"]):
    target = import_module(f"tests.fuzz.{sys.argv.pop(1)}")

corpus = Path(sys.argv[1])
corpus.mkdir(parents=True, exist_ok=True)
for number, seed in enumerate(target.SEEDS):
    (corpus / f"seed-{number}").write_bytes(seed)
atheris.Setup(sys.argv, target.check)
atheris.Fuzz()
