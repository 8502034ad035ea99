//go:build unix && slow

package docs_test

import "testing"

func TestSlowPages(t *testing.T) { playPages(t, true) }
