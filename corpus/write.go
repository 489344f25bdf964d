package corpus

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/segmentio/encoding/json"

	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/internal/files"
)

// written is a Record as it stands in a file from its codes on, with its keys in order.
type written struct {
	Codes      []string           `json:"codes"`
	Diagnoses  *[]string          `json:"diagnoses,omitempty"`
	Procedures *[]string          `json:"procedures,omitempty"`
	Revision   icd.Revision       `json:"icd_revision,omitempty"`
	Targets    []string           `json:"targets,omitempty"`
	Source     string             `json:"source,omitempty"`
	Unique     *bool              `json:"unique,omitempty"`
	Public     bool               `json:"public,omitempty"`
	Synthetic  bool               `json:"synthetic,omitempty"`
	Status     Status             `json:"status,omitempty"`
	Reason     string             `json:"reason,omitempty"`
	ModelCodes *[]string          `json:"model_codes,omitempty"`
	Closing    *Span              `json:"closing,omitempty"`
	Audit      map[string]Finding `json:"audit,omitempty"`
	Scores     map[string]float64 `json:"scores,omitempty"`
	Evidence   map[string][]Span  `json:"evidence,omitempty"`
}

// AppendJSON appends r as one JSON object. Equal records give equal bytes.
func (r Record) AppendJSON(buffer []byte) ([]byte, error) {
	w := written{
		Codes: Texts(r.Codes), Targets: Texts(r.Targets), Source: r.Source, Public: r.Public, Synthetic: r.Synthetic,
		Status: r.Status, Reason: r.Reason, Audit: byText(r.Audit), Evidence: byText(r.Evidence),
	}
	if slices.ContainsFunc(r.Codes, needsKind) {
		w.Diagnoses, w.Procedures = new(Texts(OfKind(r.Codes, icd.Diagnosis))), new(Texts(OfKind(r.Codes, icd.Procedure)))
	}
	if r.Status != "" && !r.Synthetic && slices.ContainsFunc(r.Codes, isSuspect) {
		w.Revision = r.Codes[0].Revision()
	}
	if len(r.Targets) > 0 || r.Repeat {
		w.Unique = new(!r.Repeat)
	}
	if r.ModelCodes != nil {
		w.ModelCodes = new(Texts(r.ModelCodes))
	}
	if r.Closing != (Span{}) {
		w.Closing = &r.Closing
	}
	if len(r.Scores.Codes) > 0 {
		w.Scores = make(map[string]float64, len(r.Scores.Codes))
		for i, code := range r.Scores.Codes {
			w.Scores[code.String()] = r.Scores.Values[i]
		}
	}
	buffer = appendText(append(buffer, `{"id":`...), r.ID)
	for _, field := range [...][2]string{{`,"patient":`, r.Patient}, {`,"split":`, string(r.Split)}, {`,"text":`, r.Text}} {
		if key, value := field[0], field[1]; value != "" {
			buffer = appendText(append(buffer, key...), value)
		}
	}
	joint := len(buffer)
	buffer, err := json.Append(buffer, &w, json.SortMapKeys)
	if err != nil {
		return buffer, err
	}
	buffer[joint] = ','
	for _, key := range slices.Sorted(maps.Keys(r.Extra)) {
		buffer[len(buffer)-1] = ','
		if buffer, err = json.Append(append(json.AppendEscape(buffer, key, 0), ':'), r.Extra[key], 0); err != nil {
			return buffer, err
		}
		buffer = append(buffer, '}')
	}
	return buffer, nil
}

// AppendLine appends r as a line of JSON Lines. It refuses one that could not be read back.
func (r Record) AppendLine(buffer []byte) ([]byte, error) {
	line, err := r.AppendJSON(buffer)
	if err == nil && len(line)-len(buffer) >= MaxRecordBytes {
		err = fmt.Errorf("id %.40q: %w as JSON; shorten or split its text", r.ID, ErrLargeRecord)
	}
	return append(line, '\n'), err
}

// MarshalJSON returns what [Record.AppendJSON] appends.
func (r Record) MarshalJSON() ([]byte, error) { return r.AppendJSON(nil) }

// needsKind reports whether code's text alone would not read back as code.
func needsKind(code icd.Code) bool {
	back, err := icd.Parse(code.Revision(), icd.AnyKind, code.String())
	return back != code || errors.Is(err, icd.ErrAmbiguous) || err != nil && code.WellFormed()
}

// isSuspect reports whether a reader would take code for a sign of the wrong revision, or of lost zeros.
func isSuspect(code icd.Code) bool {
	_, err := icd.Parse(code.Revision(), code.Kind(), code.String())
	return err != nil
}

// Texts returns the codes as strings. The result is never nil.
func Texts(codes []icd.Code) []string {
	texts := make([]string, len(codes))
	for i, code := range codes {
		texts[i] = code.String()
	}
	return texts
}

func byText[T any](values map[icd.Code]T) map[string]T {
	if len(values) == 0 {
		return nil
	}
	texts := make(map[string]T, len(values))
	for _, code := range slices.SortedFunc(maps.Keys(values), icd.Compare) {
		texts[code.String()] = values[code]
	}
	return texts
}

// A Writer writes a JSON Lines file that appears, whole, at Commit.
type Writer struct {
	file *files.Output
	line []byte
}

// Create starts the file at path, compressed if that ends in .gz or .zst.
// The path "-" is standard output. Callers defer Discard.
func Create(path string) (*Writer, error) {
	file, err := files.Create(path)
	if err != nil {
		return nil, err
	}
	return &Writer{file: file}, nil
}

// Write adds one record.
func (w *Writer) Write(record Record) (err error) {
	if w.line, err = record.AppendLine(w.line[:0]); err == nil {
		_, err = w.file.Write(w.line)
	}
	return err
}

// Commit puts the file in place.
func (w *Writer) Commit() error { return w.file.Commit() }

// Discard drops the file unless it was committed.
func (w *Writer) Discard() { w.file.Discard() }

// WriteFile writes a whole stream to path, or nothing if the stream fails.
func WriteFile(path string, records Records) error {
	w, err := Create(path)
	if err != nil {
		return err
	}
	defer w.Discard()
	if err := Each(records, w.Write); err != nil {
		return err
	}
	return w.Commit()
}
