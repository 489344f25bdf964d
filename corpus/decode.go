package corpus

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/icdlab/icdlab/icd"
)

// A Decoder turns the JSON objects of one file into records.
type Decoder struct {
	Labels  *LabelReader
	options ReadOptions
	plain   plainCodes
	layout  scoreLayout
}

// NewDecoder returns a Decoder for one file.
func NewDecoder(options ReadOptions) *Decoder {
	return &Decoder{Labels: NewLabelReader(cmp.Or(options.Revision, icd.ICD10)), options: options}
}

// codeFields are the values that hold codes. They are decoded last, because
// how to read them depends on keys that may follow them.
type codeFields struct {
	codes, diagnoses, procedures, targets, modelCodes, scores, evidence, audit gjson.Result
	// asGiven says that the record states its revision, so an odd code is a model's mistake and not the file's.
	asGiven bool
}

// Decode reads one object, which must be valid JSON, from the given line.
func (d *Decoder) Decode(object string, line int) (Record, error) {
	parsed := gjson.Parse(object)
	if !parsed.IsObject() {
		return Record{}, errors.New(`expected an object such as {"id":"1","codes":["I10"]}`)
	}
	record := Record{Line: line}
	var fields codeFields
	var err error
	parsed.ForEach(func(key, value gjson.Result) bool {
		if value.Type == gjson.Null {
			return true
		}
		if err = d.decodeField(&record, &fields, key.Str, value); err != nil {
			err = fmt.Errorf("%s: %w", key.Str, err)
		}
		return err == nil
	})
	if err != nil {
		return Record{}, err
	}
	if record.ID == "" {
		return Record{}, errors.New(`the record has no "id"; give each record one`)
	}
	return record, d.decodeCodes(&record, &fields)
}

func (d *Decoder) decodeField(r *Record, fields *codeFields, key string, value gjson.Result) (err error) {
	switch strings.ToLower(key) {
	case "id":
		r.ID, err = identifier(value)
	case "patient":
		r.Patient, err = identifier(value)
	case "source":
		r.Source, err = identifier(value)
	case "split":
		r.Split, err = ParseSplit(value.String())
	case "text":
		if value.Type != gjson.String {
			return errors.New("must be a string")
		}
		if !d.options.SkipText {
			r.Text = value.Str
		}
	case "status":
		if r.Status = Status(strings.ToLower(value.String())); !slices.Contains(Statuses, r.Status) {
			return fmt.Errorf("must be one of %v", Statuses)
		}
		r.Status = Statuses[slices.Index(Statuses, r.Status)]
	case "reason":
		r.Reason = strings.Clone(value.String())
	case "public":
		r.Public, err = boolean(value)
	case "synthetic":
		r.Synthetic, err = boolean(value)
	case "unique":
		var unique bool
		unique, err = boolean(value)
		r.Repeat = !unique
	case "closing":
		err = r.Closing.UnmarshalJSON([]byte(value.Raw))
	case "icd_revision":
		if fields.asGiven = true; value.Int() != int64(d.Labels.revision) {
			return fmt.Errorf("the codes are not %s; pass --icd %d", d.Labels.revision, d.Labels.revision.Other())
		}
	case "codes":
		fields.codes = value
	case "diagnoses":
		fields.diagnoses = value
	case "procedures":
		fields.procedures = value
	case "targets":
		fields.targets = value
	case "model_codes":
		fields.modelCodes = value
	case "scores":
		fields.scores = value
	case "evidence":
		fields.evidence = value
	case "audit":
		fields.audit = value
	default:
		if r.Extra == nil {
			r.Extra = map[string]json.RawMessage{}
		}
		r.Extra[strings.Clone(key)] = json.RawMessage(value.Raw)
	}
	return err
}

func identifier(value gjson.Result) (string, error) {
	if value.Type != gjson.String && value.Type != gjson.Number {
		return "", errors.New("must be a string or a number")
	}
	return strings.Clone(strings.TrimSpace(asTyped(value))), nil
}

func boolean(value gjson.Result) (bool, error) {
	if !value.IsBool() {
		return false, errors.New("must be true or false")
	}
	return value.Bool(), nil
}

// asTyped returns a string's text or a number's digits, so that 250.00 keeps its zeros.
func asTyped(value gjson.Result) string {
	if value.Type == gjson.Number {
		return value.Raw
	}
	return value.Str
}

