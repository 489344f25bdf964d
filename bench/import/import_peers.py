"""The job of `icdlab import mimic4`, in pandas, Polars and DuckDB: import_peers.py TOOL FOLDER OUT.

Each keeps the ICD-10 admissions, dots and orders their codes, joins addenda,
splits by patient and writes JSON Lines. Each imports only its own library.
"""

import sys
from pathlib import Path

LABEL_COLUMNS = ["hadm_id", "seq_num", "icd_code", "icd_version"]
NOTE_COLUMNS = ["subject_id", "hadm_id", "note_seq", "text"]


def table(folder: Path, name: str) -> Path:
    """Return a table's file, gzipped or not."""
    return next(folder.glob(f"{name}.csv*"))


def with_pandas(folder: Path, out: Path) -> None:
    import pandas as pd

    tables = []
    for kind, name in enumerate(["diagnoses", "procedures"]):
        rows = pd.read_csv(table(folder, f"hosp/{name}_icd"), usecols=LABEL_COLUMNS, dtype={"icd_code": str})
        rows = rows[rows.icd_version == 10].dropna(subset=["icd_code"]).assign(kind=kind)
        if name == "diagnoses":
            rows["icd_code"] = (rows.icd_code.str[:3] + "." + rows.icd_code.str[3:]).str.rstrip(".")
        tables.append(rows)
    labels = pd.concat(tables).sort_values(["kind", "seq_num"]).drop_duplicates(["hadm_id", "icd_code"])
    codes = labels.astype({"icd_code": object}).groupby("hadm_id").icd_code.agg(list).rename("codes")
    notes = pd.read_csv(table(folder, "note/discharge"), usecols=NOTE_COLUMNS, dtype={"text": object})
    notes = notes[notes.hadm_id.isin(codes.index)].sort_values("note_seq")
    records = notes.groupby(["hadm_id", "subject_id"]).text.agg("\n\n".join).reset_index().join(codes, on="hadm_id")
    lot = pd.util.hash_pandas_object(records.subject_id, index=False) % 10
    records["split"] = lot.map({0: "test", 1: "dev"}).fillna("train")
    records = records.rename(columns={"hadm_id": "id", "subject_id": "patient"}).astype({"id": str, "patient": str})
    records.to_json(out, orient="records", lines=True)


def with_polars(folder: Path, out: Path) -> None:
    import polars as pl

    code = pl.col("icd_code")
    dotted = (code.str.slice(0, 3) + "." + code.str.slice(3)).str.strip_chars_end(".")
    tables = [
        pl.scan_csv(table(folder, f"hosp/{name}_icd"), schema_overrides={"icd_code": pl.String})
        .filter(pl.col("icd_version") == 10, code.is_not_null())
        .select("hadm_id", "seq_num", codes=spelling, kind=kind)
        for kind, (name, spelling) in enumerate([("diagnoses", dotted), ("procedures", code)])
    ]
    labels = pl.concat(tables).sort("kind", "seq_num").group_by("hadm_id")
    codes = labels.agg(pl.col("codes").unique(maintain_order=True)).collect().lazy()
    lot = pl.col("subject_id").hash(1) % 10
    (
        pl.scan_csv(table(folder, "note/discharge"))
        .select(NOTE_COLUMNS)
        .join(codes, on="hadm_id", how="semi")
        .sort("note_seq")
        .group_by("hadm_id", "subject_id")
        .agg(pl.col("text").str.join("\n\n"))
        .join(codes, on="hadm_id")
        .select(
            "text",
            "codes",
            id=pl.col("hadm_id").cast(pl.String),
            patient=pl.col("subject_id").cast(pl.String),
            split=lot.replace_strict({0: "test", 1: "dev"}, default="train"),
        )
        .sink_ndjson(out)
    )


def with_duckdb(folder: Path, out: Path) -> None:
    import duckdb

    duckdb.execute(
        """
        COPY (
            WITH labels AS (
                SELECT hadm_id, seq_num AS place, rtrim(icd_code[:3] || '.' || icd_code[4:], '.') AS code
                FROM read_csv($diagnoses, types = {'icd_code': 'VARCHAR'}) WHERE icd_version = 10
                UNION ALL
                SELECT hadm_id, 1000 + seq_num, icd_code
                FROM read_csv($procedures, types = {'icd_code': 'VARCHAR'}) WHERE icd_version = 10
            ), codes AS (
                SELECT hadm_id, list(code ORDER BY place) AS codes
                FROM (SELECT hadm_id, code, min(place) AS place FROM labels WHERE code IS NOT NULL GROUP BY ALL)
                GROUP BY hadm_id
            ), notes AS (
                SELECT hadm_id, subject_id, string_agg(text, chr(10) || chr(10) ORDER BY note_seq) AS text
                FROM read_csv($notes, quote = '"', escape = '"', sample_size = 2048) SEMI JOIN codes USING (hadm_id)
                GROUP BY hadm_id, subject_id
            )
            SELECT hadm_id::VARCHAR AS id, subject_id::VARCHAR AS patient, text, codes,
                CASE hash(subject_id) % 10 WHEN 0 THEN 'test' WHEN 1 THEN 'dev' ELSE 'train' END AS split
            FROM notes JOIN codes USING (hadm_id)
        ) TO $out (FORMAT json)
        """,
        {
            "diagnoses": str(table(folder, "hosp/diagnoses_icd")),
            "procedures": str(table(folder, "hosp/procedures_icd")),
            "notes": str(table(folder, "note/discharge")),
            "out": str(out),
        },
    )


PEERS = {"pandas": with_pandas, "Polars": with_polars, "DuckDB": with_duckdb}

if __name__ == "__main__":
    PEERS[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]))
