package github

import (
	"context"
	"strings"
	"testing"

	"proofgate/internal/evidence"
	"proofgate/internal/testkit"
)

func TestWhatOnlyASandboxCanReadIsKeptFromStrangers(t *testing.T) {
	repo, mount := t.TempDir(), t.TempDir()
	testkit.WriteFiles(t, mount, map[string]string{"deep/down/creds.ini": "mounted"})
	testkit.WriteFiles(t, repo, map[string]string{".gitignore": "local\nnode_modules\nbuild", "app.py": "committed"})
	testkit.Commit(t, repo)
	testkit.WriteFiles(t, repo, map[string]string{
		"key": "untracked", "api/local/.env": "kept", "node_modules/a/a.js": "installed", "build/log": "hidden",
	})
	r := &evidence.Report{}
	r.Inputs.Policy.Text = "workspace: {keep: [node_modules, local], mounts: ['" + mount + "']}"
	got := strings.Fields(findCheckout(repo, "").uncommittedText(context.Background(), r))
	if strings.Join(got, " ") != "untracked kept mounted" {
		t.Errorf("got %q", got)
	}
}
