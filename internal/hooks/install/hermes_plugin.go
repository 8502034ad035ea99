package install

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"proofgate/internal/evidence"
	"proofgate/internal/hooks/places"
)

var (
	//go:embed plugin/__init__.py
	pluginCode string
	//go:embed plugin/plugin.yaml
	pluginManifest string
)

const (
	pluginName = "proofgate"
	markerFile = ".proofgate-managed"
)

// marker tells the plugin which binary to start the daemon with.
type marker struct {
	Executable string `json:"executable"`
}

type pluginFile struct{ name, text string }

func pluginFiles() []pluginFile {
	return []pluginFile{
		{"__init__.py", pluginCode},
		{"plugin.yaml", strings.Replace(pluginManifest, `"0.0.0"`, strconv.Quote(evidence.ToolVersion), 1)},
	}
}

func (f pluginFile) isIn(dir string) bool {
	data, err := os.ReadFile(filepath.Join(dir, f.name))
	return err == nil && bytes.Equal(data, []byte(f.text))
}

// writePlugin makes a new directory under another name, so that one without its marker is never left behind.
func (h Hermes) writePlugin(dir string) (changed bool, err error) {
	if !exists(dir) {
		if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
			return false, err
		}
		staged, err := os.MkdirTemp(filepath.Dir(dir), ".proofgate-plugin-")
		if err != nil {
			return false, err
		}
		defer os.RemoveAll(staged)
		if _, err := h.writePlugin(staged); err != nil {
			return false, err
		}
		return true, os.Rename(staged, dir)
	}
	mark, err := json.Marshal(marker{h.Places.Executable})
	for _, file := range append(pluginFiles(), pluginFile{markerFile, string(mark) + "\n"}) {
		if err == nil && !file.isIn(dir) {
			changed, err = true, places.ReplaceFile(filepath.Join(dir, file.name), []byte(file.text), 0o644)
		}
	}
	return changed, err
}

func canStartDaemon(pluginDir string) bool {
	var mark marker
	data, _ := os.ReadFile(filepath.Join(pluginDir, markerFile))
	_ = json.Unmarshal(data, &mark) // like the plugin, fall back on PATH
	_, recordedErr := exec.LookPath(mark.Executable)
	_, pathErr := exec.LookPath("proofgate")
	return recordedErr == nil || pathErr == nil
}
