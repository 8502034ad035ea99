//go:build slow

package library_test

import "testing"

func TestGoSlowInputsAndArchives(t *testing.T) { searchArchives(t, "testdata/slow/*.txtar") }
