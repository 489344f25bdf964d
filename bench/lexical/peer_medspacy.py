"""Find terms and their context with medspaCy. Prints the seconds spent and the number of codes found."""

import json
import sys
import time


def main(terms: str, notes: str) -> None:
    begun = time.perf_counter()
    import medspacy  # type: ignore[import-not-found, import-untyped, unused-ignore]
    from loguru import logger  # type: ignore[import-not-found, unused-ignore]
    from medspacy.ner import TargetRule  # type: ignore[import-not-found, import-untyped, unused-ignore]

    logger.remove()  # the sentence splitter's debug log would be timed too
    nlp = medspacy.load(
        medspacy_enable=["medspacy_tokenizer", "medspacy_pyrush", "medspacy_target_matcher", "medspacy_context"]
    )
    with open(terms, encoding="utf-8") as lines:
        rows = [line.rstrip("\n").split("\t") for line in lines]
    nlp.get_pipe("medspacy_target_matcher").add([TargetRule(term, code) for code, term in rows])
    with open(notes, encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    started = time.perf_counter()
    codes = 0
    for doc in nlp.pipe(texts):
        codes += len({e.label_ for e in doc.ents if not (e._.is_negated or e._.is_family or e._.is_hypothetical)})
    print(json.dumps({"start": started - begun, "notes": time.perf_counter() - started, "codes": codes}))


if __name__ == "__main__":
    main(*sys.argv[1:])
