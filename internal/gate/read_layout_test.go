package gate

import (
	"cmp"
	"strings"
	"testing"
	"testing/fstest"
)

func TestNearlyThePolicysName(t *testing.T) {
	for names, refused := range map[string]bool{
		".proofgate/policy.yml": false, ".proofgate/policy.yaml": false, ".proofgate/policy.strict.yml": false,
		".proofgate/policy.md": false, ".proofgate/policy.yml .proofgate/policy.yml.bak policy.yml": false,
		"proofgate/README.md": false, "policy.yml": false,
		".proofgate/Policy.yml": true, ".proofgate/policy.json": true, ".proofgate/polciy.yml": true, ".proofgate/policy": true,
		".proofgate/policy.yml.txt": true, ".proofgate/config.yml": true, ".proofgate/policy.yml .proofgate/policy.yaml": true,
		"proofgate.yaml": true, "proofgate.json": false, ".github/proofgate/policy.yml": true, ".proofgate/settings.yml": true,
		".proofgate.yml": true, "proofgate/policy.yml": true, ".Proofgate/policy.yml": true, ".proof-gate/policy.yml": true,
	} {
		files := fstest.MapFS{}
		for name := range strings.FieldsSeq(names) {
			files[name] = &fstest.MapFile{}
		}
		var err error
		for _, dir := range append(projectDirs(files), ".") {
			err = cmp.Or(err, checkPolicyNames(files, dir))
		}
		if (err != nil) != refused {
			t.Errorf("%s: got %v", names, err)
		}
	}
}
