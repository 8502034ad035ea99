package testkit

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
)

// WidelyUsedPackages are what the scan and the hooks are measured on: ten from npm, and then ten Go modules.
func WidelyUsedPackages() []string {
	return []string{
		"axios@1.23.0", "dotenv@18.0.10", "eslint@10.17.0", "express@5.3.0", "lodash@4.18.1",
		"moment@2.31.0", "node-forge@1.4.5", "react@19.3.1", "webpack@5.114.2", "ws@8.23.4",
		"github.com/gin-gonic/gin@v1.12.0", "github.com/golang-jwt/jwt/v5@v5.4.0", "github.com/prometheus/client_golang@v1.25.0",
		"github.com/sirupsen/logrus@v1.10.2", "github.com/spf13/cobra@v1.10.2", "github.com/stretchr/testify@v1.12.1",
		"go.uber.org/zap@v1.28.0", "golang.org/x/crypto@v0.62.0", "golang.org/x/sys@v0.51.0", "google.golang.org/grpc@v1.86.0",
	}
}

// Package downloads NAME@VERSION, a Go module if the name has a slash and else an npm package,
// and returns its directory. None of its code runs.
func Package(t testing.TB, name string) string {
	t.Helper()
	Need(t, "npm", "go", "tar")
	dir := t.TempDir()
	if !strings.Contains(name, "/") {
		scratch := t.TempDir()
		Run(t, scratch, "npm", "pack", "--silent", "--prefer-offline", "--ignore-scripts", name)
		Run(t, dir, "tar", "--strip-components=1", "-xzf", filepath.Join(scratch, strings.Replace(name, "@", "-", 1)+".tgz"))
		return dir
	}
	var module struct{ Dir string }
	output := Run(t, dir, "go", "mod", "download", "-json", name)
	if err := json.Unmarshal([]byte(output[max(0, strings.Index(output, "{")):]), &module); err != nil {
		t.Fatal(err)
	}
	return module.Dir
}
