//go:build unix && !slow

package docs_test

const runSlow = false
