//go:build !unix

package report

func lockDirectory(string) (unlock func()) { return func() {} }
