// Package metrics scores predicted ICD codes against gold codes: flat,
// set-based, CoPHE, WHCM and ranking, for all codes and for subsets, with
// bootstrap intervals.
//
// [Score] takes slices. For large inputs, fill two [Sets] record by record and
// call [Evaluate]; the [Evaluation] also gives counts by code and by record.
// Ratios are fractions, and 0/0 is 0.
package metrics
