// Package icd holds typed ICD codes and the tables that give them titles,
// a hierarchy and a state.
package icd

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// A Revision is ICD-9-CM or ICD-10-CM/PCS.
type Revision uint8

// The supported revisions.
const (
	ICD9  Revision = 9
	ICD10 Revision = 10
)

func (r Revision) String() string { return "ICD-" + r.number() }

func (r Revision) number() string { return strconv.Itoa(int(r)) }

// Other returns the revision that r is not.
func (r Revision) Other() Revision {
	if r == ICD9 {
		return ICD10
	}
	return ICD9
}

// A Kind tells diagnoses from procedures.
type Kind uint8

// AnyKind selects both kinds in a filter, and leaves the kind to the code's shape in [Parse].
const (
	AnyKind Kind = iota
	Diagnosis
	Procedure
)

var kindNames = [...]string{"all", "diagnosis", "procedure"}

func (k Kind) String() string { return kindNames[k] }

// Includes reports whether the filter k lets c through.
func (k Kind) Includes(c Code) bool { return k == AnyKind || k == c.kind }

// MarshalText returns "all", "diagnosis" or "procedure".
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads what MarshalText writes, and the plurals.
func (k *Kind) UnmarshalText(text []byte) error {
	switch strings.ToLower(string(text)) {
	case "all":
		*k = AnyKind
	case "diagnosis", "diagnoses":
		*k = Diagnosis
	case "procedure", "procedures":
		*k = Procedure
	default:
		return fmt.Errorf("unknown kind %q; use diagnosis, procedure or all", text)
	}
	return nil
}

// A Code is a normalised ICD code: upper case, with its dot (ICD-10-PCS has none).
//
// It carries its kind because text alone does not settle it: B21 is both a
// diagnosis and a PCS table. Codes are comparable, and the zero Code is no code.
type Code struct {
	text       string
	revision   Revision
	kind       Kind
	wellFormed bool
}

func (c Code) String() string { return c.text }

// MarshalText returns the code as [Code.String] does.
func (c Code) MarshalText() ([]byte, error) { return []byte(c.text), nil }

// Revision returns the revision that c was read under.
func (c Code) Revision() Revision { return c.revision }

// Kind returns Diagnosis or Procedure.
func (c Code) Kind() Kind { return c.kind }

// WellFormed reports whether c has the shape of a code, real or not.
// A range such as T07-T88 has not.
func (c Code) WellFormed() bool { return c.wellFormed }

// Undotted returns c as MIMIC and the official order files spell it.
func (c Code) Undotted() string { return strings.Replace(c.text, ".", "", 1) }

// Family returns c's category: three characters in ICD-10, the part before
// the dot in ICD-9. A malformed code is a family of its own.
func (c Code) Family() Code {
	switch {
	case !c.wellFormed:
	case c.revision == ICD10:
		c.text = c.text[:3]
	default:
		c.text, _, _ = strings.Cut(c.text, ".")
	}
	return c
}

// Shorter returns c without its last character, or false if c is a category.
// The result need not be in any table: S02.0XXA gives S02.0XX.
func (c Code) Shorter() (Code, bool) {
	if c == c.Family() {
		return c, false
	}
	c.text = strings.TrimSuffix(c.text[:len(c.text)-1], ".")
	return c, true
}

// Compare orders codes by their text, then by kind.
func Compare(a, b Code) int {
	return cmp.Or(strings.Compare(a.text, b.text), cmp.Compare(a.kind, b.kind))
}
