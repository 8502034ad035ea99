package redos

import "testing"

func TestAnalyse(t *testing.T) {
	for pattern, want := range map[string]Attack{
		`^(a+)+$`:             {"", "a", exponentialCount, "!"},
		`^(a|a)*$`:            {"", "a", exponentialCount, "!"},
		`^(\w+\s?)*$`:         {"", "a", exponentialCount, "!"},
		`^v=(?P<n>\d+,?)+;\Z`: {"v=", "1", exponentialCount, "!"},
		`^(?=.)(ab|a|b)+c\1`:  {"", "ab", exponentialCount, "!"},
		`^(.*,)*x$`:           {"", ",", exponentialCount, "!"},
		`\s+$`:                {"", " ", polynomialBytes, "!"},
		`^[a-z]+@[a-z]+$`:     {},
	} {
		analysis, ok := Analyse(pattern)
		if got := append(analysis.Attacks, Attack{})[0]; !ok || got != want {
			t.Errorf("%s: got %+v, want %+v", pattern, analysis.Attacks, want)
		}
	}
}
