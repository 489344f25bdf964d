package metrics

import (
	"maps"
	"slices"
	"strings"
)

// A Statistic is one number of a [Scores], named by its path in the JSON, such as "flat.micro.f1".
type Statistic struct {
	Name  string
	Value float64
}

// Statistics lists the numbers that systems are compared on.
func (s *Scores) Statistics() []Statistic {
	list := make([]Statistic, 0, 48)
	add := func(prefix string, names []string, values ...float64) {
		for i, value := range values {
			list = append(list, Statistic{prefix + names[i], value})
		}
	}
	ratios := []string{"precision", "recall", "f1", "f1_of_means"}
	micro := func(prefix string, m Micro) { add(prefix, ratios, m.Precision, m.Recall, m.F1) }
	macro := func(prefix string, m Macro) { add(prefix, ratios, m.Precision, m.Recall, m.F1, m.F1OfMeans) }
	micro("flat.micro.", s.Flat.Micro)
	macro("flat.macro.", s.Flat.Macro)
	macro("flat.macro_over_gold_labels.", s.Flat.MacroOverGold)
	if s.Flat.MacroOverDeclared.Labels > 0 {
		macro("flat.macro_over_declared_labels.", s.Flat.MacroOverDeclared)
	}
	micro("set_based.micro.", s.SetBased.Micro)
	micro("cophe.micro.", s.CoPHE.Micro)
	add("whcm.", []string{"correct", "in_family", "out_of_family", "match"}, s.WHCM.Correct, s.WHCM.InFamily, s.WHCM.OutOfFamily, s.WHCM.Match)
	for _, name := range slices.Sorted(maps.Keys(s.Ranking)) {
		if name != "records" && !strings.HasPrefix(name, "auc_labels") {
			list = append(list, Statistic{"ranking." + name, s.Ranking[name]})
		}
	}
	return list
}

// overLabels reports whether the named statistic is a mean over labels.
func overLabels(name string) bool {
	return strings.HasPrefix(name, "flat.macro") || strings.HasPrefix(name, "whcm.")
}