func (d *Decoder) decodeCodes(r *Record, fields *codeFields) error {
	predicted := d.options.Predictions || r.Status != "" && !r.Synthetic
	add := func(codes []icd.Code, kind icd.Kind, raw string) ([]icd.Code, error) {
		if fields.asGiven {
			return appendOnce(codes, d.Labels.Code(kind, raw)), nil
		}
		return d.Labels.Append(codes, kind, raw, predicted, r.Line)
	}
	var kinded []icd.Code
	for i, list := range []gjson.Result{fields.diagnoses, fields.procedures} {
		kind := []icd.Kind{icd.Diagnosis, icd.Procedure}[i]
		if err := eachCode(list, func(raw string) (err error) {
			kinded, err = add(kinded, kind, raw)
			return err
		}); err != nil {
			return fmt.Errorf("%s: %w", []string{"diagnoses", "procedures"}[i], err)
		}
	}
	// Elsewhere in the record, a code spelt like one of those takes its kind.
	settled := func(raw string) int {
		return slices.IndexFunc(kinded, func(c icd.Code) bool { return c.String() == raw })
	}
	resolve := func(raw string) icd.Code {
		if i := settled(raw); i >= 0 {
			return kinded[i]
		}
		return d.Labels.Code(icd.AnyKind, raw)
	}

	if fields.codes.Exists() {
		var plain bool
		if kinded == nil {
			r.Codes, plain = d.plain.read(fields.codes.Raw, d.Labels)
		}
		if plain {
			fields.codes = gjson.Result{}
		} else {
			r.Codes = make([]icd.Code, 0, min(strings.Count(fields.codes.Raw, ","), MaxCodes)+1)
		}
	}
	if err := eachCode(fields.codes, func(raw string) (err error) {
		if i := settled(raw); i >= 0 {
			r.Codes = appendOnce(r.Codes, kinded[i])
		} else if !d.respells(kinded, raw) {
			r.Codes, err = add(r.Codes, icd.AnyKind, raw)
		}
		return err
	}); err != nil {
		return fmt.Errorf("codes: %w", err)
	}
	for _, code := range kinded {
		r.Codes = appendOnce(r.Codes, code)
	}

	var err error
	if r.Targets, err = codeList(fields.targets, resolve); err != nil {
		return fmt.Errorf("targets: %w", err)
	}
	if r.ModelCodes, err = codeList(fields.modelCodes, resolve); err != nil {
		return fmt.Errorf("model_codes: %w", err)
	}
	layout := &d.layout
	if kinded != nil { // the same keys may be other codes here
		layout = new(scoreLayout)
	}
	if r.Scores, err = decodeScores(fields.scores, resolve, layout); err != nil {
		return fmt.Errorf("scores: %w", err)
	}
	if r.Evidence, err = byCode[[]Span](fields.evidence, resolve); err != nil {
		return fmt.Errorf("evidence: %w", err)
	}
	if r.Audit, err = byCode[Finding](fields.audit, resolve); err != nil {
		return fmt.Errorf("audit: %w", err)
	}
	return nil
}

// respells reports whether raw is another spelling of one of the kinded codes.
func (d *Decoder) respells(kinded []icd.Code, raw string) bool {
	return slices.ContainsFunc(kinded, func(c icd.Code) bool { return d.Labels.Code(c.Kind(), raw) == c })
}

var errShape = errors.New(`must be a list of codes, such as ["I10","E11.9"]`)

func eachCode(list gjson.Result, visit func(raw string) error) (err error) {
	if !list.Exists() {
		return nil
	}
	if !list.IsArray() {
		return errShape
	}
	count := 0
	list.ForEach(func(_, value gjson.Result) bool {
		switch count++; {
		case count > MaxCodes:
			err = fmt.Errorf("holds more than %d codes; give a ranking as scores instead", MaxCodes)
		case value.Type == gjson.String || value.Type == gjson.Number:
			err = visit(asTyped(value))
		case value.Type != gjson.Null:
			err = errShape
		}
		return err == nil
	})
	return err
}

func codeList(list gjson.Result, resolve func(string) icd.Code) ([]icd.Code, error) {
	if !list.Exists() {
		return nil, nil
	}
	codes := []icd.Code{}
	err := eachCode(list, func(raw string) error {
		codes = appendOnce(codes, resolve(raw))
		return nil
	})
	return codes, err
}

func decodeScores(object gjson.Result, resolve func(string) icd.Code, layout *scoreLayout) (scores Scores, err error) {
	if !object.Exists() {
		return scores, nil
	}
	if !object.IsObject() {
		return scores, errors.New(`must map codes to numbers, such as {"I10":0.9}`)
	}
	if scores, ok := layout.read(object.Raw); ok {
		return scores, nil
	}
	size := strings.Count(object.Raw, ":")
	before, end := layout.before[:0], 0
	scores = Scores{make([]icd.Code, 0, size), make([]float64, 0, size)}
	object.ForEach(func(key, value gjson.Result) bool {
		if value.Type != gjson.Number || math.IsNaN(value.Num) || math.IsInf(value.Num, 0) {
			err = fmt.Errorf("the score of %s is NaN or not a number; leave out codes that have no score", strconv.Quote(key.Str))
		} else if code := resolve(key.Str); code != (icd.Code{}) {
			scores.Codes, scores.Values = append(scores.Codes, code), append(scores.Values, value.Num)
		}
		start := value.Index - object.Index
		before, end = append(before, object.Raw[end:start]), start+len(value.Raw)
		return err == nil
	})
	*layout = scoreLayout{scores.Codes, before}
	return scores, err
}

func byCode[T any](object gjson.Result, resolve func(string) icd.Code) (map[icd.Code]T, error) {
	if !object.Exists() {
		return nil, nil
	}
	var byText map[string]T
	if err := json.Unmarshal([]byte(object.Raw), &byText); err != nil {
		return nil, err
	}
	values := make(map[icd.Code]T, len(byText))
	for raw, value := range byText {
		values[resolve(raw)] = value
	}
	return values, nil
}
