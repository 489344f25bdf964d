"""Check the exports in a folder as the trainers read them, then write score matrices as they do."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import feather, parquet

folder = Path(sys.argv[1])
codes = pa.list_(pa.string())

data = feather.read_table(folder / "edin/mimiciv_icd10.feather")
types = {"_id": pa.int64(), "text": pa.string(), "num_words": pa.int64(), "num_targets": pa.int64()}
for name, wanted in (types | dict.fromkeys(["target", "icd10_diag", "icd10_proc"], codes)).items():
    assert data.schema.field(name).type == wanted, name
splits = feather.read_table(folder / "edin/mimiciv_icd10_split.feather")
assert splits.schema.types == [pa.int64(), pa.string()]
joined = data.to_pandas().merge(splits.to_pandas(), on="_id")
assert list(joined.split) == ["val", "train"]
assert list(joined.synthetic) == [False, True]
assert list(joined.target[0]) == ["0DTJ4ZZ", "I10.", "E11.9"]
assert (joined.text[0], joined.num_words[0], joined.num_targets[0]) == ("b12 g x y", 4, 3)

caml = pd.read_csv(folder / "caml/dev_full.csv")
assert caml.hadm_id.dtype == caml.length.dtype == np.int64
assert list(caml.iloc[0]) == [7, 1, "b12 µg x_y", "I10;E119;0DTJ4ZZ", 3]

table = parquet.read_table(folder / "parquet")
assert table.schema.field("synthetic").type == pa.bool_()
assert table.column("procedures").to_pylist() == [["0DTJ4ZZ"], []]
assert pd.read_csv(folder / "csv").text[0].startswith("'=")

scores: np.ndarray = np.arange(300 * 150, dtype=np.float32).reshape(300, 150)
matrix = pd.DataFrame(scores, columns=[f"A{i // 10:02}.{i % 10}" for i in range(150)])
matrix["A14.9"] = matrix["A14.9"].astype(np.float64) + 0.1
matrix = matrix.copy().assign(target=[["I10."]] * 300, _id=range(300))
matrix.to_feather(folder / "scores-lz4")
matrix.to_feather(folder / "scores-zstd", compression="zstd", chunksize=170)
matrix.assign(split=pd.Categorical(["test"] * 300)).to_feather(folder / "scores-categories")
matrix.to_parquet(folder / "scores-parquet", row_group_size=170)
pd.DataFrame({"id": [1], "code": [250.0]}).to_parquet(folder / "numbers")
